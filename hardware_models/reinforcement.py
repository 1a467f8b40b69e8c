"""Reinforcement: the reward-punishment rule, with step c and margin m.

Ports    d, x and the teacher's class in; requests to a weight bank out
Timing   as long as the bank takes, all rows at once; 0 cycles where nothing is corrected
Rule     one unit     class 0 with d <= m gives w += c*x; class 1 with d >= -m gives w -= c*x
         more units   for class i, a rival is any other unit j with d[j] + m >= d[i]. If there is
                      one, w[i] += c*x, and w[j] -= c*x for the strongest rival (the lowest index
                      on a tie) or for all of them. A reserve r adds floor(r * |d[i]|) to m
Source   Rosenblatt, Principles of Neurodynamics (1962): error correction. The reserve is Kussul and
         Baidyk's (2004)
"""

from typing import Any, NamedTuple

from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply

UNLABELLED = -1
RESERVE_BITS = 16
_NONE = -(2**63)


class Teaching(NamedTuple):
    """All that a perceptron's learning rule is wired to."""

    keys: Any  # the program's [training]
    options: dict[str, float]
    bank: Bank
    x: Array  # padded with zeros
    d: Array  # for each R-unit
    runner_up: Array  # holds the second largest d
    labels: Array  # each frame's class, or UNLABELLED for one that is only answered
    fraction_bits: int  # of d
    memory: Array  # for a rule that asks: integers, a row like x for each R-unit and one more


class RewardPunishment(NamedTuple):
    bank: Bank
    x: Array
    d: Array
    runner_up: Array
    labels: Array
    gain: int
    margin: int
    reserve: int  # with RESERVE_BITS after the point
    all_rivals: bool

    def step(self, frame: int, cycle: int) -> int:
        d, taught, margin = self.d, self.labels[frame], self.margin
        if taught == UNLABELLED:
            return 0
        if len(d) == 1:
            side = 1 - 2 * taught
            if side * d[0] > margin:
                return 0
            rewarded, gain, rival = 0, side * self.gain, 0
        else:
            if self.reserve:  # in two halves, as the whole product may pass 64 bits
                upper, lower = divmod(abs(d[taught]), 1 << RESERVE_BITS)
                margin += upper * self.reserve + (lower * self.reserve >> RESERVE_BITS)
            if self.runner_up[0] + margin < d[taught]:
                return 0
            rival, largest = 0, _NONE
            for unit in range(len(d)):
                this = _NONE if unit == taught else d[unit]
                rival = unit if this > largest else rival
                largest = max(largest, this)
            rewarded, gain = taught, self.gain
        cycles = 0
        for turn in range(len(d) if self.all_rivals else min(2, len(d))):
            unit = turn if self.all_rivals else rival if turn else rewarded
            if d[unit] + margin >= d[rewarded]:
                change = gain if unit == rewarded else -gain
                cycles = max(cycles, apply(self.bank, unit, change, self.x, cycle))
        return cycles


def reward_punishment(wired: Teaching) -> RewardPunishment:
    keys = wired.keys
    margin, reserve = keys.margin << wired.fraction_bits, round(keys.reserve * 2**RESERVE_BITS)
    return RewardPunishment(
        wired.bank,
        wired.x,
        wired.d,
        wired.runner_up,
        wired.labels,
        keys.step,
        margin,
        reserve,
        keys.rivals == "all",
    )
