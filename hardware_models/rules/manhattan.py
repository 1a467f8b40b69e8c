"""The batch Manhattan rule: each weight takes one step, by the sign of the delta rule's sum.

Rule     y = tanh(slope * d); the target is 0.85 for the taught class's unit and -0.85 for the rest
         over a batch, s += (target - y) * (1 - y**2) * x; at its end, w += c * sign(s)
         a batch in which every frame wins outright changes nothing
Timing   s is added up beside the sum; 1 cycle to mark a wrong frame; then as long as the bank takes
Source   Prezioso and others, Training and operation of an integrated neuromorphic network based on
         metal-oxide memristors (2015). The targets are an assumption
"""

from typing import NamedTuple

import numpy as np

from hardware_models.reinforcement import UNLABELLED, Teaching
from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply

_TARGET, _DELTA_BITS = 0.85, 12
_SHOWN, _WRONG = range(2)


class Manhattan(NamedTuple):
    bank: Bank
    x: Array
    d: Array
    labels: Array
    sums: Array
    marks: Array
    gain: int
    slope: float
    batch: int

    def step(self, frame: int, cycle: int) -> int:
        taught, d, marks = self.labels[frame], self.d, self.marks
        if taught == UNLABELLED:
            return 0
        is_wrong = len(d) == 1 and (1 - 2 * taught) * d[0] <= 0
        for unit in range(len(d)):
            y, target = np.tanh(self.slope * d[unit]), _TARGET if unit == taught else -_TARGET
            delta, row = int(np.rint((target - y) * (1 - y * y) * 2**_DELTA_BITS)), self.sums[unit]
            for address in range(len(row)):
                row[address] += delta * self.x[address]
            is_wrong |= len(d) > 1 and unit != taught and d[unit] >= d[taught]
        marks[_SHOWN], marks[_WRONG], cycles = marks[_SHOWN] + 1, marks[_WRONG] | is_wrong, 0
        if marks[_SHOWN] < self.batch:
            return int(is_wrong)
        for unit in range(len(d)):
            row = self.sums[unit]
            for address in range(len(row)):
                row[address] = np.sign(row[address])
            if marks[_WRONG]:
                cycles = max(cycles, apply(self.bank, unit, self.gain, row, cycle))
            for address in range(len(row)):
                row[address] = 0
        marks[_SHOWN] = marks[_WRONG] = 0
        return cycles


def manhattan(wired: Teaching) -> Manhattan:
    keys, memory = wired.keys, wired.memory
    slope = keys.slope / 2**wired.fraction_bits
    return Manhattan(
        wired.bank,
        wired.x,
        wired.d,
        wired.labels,
        memory[:-1],
        memory[-1],
        keys.step,
        slope,
        keys.batch,
    )
