"""Rosenblatt's perceptron as a physical machine, emulated to the bit and the cycle."""

import importlib
from typing import TYPE_CHECKING, Any

from emulator.errors import InputError

if TYPE_CHECKING:
    from emulator.analyses.debugger import Debugger
    from emulator.analyses.diagnosis import diagnose
    from emulator.analyses.sizing import size_for
    from emulator.analyses.timing import timing
    from emulator.api import (
        Answers,
        History,
        Interrupted,
        Lesson,
        Machine,
        StreamReport,
        TimedAnswers,
        build,
        load,
    )
    from emulator.ecosystem.estimators import NeurocomputerClassifier as NeurocomputerClassifier
    from emulator.ecosystem.estimators import NeurocomputerRegressor as NeurocomputerRegressor
    from emulator.ecosystem.importing import import_weights, register_inputs
    from emulator.plugins import add_device, add_rule, add_source, load_plugin
    from emulator.rtl.vectors import write_vectors
    from emulator.rtl.verilog import write_verilog
    from emulator.simplifying.simplifier import simplify
    from emulator.sweeps.results import Sweep
    from emulator.sweeps.runner import sweep
    from emulator.views import figures
    from emulator.views.report import write_report
    from emulator.views.waveforms import write_vcd

__all__ = [
    "Answers",
    "Debugger",
    "History",
    "InputError",
    "Interrupted",
    "Lesson",
    "Machine",
    "StreamReport",
    "Sweep",
    "TimedAnswers",
    "add_device",
    "add_rule",
    "add_source",
    "build",
    "diagnose",
    "figures",
    "import_weights",
    "load",
    "load_plugin",
    "register_inputs",
    "simplify",
    "size_for",
    "sweep",
    "timing",
    "write_report",
    "write_vcd",
    "write_vectors",
    "write_verilog",
]
_HOMES = {
    **dict.fromkeys(("add_device", "add_rule", "add_source", "load_plugin"), "plugins"),
    "Debugger": "analyses.debugger",
    "NeurocomputerClassifier": "ecosystem.estimators",  # not in __all__, as they need an extra
    "NeurocomputerRegressor": "ecosystem.estimators",
    "Sweep": "sweeps.results",
    "diagnose": "analyses.diagnosis",
    "import_weights": "ecosystem.importing",
    "register_inputs": "ecosystem.importing",
    "simplify": "simplifying.simplifier",
    "size_for": "analyses.sizing",
    "sweep": "sweeps.runner",
    "timing": "analyses.timing",
    "write_report": "views.report",
    "write_vcd": "views.waveforms",
    "write_vectors": "rtl.vectors",
    "write_verilog": "rtl.verilog",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `neurocomputer --help` does not wait for Numba.
    if name == "figures":
        return importlib.import_module("emulator.views.figures")
    if name in __all__ or name in _HOMES:
        return getattr(importlib.import_module(f"emulator.{_HOMES.get(name, 'api')}"), name)
    raise AttributeError(f"module 'emulator' has no attribute {name!r}")
