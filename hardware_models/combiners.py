"""Combiners and the contest: from a layer's inputs to a number for each unit, and the best unit.

Ports    x and a bank's rows in, `lanes` words a cycle; an exact sum for each unit out
Rule     the weighted sum, or the squared distance from x to the row
Timing   the bank's `cycles`, all units side by side; the contest is part of the next cycle
Limits   a tie goes to the lowest index. A layer that recruits its units keeps a mark in each
         row's last register, and those before the first unmarked row are in use
"""

from typing import NamedTuple

import numpy as np

from hardware_models.fixed_point_bank import FixedPointBank
from hardware_models.kernels import inlined
from hardware_models.vectors import Array

NO_UNIT = -1
WINNER, IN_USE, WINNING_SUM = range(3)  # places in a layer's `status`


@inlined
def weighted_sum(row: Array, x: Array) -> int:
    total = 0
    for address in range(len(x)):
        total += row[address] * x[address]
    return total


@inlined
def _squared_distance(row: Array, connected: Array, x: Array, finer: int) -> int:
    total = 0
    for address in range(len(x)):
        apart = np.int32(x[address] - (row[address] >> finer) if connected[address] else 0)
        total += apart * apart  # type: ignore[assignment]
    return total


class Combiner(NamedTuple):
    """`finer` is how many more fraction bits the weights have than the signals."""

    bank: FixedPointBank
    x: Array
    sums: Array
    status: Array
    is_distance: bool
    finer: int
    recruits: bool

    def step(self, frame: int, cycle: int) -> int:
        registers, x, in_use = self.bank.registers, self.x, len(self.sums)
        if self.recruits:
            in_use = 0
            while in_use < len(self.sums) and registers[in_use, len(x)]:
                in_use += 1
        self.status[IN_USE] = in_use
        for unit in range(in_use):
            if self.is_distance:
                connected = self.bank.connected[unit]
                self.sums[unit] = _squared_distance(registers[unit], connected, x, self.finer & 63)
            else:
                self.sums[unit] = weighted_sum(registers[unit], x)
        for unit in range(in_use, len(self.sums)):
            self.sums[unit] = 0
        return self.bank.cycles


class Contest(NamedTuple):
    """The least sum wins if `sign` is -1, the largest if it is 1."""

    sums: Array
    status: Array
    sign: int

    def step(self, frame: int, cycle: int) -> int:
        winner, best = NO_UNIT, -(2**63) + 1
        for unit in range(self.status[IN_USE]):
            this = self.sign * self.sums[unit]
            winner = unit if this > best else winner
            best = max(best, this)
        self.status[WINNER] = winner
        self.status[WINNING_SUM] = 0 if winner == NO_UNIT else self.sums[winner]
        return 0
