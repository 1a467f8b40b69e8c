"""Plugboard and A-units: fixed wires from the retina into threshold elements.

Ports    retina lines in; an on/off line for each A-unit out
Timing   1 cycle, all units side by side
Rule     a unit fires when its excitatory sum - its inhibitory sum >= threshold
Omitted  wire delay, the limit on how many units a cell can drive
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from hardware_models import bit_slices, noise
from hardware_models.kernels import by_type, inlined, kernel
from hardware_models.signals import Signals, is_packed
from hardware_models.vectors import (
    FEW,
    WIDTH,
    Array,
    aligned_zeros,
    load,
    load_columns,
    narrowest,
    padded,
    spread,
    store,
    vector_of,
)

ASSOCIATE_CYCLES = 1


def dark_line(lines: int) -> int:
    """Where a cut wire ends."""
    return padded(lines)


class Window(NamedTuple):
    """A picture, and the size of the patch of it that one unit's wires stay within."""

    rows: int
    columns: int
    depth: int  # lines for each place in the picture
    height: int
    width: int


@dataclass(frozen=True, eq=False)
class Plugboard:
    """`wires` holds int32 line numbers, a row for each unit, the excitatory ones first."""

    wires: Array
    excitatory: int
    threshold: int

    @classmethod
    def at_random(
        cls,
        key: np.uint64,
        units: int,
        lines: int,
        excitatory: int,
        inhibitory: int,
        threshold: int,
        window: Window | None = None,
    ) -> Self:
        """Distinct lines for each unit. A unit's wires don't depend on how many units there are."""
        wires = np.empty((units, excitatory + inhibitory), np.int32)
        _draw_wires(key, window or Window(1, 1, lines, 1, 1), np.full(lines, -1, np.int32), wires)
        return cls(wires, excitatory, threshold)

    def associate(self, inputs: Signals, out: Signals) -> None:
        """Fill `out` with the units that fire for each frame."""
        if (
            inputs.is_on_off
            and len(inputs) > 2 * WIDTH
            and self.wires.shape[1] <= bit_slices.MOST_WIRES
        ):
            bit_slices.associate(inputs.rows, self.wires, self.excitatory, self.threshold, out.rows)
            return
        worst = self.wires.shape[1] * inputs.peak
        lane = narrowest(worst + 1, (np.int8, np.int16, np.int32))
        threshold = lane.type(min(max(self.threshold, -worst), worst + 1))
        planes = aligned_zeros((dark_line(inputs.lines) + 1, WIDTH), lane)
        squares = aligned_zeros((2, WIDTH), np.uint64)
        _associate(inputs.rows, self.wires, self.excitatory, threshold, planes, squares, out.rows)


@kernel
def _draw_wires(key: Any, window: Window, taken_by: Array, wires: Array) -> None:
    rows, columns, depth, height, width = window
    for unit in range(wires.shape[0]):
        top = noise.below(rows - height + 1, key, unit, -2)
        left = noise.below(columns - width + 1, key, unit, -3)
        wire = draw = 0
        while wire < wires.shape[1]:
            down, across = divmod(
                noise.below(height * width * depth, key, unit, draw), width * depth
            )
            line = ((top + down) * columns + left) * depth + across
            draw += 1
            if taken_by[line] != unit:
                taken_by[line] = unit
                wires[unit, wire] = line
                wire += 1


@inlined
def _transpose(squares: Array) -> None:
    """Write the transpose of the 64 by 64 bits in row 0 to row 1."""
    words = load(squares, 0)
    for byte in range(8):
        column = vector_of(words >> (8 * byte), np.int8)
        for bit in range(8):
            squares[1, 8 * byte + bit] = (column & (1 << bit)) != 0


def _planes_of_bits(rows: Array, planes: Array, squares: Array) -> None:
    for word in range(rows.shape[1]):
        for frame in range(len(rows)):
            squares[0, frame] = rows[frame, word]
        _transpose(squares)
        for bit in range(WIDTH):
            store(planes, (word * WIDTH + bit) * WIDTH, spread(squares[1, bit]))


def _planes_of_levels(rows: Array, planes: Array, squares: Array) -> None:
    frames, lines = rows.shape
    for first in range(0, frames, FEW):
        whole = lines // FEW * FEW if first + FEW <= frames else 0
        for line in range(0, whole, FEW):
            columns = load_columns(rows, first * lines + line, lines)
            for offset in range(FEW):
                store(planes, (line + offset) * WIDTH + first, columns[offset])
        for frame in range(first, min(frames, first + FEW)):
            for line in range(whole, lines):
                planes[line, frame] = rows[frame, line]


@by_type(lambda rows, *_: _planes_of_bits if is_packed(rows) else _planes_of_levels)
def _fill_planes(rows: Array, planes: Array, squares: Array) -> None:
    """Lay up to 64 frames side by side: a vector for each line, a lane for each frame."""


@kernel
def _associate(
    inputs: Array,
    wires: Array,
    excitatory: int,
    threshold: Any,
    planes: Array,
    squares: Array,
    out: Array,
) -> None:
    units, fan_in = wires.shape
    for first in range(0, len(inputs), WIDTH):
        count = min(WIDTH, len(inputs) - first)
        _fill_planes(inputs[first : first + count], planes, squares)
        for word in range(out.shape[1]):
            store(squares, 0, 0)
            for slot in range(min(WIDTH, units - word * WIDTH)):
                lines = wires[word * WIDTH + slot]
                drive = vector_of(0, threshold)
                for wire in range(excitatory):
                    drive = drive + load(planes, lines[np.uint64(wire)] * WIDTH)
                for wire in range(excitatory, fan_in):
                    drive = drive - load(planes, lines[np.uint64(wire)] * WIDTH)
                squares[0, slot] = drive >= threshold
            _transpose(squares)
            for frame in range(count):
                out[first + frame, word] = squares[1, frame]
