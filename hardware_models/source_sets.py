"""Source sets: the inputs that have a weight toward one R-unit, and how a set shares a change.

Rule     alpha   each active input's weight gains the step, and the others stay
         gamma   the inactive ones of the set lose as much in all, in whole numbers that differ by
                 at most 1, so that the set's total never changes. The bias weight is not of the set
Source   Rosenblatt, The perceptron: a probabilistic model for information storage and organization
         in the brain (1958)
"""

from typing import Any, NamedTuple

from hardware_models.noise import below
from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply, read


class SourceSets(NamedTuple):
    """`connected` is -1 for each register that exists. `changes` is scratch."""

    bank: Bank
    connected: Array
    lines: int
    is_gamma: bool
    key: Any
    changes: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return read(self.bank, unit, start, cycle)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        changes, connected = self.changes, self.connected[unit]
        for address in range(len(x)):
            changes[address] = abs(gain) * x[address] & connected[address]
        total = idle = 0
        for line in range(self.lines if self.is_gamma else 0):
            total, idle = total + changes[line], idle + (connected[line] != 0 and x[line] == 0)
        owed = below(idle, self.key, cycle, unit)  # seeded, so that no place always rounds up
        for line in range(self.lines if self.is_gamma else 0):
            if not idle:
                changes[line] = 0
            elif connected[line] and x[line] == 0:
                share, owed = divmod(owed + total, idle)
                changes[line] = -share
        return apply(self.bank, unit, 1 if gain > 0 else -1, changes, cycle)
