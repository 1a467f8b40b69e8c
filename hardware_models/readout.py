"""Readout: gathers a network's results, and compares them with the teacher's.

Timing   all within the decide cycle
Rule     error = target - output. A layer is wrong if any error is larger than its tolerance
"""

from typing import NamedTuple

from hardware_models.activations import ERROR_BITS
from hardware_models.combiners import WINNER
from hardware_models.decision import DECIDE_CYCLES
from hardware_models.vectors import Array


class Tap(NamedTuple):
    source: Array
    out: Array

    def step(self, frame: int, cycle: int) -> int:
        for line in range(len(self.out)):
            self.out[line] = self.source[line]
        return 0


class WinnerAnswer(NamedTuple):
    """Takes the comparator's place in a machine with no classes."""

    status: Array
    answers: Array

    def step(self, frame: int, cycle: int) -> int:
        self.answers[frame] = self.status[WINNER]
        return DECIDE_CYCLES


class Clearing(NamedTuple):
    """All layers' errors, and their flags of being wrong."""

    errors: Array
    wrong: Array

    def step(self, frame: int, cycle: int) -> int:
        for unit in range(len(self.errors)):
            self.errors[unit] = 0
        for layer in range(len(self.wrong)):
            self.wrong[layer] = 0
        return 0


class ClassTargets(NamedTuple):
    """`high` for the unit of the frame's class and `low` for the others; `given` says if so."""

    labels: Array
    low: int
    high: int
    targets: Array
    given: Array

    def step(self, frame: int, cycle: int) -> int:
        self.given[0] = self.labels[frame] >= 0
        for unit in range(len(self.targets)):
            self.targets[unit] = self.high if unit == self.labels[frame] else self.low
        return 0


class Errors(NamedTuple):
    y: Array
    targets: Array
    given: Array
    tolerance: int
    fraction_bits: int
    errors: Array
    wrong: Array

    def step(self, frame: int, cycle: int) -> int:
        for unit in range(len(self.errors) if self.given[0] else 0):
            error = self.targets[unit] - self.y[unit]
            self.errors[unit] = error << ERROR_BITS - self.fraction_bits
            self.wrong[0] |= abs(error) > self.tolerance
        return 0
