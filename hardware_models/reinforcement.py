"""Reinforcement: the reward-punishment rule, with step c and margin m.

Ports    d, x and the teacher's class in; requests to a weight bank out
Timing   as long as the bank takes, all rows at once; 0 cycles where nothing is corrected
Rule     one unit     class 0 with d <= m gives w += c*x; class 1 with d >= -m gives w -= c*x
         more units   for class i, a rival is any other unit j with d[j] + m >= d[i]. If there is
                      one, w[i] += c*x, and w[j] -= c*x for the strongest rival (the lowest index
                      on a tie) or for all of them
Source   Rosenblatt, Principles of Neurodynamics (1962): error correction
"""

from typing import NamedTuple

from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply

UNLABELLED = -1


class RewardPunishment(NamedTuple):
    """`labels` holds each frame's class, or UNLABELLED for one that is only answered."""

    bank: Bank
    x: Array
    d: Array
    labels: Array
    gain: int
    margin: int
    all_rivals: bool

    def step(self, frame: int, cycle: int) -> int:
        d, taught = self.d, self.labels[frame]
        if taught == UNLABELLED:
            return 0
        rewarded, gain, strongest = taught, self.gain, -1
        if len(d) == 1:
            side = 1 - 2 * taught
            if side * d[0] > self.margin:
                return 0
            rewarded, gain = 0, side * gain
        else:
            strongest = int(taught == 0)
            largest = d[strongest]
            for unit in range(len(d)):
                if (unit != taught) & (d[unit] > largest):
                    strongest, largest = unit, d[unit]
            if largest + self.margin < d[taught]:
                return 0
        cycles = 0
        for unit in range(len(d)):
            is_rival = self.all_rivals and d[unit] + self.margin >= d[rewarded]
            if unit in (rewarded, strongest) or is_rival:
                change = gain if unit == rewarded else -gain
                cycles = max(cycles, apply(self.bank, unit, change, self.x, cycle))
        return cycles
