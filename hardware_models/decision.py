"""Decision element and comparator: turn the R-units' sums into an answer.

Ports    a sum for each R-unit in; d = sum - threshold for each, and a class number, out
Timing   1 cycle
Rule     one unit answers class 0 when d > 0, else class 1; of several, the largest d wins
Limits   a tie for the largest goes to the lowest index, and is counted
"""

from typing import NamedTuple

import numpy as np

from hardware_models.counters import TIES
from hardware_models.vectors import Array

DECIDE_CYCLES = 1
_NONE = -(2**63)  # below any sum
_UNHEARD = np.zeros(0, np.int64)


class Comparator(NamedTuple):
    """Leaves d in `sums`, the class in the frame's place in `answers`, and the runner-up's d."""

    sums: Array
    thresholds: Array
    answers: Array
    counters: Array
    runner_up: Array = _UNHEARD

    def step(self, frame: int, cycle: int) -> int:
        d = self.sums
        winner, largest, second = 0, _NONE, _NONE
        for unit in range(len(d)):
            d[unit] = this = d[unit] - self.thresholds[unit]
            second = max(second, min(this, largest))
            winner = unit if this > largest else winner
            largest = max(largest, this)
        self.counters[TIES] += second == largest
        if len(self.runner_up):
            self.runner_up[0] = second
        self.answers[frame] = winner if len(d) > 1 else int(largest <= 0)
        return DECIDE_CYCLES
