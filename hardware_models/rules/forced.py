"""Forced learning: a perceptron is reinforced on every showing, whatever it answered.

Rule     w += c*x for the taught class's unit; a lone unit has w -= c*x for the second class
Timing   as long as the bank takes
"""

from typing import NamedTuple

from hardware_models.reinforcement import UNLABELLED, Teaching
from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply


class Forced(NamedTuple):
    bank: Bank
    x: Array
    labels: Array
    gain: int
    is_lone: bool

    def step(self, frame: int, cycle: int) -> int:
        taught = self.labels[frame]
        if taught == UNLABELLED:
            return 0
        unit, side = (0, 1 - 2 * taught) if self.is_lone else (taught, 1)
        return apply(self.bank, unit, side * self.gain, self.x, cycle)


def forced(wired: Teaching) -> Forced:
    return Forced(wired.bank, wired.x, wired.labels, wired.keys.step, len(wired.d) == 1)
