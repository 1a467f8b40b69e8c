"""Adders: a multiply-accumulate tree for each R-unit, all side by side.

Ports    x and a bank's rows in, `lanes` words a cycle; a sum for each unit out
Timing   ceil(n / lanes) cycles
Limits   a narrowed accumulator takes each cycle's exact partial sum, then saturates or wraps,
         and each overflow is counted
Omitted  the tree's gate delay
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.counters import ACCUMULATOR_OVERFLOWS
from hardware_models.kernels import inlined
from hardware_models.vectors import (
    WIDTH,
    Array,
    add_pairs,
    load,
    narrowest,
    padded,
    store,
    total,
    vector_of,
)
from hardware_models.weight_bank import Bank, read
from hardware_models.words import Word, fit


def carrier_for(inputs: int, worst_product: int) -> Any:
    """A zero of an integer type that holds one host lane's share of any sum."""
    return narrowest(2 * padded(inputs) // WIDTH * worst_product, (np.int32,)).type(0)


@inlined
def _products(adders: Any, unit: int, start: int, cycle: int) -> Any:
    weights = vector_of(read(adders.bank, unit, start, cycle), adders.carrier)
    return weights * load(adders.x, start)


class WideAdders(NamedTuple):
    """Adders whose accumulator cannot overflow, so that the order of additions is free."""

    bank: Bank
    x: Array
    sums: Array
    cycles: int
    carrier: Any

    def step(self, frame: int, cycle: int) -> int:
        units = len(self.sums)
        zeros = add_pairs(vector_of(0, self.carrier))
        for unit in range(0, units - 1, 2):  # two rows share each load of x
            first = second = zeros
            for start in range(0, len(self.x), WIDTH):
                first = first + add_pairs(_products(self, unit, start, cycle))
                second = second + add_pairs(_products(self, unit + 1, start, cycle))
            self.sums[unit], self.sums[unit + 1] = total(first), total(second)
        if units % 2:
            last = zeros
            for start in range(0, len(self.x), WIDTH):
                last = last + add_pairs(_products(self, units - 1, start, cycle))
            self.sums[units - 1] = total(last)
        return self.cycles


class NarrowAdders(NamedTuple):
    """Adders whose accumulator is `word`, followed cycle by cycle. `products` is scratch."""

    bank: Bank
    x: Array
    sums: Array
    cycles: int
    carrier: Any
    lanes: int
    word: Word
    products: Array
    counters: Array

    def step(self, frame: int, cycle: int) -> int:
        products = self.products
        overflows = 0
        for unit in range(len(self.sums)):
            for start in range(0, len(self.x), WIDTH):
                store(products, start, _products(self, unit, start, cycle))
            held = 0
            for start in range(0, self.cycles * self.lanes, self.lanes):
                asked = held
                for address in range(start, min(start + self.lanes, len(products))):
                    asked += products[np.uint64(address)]
                held = fit(asked, self.word)
                overflows += held != asked
            self.sums[unit] = held
        self.counters[ACCUMULATOR_OVERFLOWS] += overflows
        return self.cycles
