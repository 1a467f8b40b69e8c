"""ART-1: on/off templates, with a new unit for each pattern that resonates with none.

Rule     units are tried in order of overlap / (1 + size), the lowest index on a tie, until one has
         overlap >= vigilance * the pattern's ones. Its template becomes template AND pattern
         A row's last register holds 1 + size, so the bottom-up weights, 2 / (1 + size) on each of
         the template's ones, need no bank of their own
Timing   1 cycle for each unit tried, and 1 more if none resonates; k to update
Limits   a blank pattern, or one that finds the layer full, has no winner
Source   Carpenter and Grossberg (1987), with fast learning and L = 2
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hardware_models.combiners import IN_USE, NO_UNIT, WINNER, WINNING_SUM, Combiner
from hardware_models.fixed_point_bank import BY_RULE, RECRUIT, UNIT_GAIN, adjust, room_for
from hardware_models.kernels import Part, inlined
from hardware_models.rules import Layer
from hardware_models.vectors import Array


@inlined
def _ones(x: Array) -> int:
    count = 0
    for line in range(len(x)):
        count += x[line] != 0
    return count


@inlined
def _is_ahead(combiner: Combiner, unit: int, other: int) -> bool:
    registers, sums, last = combiner.bank.registers, combiner.sums, len(combiner.x)
    own, others = sums[unit] * registers[other, last], sums[other] * registers[unit, last]
    return bool(own > others or (own == others and unit < other))


class Search(NamedTuple):
    """With `by_inputs`, the count of inputs stands in for the pattern's ones."""

    combiner: Combiner
    vigilance: tuple[int, int]  # a fraction
    fraction_bits: int
    by_inputs: bool
    learns: bool

    def step(self, frame: int, cycle: int) -> int:
        combiner, (numerator, denominator) = self.combiner, self.vigilance
        ones, in_use = _ones(combiner.x), combiner.status[IN_USE]
        needed, winner = numerator * (len(combiner.x) if self.by_inputs else ones), NO_UNIT
        for unit in range(in_use if ones else 0):
            resonates = (combiner.sums[unit] >> self.fraction_bits) * denominator >= needed
            if resonates and (winner == NO_UNIT or _is_ahead(combiner, unit, winner)):
                winner = unit
        tried = 1
        for unit in range(in_use if ones else 0):
            tried += winner == NO_UNIT or _is_ahead(combiner, unit, winner)
        if winner == NO_UNIT and self.learns and ones and in_use < len(combiner.sums):
            winner = in_use
        combiner.status[WINNER] = winner
        combiner.status[WINNING_SUM] = 0 if winner == NO_UNIT else combiner.sums[winner]
        return tried


class Resonance(NamedTuple):
    search: Search
    r: Array

    def step(self, frame: int, cycle: int) -> int:
        combiner, one = self.search.combiner, 1 << self.search.fraction_bits
        unit, x, r = combiner.status[WINNER], combiner.x, self.r
        if unit == NO_UNIT:
            return 0
        row, is_new = combiner.bank.registers[unit], unit == combiner.status[IN_USE]
        size = changes = 0
        for line in range(len(x)):
            kept = x[line] != 0 and (is_new or row[line] != 0)
            r[line] = (kept - row[line]) * one
            size, changes = size + kept, changes + (r[line] != 0)
        size = len(x) if is_new and self.search.by_inputs else size
        r[len(x)] = (1 + size - row[len(x)]) * one
        if not (changes or r[len(x)]):
            return 0
        adjust(combiner.bank, unit, UNIT_GAIN, r, cycle, RECRUIT if is_new else BY_RULE)
        return combiner.bank.cycles


def search(layer: Layer) -> Search:
    vigilance = Fraction(layer.keys.vigilance).limit_denominator(10**6).as_integer_ratio()
    by_inputs, board = layer.keys.normalise == "inputs", layer.board
    return Search(layer.combiner, vigilance, board.signals.fraction_bits, by_inputs, board.learns)


def resonance(layer: Layer) -> Part:
    return Resonance(search(layer), room_for(layer.plan.inputs, dtype=np.int64))
