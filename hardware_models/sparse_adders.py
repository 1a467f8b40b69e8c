"""The second form of an input bus and wide adders, for many on/off lines of which few are lit."""

from typing import NamedTuple

import numpy as np

from hardware_models.adders import WideAdders
from hardware_models.input_bus import InputBus
from hardware_models.kernels import inlined, step
from hardware_models.vectors import WIDTH, Array, count_ones, store

FEWEST_LINES = 2**13
_SPARSE = 64  # lines for each lit one, past which listing them is quicker
_UNLISTED = -1


class SparseAdders(NamedTuple):
    """`lit` lists the lines that are on in x, and `listed` says how many."""

    bus: InputBus
    dense: WideAdders
    registers: Array
    lit: Array
    listed: Array

    def step(self, frame: int, cycle: int) -> int:
        bus, count = self.bus, 0
        for word in bus.rows[frame]:
            count += count_ones(word)
        if count * _SPARSE > bus.lines:
            self.listed[0] = _UNLISTED
            return step(bus, frame, cycle) + step(self.dense, frame, cycle)
        _darken(bus.x, self.lit, self.listed[0])
        _list(bus.rows[frame], self.lit)
        lit, self.listed[0] = self.lit[:count], count
        for line in lit:
            bus.x[line] = 1
        bias = bus.lines if bus.bias else 0
        bus.x[bias] = bus.bias or bus.x[0]
        for unit in range(len(self.dense.sums)):
            row = self.registers[unit]
            total = bus.bias * row[bias]
            for line in lit:
                total += row[line]
            self.dense.sums[unit] = total
        return self.dense.cycles


def sparse_adders(bus: InputBus, dense: WideAdders, registers: Array) -> SparseAdders:
    lit = np.empty(bus.lines // _SPARSE + 1, np.uint32)
    return SparseAdders(bus, dense, registers, lit, np.zeros(1, np.int64))


@inlined
def _darken(x: Array, lit: Array, listed: int) -> None:
    for start in range(0, len(x) if listed == _UNLISTED else 0, WIDTH):
        store(x, start, 0)
    for place in range(listed):
        x[lit[place]] = 0


@inlined
def _list(words: Array, lit: Array) -> None:
    """A word's first line is written without a branch, which would often be mispredicted."""
    count, one = np.uint64(0), np.uint64(1)
    for place in range(len(words)):
        word = words[place]
        while True:
            lit[count] = place * WIDTH + count_ones(~word & (word - one))
            count += np.uint64(word != 0)
            word &= word - one
            if not word:
                break
