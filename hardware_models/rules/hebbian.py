"""Hebb's rule, and its normalised forms, which find principal components.

Rule     Hebb     w[i] += rate * y[i] * x; in a memory, y is the pattern x itself
         Oja      w[i] += rate * y[i] * (x - y[i] * w[i])
         Sanger   w[i] += rate * y[i] * (x - sum of y[j] * w[j] for j <= i)
Timing   k cycles, all rows at once; Oja's and Sanger's take k more, for what is in brackets
Source   Oja (1982); Sanger (1989)
"""

from typing import NamedTuple

from hardware_models.annealing import Annealing, rate_now
from hardware_models.fixed_point_bank import BY_RULE, FixedPointBank, adjust
from hardware_models.kernels import Part
from hardware_models.rules import Layer
from hardware_models.vectors import Array


class Hebb(NamedTuple):
    bank: FixedPointBank
    annealing: Annealing
    x: Array
    y: Array
    fraction_bits: int

    def step(self, frame: int, cycle: int) -> int:
        rate = rate_now(self.annealing)
        for unit in range(len(self.bank.connected) if rate else 0):
            adjust(
                self.bank, unit, rate * self.y[unit] >> self.fraction_bits, self.x, cycle, BY_RULE
            )
        return self.bank.cycles if rate else 0


class Components(NamedTuple):
    """`r` is scratch. Its values saturate at ±`highest`."""

    hebb: Hebb
    r: Array
    highest: int
    is_sanger: bool

    def step(self, frame: int, cycle: int) -> int:
        bank, annealing, x, y, fraction_bits = self.hebb
        rate, r, shift = rate_now(annealing), self.r, bank.word.fraction_bits & 63
        for unit in range(len(bank.connected) if rate else 0):
            row, left = bank.registers[unit], r if self.is_sanger and unit else x
            for address in range(bank.inputs):
                rest = left[address] - ((y[unit] * row[address] + (1 << shift >> 1)) >> shift)
                r[address] = min(max(rest, -self.highest), self.highest)
            adjust(bank, unit, rate * y[unit] >> fraction_bits, r, cycle + bank.cycles, BY_RULE)
        return 2 * bank.cycles if rate else 0


def hebb(layer: Layer) -> Hebb:
    is_memory = layer.keys.feedback and layer.keys.start == "input"
    x, y = (layer.fed, layer.fed) if is_memory else (layer.x, layer.y)
    return Hebb(layer.bank, layer.annealing, x, y, layer.board.signals.fraction_bits)


def components(layer: Layer) -> Part:
    return Components(
        hebb(layer), layer.scratch(), layer.board.highest, layer.keys.rule == "sanger"
    )
