"""Scaler: turns the retina's levels into fixed-point signals, and sets the teacher's aside.

Ports    levels in: the retina's lines, then any targets and a line that says they are there
Rule     x = (level * gain + offset) >> 16, with a gain and an offset for each line
Timing   none: it is part of the latch
Limits   a value past the signals' range saturates, and is counted with the accumulators' overflows
"""

from typing import NamedTuple

from hardware_models.counters import ACCUMULATOR_OVERFLOWS
from hardware_models.vectors import Array

SCALE_BITS = 16


class Scaler(NamedTuple):
    levels: Array
    gains: Array
    offsets: Array
    highest: int
    x: Array
    counters: Array

    def step(self, frame: int, cycle: int) -> int:
        overflows = 0
        for line in range(len(self.gains)):
            exact = (self.levels[line] * self.gains[line] + self.offsets[line]) >> SCALE_BITS
            self.x[line] = held = min(max(exact, -self.highest), self.highest)
            overflows += held != exact
        self.counters[ACCUMULATOR_OVERFLOWS] += overflows
        return 0
