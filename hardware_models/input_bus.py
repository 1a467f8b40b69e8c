"""Input bus: carries one frame's lines, then the bias input, to a layer's adders.

Ports    a row of signals in; x, a level for each register of a row, out
Timing   none: it is wire
"""

from typing import NamedTuple

from hardware_models.kernels import by_type
from hardware_models.signals import is_packed
from hardware_models.vectors import WIDTH, Array, spread, store


def _drive_bits(rows: Array, frame: int, x: Array) -> None:
    for word in range(rows.shape[1]):
        store(x, word * WIDTH, spread(rows[frame, word]))


def _drive_levels(rows: Array, frame: int, x: Array) -> None:
    levels = rows[frame]
    for line in range(len(levels)):
        x[line] = levels[line]


@by_type(lambda rows, *_: _drive_bits if is_packed(rows) else _drive_levels)
def _drive(rows: Array, frame: int, x: Array) -> None:
    """Copy a frame's lines to the start of `x`."""


class InputBus(NamedTuple):
    """`x` is padded with zeros to whole vectors. `bias` is 0 where there is no such input."""

    rows: Array
    lines: int
    bias: int
    x: Array

    def step(self, frame: int, cycle: int) -> int:
        _drive(self.rows, frame, self.x)
        # Not written needlessly: a vector's load would have to wait for it.
        if self.bias and self.x[self.lines] != self.bias:
            self.x[self.lines] = self.bias
        return 0
