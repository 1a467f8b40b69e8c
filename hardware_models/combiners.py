"""Combiners and the contest: from a layer's inputs to a number for each unit, and the best unit.

Ports    x and a bank's rows in, `lanes` words a cycle; an exact sum for each unit out
Rule     the weighted sum, or the squared distance from x to the row
Timing   the bank's `cycles`, all units side by side; the contest is part of the next cycle
Limits   a tie goes to the lowest index. A layer that recruits its units keeps a mark in each
         row's last register, and those before the first unmarked row are in use
"""

from typing import NamedTuple

import numpy as np

from hardware_models.fixed_point_bank import FixedPointBank, signals_at, wires_of
from hardware_models.kernels import inlined
from hardware_models.vectors import (
    FEW,
    WIDTH,
    Array,
    add_halves,
    add_squares,
    load,
    load_few,
    total,
    vector_of,
)

NO_UNIT = -1
WINNER, IN_USE, WINNING_SUM = range(3)  # places in a layer's `status`


@inlined
def weighted_sum(row: Array, x: Array) -> int:
    added = 0
    for address in range(len(x)):
        added += row[address] * x[address]
    return added


@inlined
def _squared_distance(bank: FixedPointBank, unit: int, x: Array, finer: int, taken: Array) -> int:
    place, wires = unit * bank.registers.shape[1], wires_of(bank, unit)
    if len(x) <= FEW:
        few = signals_at(
            load_few(x, 0), vector_of(load_few(bank.registers, place), np.int32), finer
        )
        wired = load_few(bank.connected, wires) & load_few(taken, 0)
        return int(total(add_squares(few & wired * -1)))
    running = add_halves(add_squares(vector_of(0, np.int32)))
    for first in range(0, len(x), WIDTH):
        gaps = signals_at(
            load(x, first), vector_of(load(bank.registers, place + first), np.int32), finer
        )
        if first + WIDTH > min(len(x), bank.common):
            gaps = gaps & (load(bank.connected, wires + first) & load(taken, first)) * -1
        running = running + add_halves(add_squares(gaps))
    return int(total(running))


class Combiner(NamedTuple):
    """`finer` is how many more fraction bits the weights have than the signals."""

    bank: FixedPointBank
    x: Array
    sums: Array
    status: Array
    is_distance: bool
    finer: int
    recruits: bool
    taken: Array  # 1 for each of x, then 0, as a last register may follow the weights

    def step(self, frame: int, cycle: int) -> int:
        registers, x, in_use = self.bank.registers, self.x, len(self.sums)
        if self.recruits:
            in_use = 0
            while in_use < len(self.sums) and registers[in_use, len(x)]:
                in_use += 1
        self.status[IN_USE] = in_use
        for unit in range(in_use):
            if self.is_distance:
                self.sums[unit] = _squared_distance(self.bank, unit, x, self.finer & 31, self.taken)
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
