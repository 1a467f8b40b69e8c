"""The delta rule, and backpropagation.

Rule     delta = error * slope; w += rate * delta * x; the source's error += delta * w
Timing   k + 1 cycles to pass errors back, the columns' sums being made side by side; k to update
Limits   errors and deltas have 20 fraction bits, and saturate at ±64
Source   Widrow and Hoff (1960); Rumelhart, Hinton and Williams (1986)
"""

from typing import NamedTuple

import numpy as np

from hardware_models.activations import ERROR_BITS
from hardware_models.annealing import Annealing, rate_now
from hardware_models.fixed_point_bank import BY_RULE, FixedPointBank, adjust
from hardware_models.kernels import Part, inlined
from hardware_models.rules import Layer
from hardware_models.vectors import Array

LARGEST_DELTA = 64 << ERROR_BITS


@inlined
def _delta(error: int, slope: int) -> int:
    product = min(max(error, -LARGEST_DELTA), LARGEST_DELTA) * slope + (1 << ERROR_BITS - 1)
    return min(max(product >> ERROR_BITS, -LARGEST_DELTA), LARGEST_DELTA)


class Backward(NamedTuple):
    bank: FixedPointBank
    errors: Array
    slopes: Array
    wrong: Array
    source_errors: Array
    source_wrong: Array

    def step(self, frame: int, cycle: int) -> int:
        if not self.wrong[0]:
            return 0
        self.source_wrong[0], shift = 1, self.bank.word.fraction_bits & 63
        for unit in range(len(self.errors)):
            delta = np.int32(_delta(self.errors[unit], self.slopes[unit]))
            row = self.bank.registers[unit]
            for address in range(len(self.source_errors)):
                self.source_errors[address] += (delta * row[address] + (1 << shift >> 1)) >> shift
        return self.bank.cycles + 1


class Descent(NamedTuple):
    bank: FixedPointBank
    annealing: Annealing
    x: Array
    errors: Array
    slopes: Array
    wrong: Array

    def step(self, frame: int, cycle: int) -> int:
        rate = rate_now(self.annealing)
        if not (rate and self.wrong[0]):
            return 0
        for unit in range(len(self.errors)):
            product = rate * _delta(self.errors[unit], self.slopes[unit])
            gain = (product + (1 << ERROR_BITS - 1)) >> ERROR_BITS
            adjust(self.bank, unit, gain, self.x, cycle, BY_RULE)
        return self.bank.cycles


def descent(layer: Layer) -> Part:
    return Descent(layer.bank, layer.annealing, layer.x, layer.errors, layer.slopes, layer.wrong)
