"""What the retina holds, arranged for the eye."""

import numpy as np

from emulator.machine.hardware import Hardware
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_BAR_HEIGHT = 16


def by_cell(hardware: Hardware, by_line: Array) -> Array:
    """Sum a value for each line into a value for each cell."""
    first_lines = hardware.intake.retina.first_lines
    return np.add.reduceat(by_line, first_lines, axis=-1, dtype=np.float64)


def is_pictorial(hardware: Hardware) -> bool:
    return hardware.intake.layout.kind in ("picture", "events")


def arranged(hardware: Hardware, cells: Array) -> Array:
    """(n, cells) of a pictorial retina to (n, rows, columns, channels)."""
    return cells.reshape(len(cells), *hardware.intake.layout.shape[:2], -1)


def as_picture(hardware: Hardware, lines: Signals) -> Array:
    """(frames, rows, columns) from 0 to 1. Other retinas are drawn as a bar for each cell."""
    retina = hardware.intake.retina
    tops = lines.peak if retina.code == "direct" else 2.0**retina.bits - 1
    cells = np.abs(by_cell(hardware, lines.levels()[:, : retina.lines])) / tops
    if is_pictorial(hardware):
        return np.asarray(arranged(hardware, cells).max(3))
    heights = (np.arange(_BAR_HEIGHT, 0, -1)[:, None] - 0.5) / _BAR_HEIGHT
    return np.asarray((cells[:, None] > heights).repeat(max(1, 24 // retina.cells), 2), float)
