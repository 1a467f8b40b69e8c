"""Rosenblatt's perceptron as a physical machine, emulated to the bit and the cycle."""

import importlib
from typing import TYPE_CHECKING, Any

from emulator.errors import InputError

if TYPE_CHECKING:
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

__all__ = [
    "Answers",
    "History",
    "InputError",
    "Interrupted",
    "Lesson",
    "Machine",
    "StreamReport",
    "TimedAnswers",
    "build",
    "load",
]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `neurocomputer --help` does not wait for Numba.
    if name in __all__:
        return getattr(importlib.import_module("emulator.api"), name)
    raise AttributeError(f"module 'emulator' has no attribute {name!r}")
