"""Sammon's mapping: a layer whose weights are the places, on a map, of its source's stored frames.

Rule     with i the source's winner and D[j] the distance from the frame to stored frame j, each
         other place moves along the line from place i, by min(1, rate / D[j]) * (D[j] - d[j]), d[j]
         being their distance on the map. That is a step down the stress, sum((D - d)**2 / D)
Timing   k cycles for the distances, roots and quotients, `lanes` of them a cycle; k to update
Source   Sammon, A nonlinear mapping for data structure analysis (1969)
"""

from typing import NamedTuple

import numpy as np

from hardware_models.annealing import Annealing, rate_now
from hardware_models.combiners import IN_USE, NO_UNIT, WINNER, Combiner
from hardware_models.fixed_point_bank import (
    BY_RULE,
    GAIN_BITS,
    UNIT_GAIN,
    FixedPointBank,
    adjust,
    room_for,
)
from hardware_models.kernels import Part
from hardware_models.rules import Layer
from hardware_models.vectors import Array

_FINE_BITS = 6  # moves have so many more fraction bits than signals
_LONGEST_MOVE = 2**30


class Mapping(NamedTuple):
    """`moves` is scratch, with a row for each unit."""

    bank: FixedPointBank
    annealing: Annealing
    source: Combiner
    moves: Array
    fraction_bits: int

    def step(self, frame: int, cycle: int) -> int:
        places, rate, own = (
            self.bank.registers,
            rate_now(self.annealing),
            self.source.status[WINNER],
        )
        if not rate or own == NO_UNIT:
            return 0
        finer, axes = self.bank.word.fraction_bits - self.fraction_bits, len(self.moves)
        for other in range(self.moves.shape[1]):
            wanted = int(np.sqrt(self.source.sums[other]))
            is_moved = other < self.source.status[IN_USE] and other != own and wanted > 0
            squared = 0
            for axis in range(axes):
                self.moves[axis, other] = (places[axis, other] - places[axis, own]) >> finer
                squared += self.moves[axis, other] ** 2
            apart = max(1, int(np.sqrt(squared)))
            share = min(UNIT_GAIN, (rate << self.fraction_bits) // max(1, wanted)) * is_moved
            stretch = share * (wanted - apart) >> GAIN_BITS - _FINE_BITS
            for axis in range(axes):
                move = stretch * self.moves[axis, other] // apart
                self.moves[axis, other] = min(max(move, -_LONGEST_MOVE), _LONGEST_MOVE)
        for axis in range(axes):
            start = cycle + self.bank.cycles
            adjust(self.bank, axis, UNIT_GAIN >> _FINE_BITS, self.moves[axis], start, BY_RULE)
        return 2 * self.bank.cycles


def mapping(layer: Layer) -> Part:
    assert layer.source
    moves, point = (
        room_for(*layer.plan.connected.shape, dtype=np.int64),
        layer.board.signals.fraction_bits,
    )
    return Mapping(layer.bank, layer.annealing, layer.source.combiner, moves, point)
