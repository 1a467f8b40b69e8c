"""Register values as text."""

from collections.abc import Iterator

from emulator.api import Machine
from emulator.errors import printable
from hardware_models.vectors import Array

_PER_LINE = 16


def unit_names(machine: Machine) -> list[str]:
    classes = [printable(label) for label in machine.classes]
    return [f"{classes[0]} if d > 0, else {classes[1]}"] if len(classes) == 2 else classes


def register_lines(machine: Machine, weights: Array) -> Iterator[str]:
    """A block for each R-unit; each line starts with the address of its first register."""
    width = max(len(str(weights.min())), len(str(weights.max())))
    digits = len(str(weights.shape[1] - 1))
    bias = (
        f"; address {weights.shape[1] - 1} is the bias weight"
        if machine.hardware.decision.bias
        else ""
    )
    for unit, (name, row) in enumerate(zip(unit_names(machine), weights.tolist(), strict=True)):
        yield f"R-unit {unit} ({name}){bias}"
        for start in range(0, len(row), _PER_LINE):
            yield f"  {start:>{digits}}: " + " ".join(
                f"{value:>{width}}" for value in row[start : start + _PER_LINE]
            )
