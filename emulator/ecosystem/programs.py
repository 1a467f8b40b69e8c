"""Programs for rows that come from Python: an estimator's defaults, and what it leaves out."""

from collections.abc import Mapping
from typing import Any

from emulator.api import Machine, build
from emulator.errors import InputError
from emulator.files import PathLike
from emulator.program.schema import DATA_KEYS, Program

Given = PathLike | Mapping[str, Any]

_OWN_DATA = (*DATA_KEYS, "scene", "training.test", "training.labels", "training.holdout", "table")
_CLASSIFIER = {
    "association": {"units": 2048, "excitatory": 3, "inhibitory": 2},
    "decision": {"lanes": 16},
    "training": {"epochs": 30},
}
_MARGIN_FOR_A_LINE = 4
_THERMOMETER_BITS = 4


def for_rows(program: Given, settings: Mapping[str, Any] | None) -> Machine:
    """An unwired machine, without the program's own data and holdout."""
    machine = build(program, settings).copy(dict.fromkeys(_OWN_DATA))
    if machine.program.sensor.window or machine.program.target_columns:
        raise InputError(
            f"{machine.name}: each row must be a frame, with its label or values apart, so "
            "sensor.window and columns as targets are for Machine.train alone"
        )
    return machine


def classifier(program: Given | None, settings: Mapping[str, Any], cells: int) -> Machine:
    machine = for_rows(_CLASSIFIER if program is None else program, settings)
    keys = machine.program
    if not keys.has_classes or keys.has_values:
        raise InputError(f"{machine.name}: a classifier's program must be taught classes alone")
    takes_margin = keys.training.rule == "reward-punishment" and not keys.layers
    if program is None and takes_margin and not keys.training.gives("margin"):
        return machine.copy({"training.margin": _margin_for(keys, cells)})
    return machine


def _margin_for(keys: Program, cells: int) -> int:
    """A correction moves a sum by about the count of lit lines, so the margin follows that."""
    lines = cells * (2 ** (keys.retina.bits or _THERMOMETER_BITS) - 1)
    return _MARGIN_FOR_A_LINE * (keys.association.units if keys.association else lines)


def regressor(program: Given | None, settings: Mapping[str, Any], cells: int) -> Machine:
    machine = for_rows(_linear_unit(cells) if program is None else program, settings)
    if machine.program.targets != ["values"]:
        raise InputError(
            f'{machine.name}: a regressor\'s program needs one layer with targets = "values"'
        )
    return machine


def _linear_unit(cells: int) -> dict[str, Any]:
    # The delta rule diverges at 2 / |x|², and standardised inputs have |x|² near their count.
    rate = min(0.05, 0.25 / (cells + 1))
    line = {"name": "line", "rule": "delta", "targets": "values", "weight_bits": 32}
    return {
        "retina": {"bits": 16},
        "signals": {"inputs": "standard", "bits": 20, "fraction_bits": 14},
        "layers": [line | {"rate": [rate, max(1e-6, rate / 100)]}],
        "training": {"epochs": 50},
    }
