"""Fukushima's cognitron: cells with shunting inhibition, which grow toward what they win on.

Rule     y = max(0, (1 + a·x) / (1 + b * v) - 1), where v is the mean of the cell's inputs and b its
         last register. A cell learns only if no cell in its vicinity fires harder. With n inputs:
         if it fires   a += rate * x / n      b += rate * mean(x**2) / (2 * v)
         if not        a += rate * x / (8n)   b += rate * v / 8
Timing   1 cycle for the division; k to update
Omitted  lateral inhibition between a layer's outputs; weights that fall off across a field
Source   Fukushima, Cognitron: a self-organizing multilayered neural network (1975). The constants
         here are assumptions
"""

from typing import NamedTuple

import numpy as np

from hardware_models.activations import ACTIVATE_CYCLES
from hardware_models.annealing import Annealing, rate_now
from hardware_models.combiners import NO_UNIT, WINNER, Combiner
from hardware_models.counters import ACCUMULATOR_OVERFLOWS
from hardware_models.fixed_point_bank import BY_RULE, adjust, room_for
from hardware_models.kernels import Part, inlined
from hardware_models.rules import Layer
from hardware_models.vectors import Array

_IDLE_SHARE = 8


@inlined
def _field(combiner: Combiner, unit: int) -> tuple[int, int, int]:
    """How many inputs a cell has, their sum, and the sum of their squares."""
    connected, x = combiner.bank.connected[unit], combiner.x
    count = total = squares = 0
    for line in range(len(x)):
        value = max(0, x[line]) * connected[line]
        count, total, squares = count + connected[line], total + value, squares + value * value
    return max(1, count), total, squares


class Shunt(NamedTuple):
    combiner: Combiner
    y: Array
    fraction_bits: int
    highest: int

    def step(self, frame: int, cycle: int) -> int:
        combiner, winner, best = self.combiner, NO_UNIT, 0
        bank, one = combiner.bank, 1 << self.fraction_bits
        for unit in range(len(combiner.sums)):
            count, total, _ = _field(combiner, unit)
            excited = combiner.sums[unit] >> bank.word.fraction_bits
            held_back = max(0, bank.registers[unit, len(combiner.x)]) * (total // count)
            held_back >>= bank.word.fraction_bits
            exact = max(0, excited - held_back) * one // (one + held_back)
            self.y[unit] = min(exact, self.highest)
            bank.counters[ACCUMULATOR_OVERFLOWS] += exact > self.highest
            winner, best = (unit, exact) if exact > best else (winner, best)
        combiner.status[WINNER] = winner
        return ACTIVATE_CYCLES


class Growth(NamedTuple):
    """`vicinities` has a row of unit numbers for each cell."""

    shunt: Shunt
    annealing: Annealing
    vicinities: Array
    r: Array

    def step(self, frame: int, cycle: int) -> int:
        combiner, y, r = self.shunt.combiner, self.shunt.y, self.r
        rate, last, cycles = rate_now(self.annealing), len(combiner.x), 0
        for line in range(last):
            r[line] = max(0, combiner.x[line])
        for unit in range(len(combiner.sums) if rate else 0):
            is_beaten = False
            for other in self.vicinities[unit]:
                is_beaten |= y[other] > y[unit]
            count, total, squares = (1, 0, 0) if is_beaten else _field(combiner, unit)
            if total:
                r[last] = count * squares // (2 * total) if y[unit] else total
                gain = rate // (count if y[unit] else _IDLE_SHARE * count)
                adjust(combiner.bank, unit, gain, r, cycle, BY_RULE)
                cycles = combiner.bank.cycles
        return cycles


def shunt(layer: Layer) -> Shunt:
    return Shunt(layer.combiner, layer.y, layer.board.signals.fraction_bits, layer.board.highest)


def growth(layer: Layer) -> Part:
    """A vicinity is a diamond. Places off the grid stand for the cell itself."""
    (rows, columns), reach = (1, *layer.plan.shape)[-2:], layer.keys.vicinity
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    near, units = abs(down) + abs(across) <= reach, np.arange(rows * columns)[:, None]
    row, column = units // columns + down[near], units % columns + across[near]
    is_on = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    vicinities = np.ascontiguousarray(np.where(is_on, row * columns + column, units))
    return Growth(
        shunt(layer), layer.annealing, vicinities, room_for(layer.plan.inputs, dtype=np.int64)
    )
