"""Competitive learning, and Kohonen's map.

Rule     w += rate * h * (x - w). h is 1 for the winner and 0 for the others or, on a map,
         exp(-d**2 / (2 * radius**2)) at a distance d on the grid, from a table of 12 fraction bits
         While a layer that recruits has a unit to spare, a frame unlike any stored is copied to it
Timing   k cycles, all rows at once
Source   Kohonen, Self-organized formation of topologically correct feature maps (1982)
"""

from typing import NamedTuple

import numpy as np

from hardware_models.annealing import Annealing, entry_now, falling, rate_now
from hardware_models.combiners import IN_USE, NO_UNIT, WINNER, WINNING_SUM, Combiner
from hardware_models.fixed_point_bank import (
    BY_RULE,
    NO_COUNTS,
    RECRUIT,
    UNIT_GAIN,
    change_row,
    count,
)
from hardware_models.kernels import Part
from hardware_models.rules import Layer
from hardware_models.vectors import Array

_NEARNESS_BITS = 12


def nearness_table(radii: Array, side: int) -> Array:
    """For each radius and each distance along one axis of the grid."""
    bell = np.exp(-0.5 * (np.arange(side) / radii[:, None]) ** 2)
    table: Array = np.rint(bell * 2**_NEARNESS_BITS).astype(np.int64)
    return table


class Competition(NamedTuple):
    """`r` is scratch. Without `moves`, units only store the frames that recruit them."""

    combiner: Combiner
    annealing: Annealing
    r: Array
    one: int
    moves: bool

    def step(self, frame: int, cycle: int) -> int:
        combiner, rate = self.combiner, rate_now(self.annealing)
        unit, spare = combiner.status[WINNER], combiner.status[IN_USE]
        recruits = spare < len(combiner.sums) and (
            unit == NO_UNIT or combiner.status[WINNING_SUM] > 0
        )
        if not (rate and (recruits or self.moves)):
            return 0
        mark = (
            combiner.bank.registers[unit, len(combiner.x)] >> combiner.finer
            if combiner.recruits
            else 0
        )
        self.r[len(combiner.x)] = self.one if recruits else mark
        unit, gain, cause = (spare, UNIT_GAIN, RECRUIT) if recruits else (unit, rate, BY_RULE)
        for line in range(len(combiner.x)):
            self.r[line] = combiner.x[line]
        count(
            combiner.bank,
            *change_row(combiner.bank, unit, gain, self.r, combiner.finer, cycle, cause, NO_COUNTS),
        )
        return combiner.bank.cycles


class Neighbourhood(NamedTuple):
    combiner: Combiner
    annealing: Annealing
    nearness: Array
    columns: int

    def step(self, frame: int, cycle: int) -> int:
        combiner, rate = self.combiner, rate_now(self.annealing)
        if not rate:
            return 0
        nearness = self.nearness[entry_now(self.annealing)]
        bank, x, finer = combiner.bank, combiner.x, combiner.finer & 31
        counts = NO_COUNTS
        centre_row, centre_column = divmod(combiner.status[WINNER], self.columns)
        for row in range(len(combiner.sums) // self.columns):
            across = nearness[abs(row - centre_row)]
            for column in range(self.columns if across else 0):
                near = across * nearness[np.uint64(abs(column - centre_column))] >> _NEARNESS_BITS
                if near:
                    unit, gain = row * self.columns + column, rate * near >> _NEARNESS_BITS
                    if gain:
                        counts = change_row(bank, unit, gain, x, finer, cycle, BY_RULE, counts)
        count(bank, *counts)
        return combiner.bank.cycles


def competition(layer: Layer) -> Part:
    moves = layer.keys.rule == "competitive"
    return Competition(layer.combiner, layer.annealing, layer.scratch(), layer.board.one, moves)


def neighbourhood(layer: Layer) -> Part:
    shape = layer.plan.shape
    nearness = nearness_table(falling(layer.keys.radius or [max(shape) / 2, 0.3]), max(shape))
    return Neighbourhood(layer.combiner, layer.annealing, nearness, shape[-1])
