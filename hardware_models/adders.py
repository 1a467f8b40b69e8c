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
from hardware_models.kernels import by_type, inlined
from hardware_models.vectors import (
    WIDTH,
    Array,
    add_halves,
    add_pairs,
    load,
    narrowest,
    padded,
    store,
    total,
    totals,
    vector_of,
)
from hardware_models.weight_bank import Bank, read
from hardware_models.words import Word, fit


def carrier_for(inputs: int, worst_product: int) -> Any:
    """A zero of an integer type that holds one host lane's share of any sum."""
    return narrowest(4 * padded(inputs) // WIDTH * worst_product, (np.int32,)).type(0)


@inlined
def _folded(products: Any) -> Any:
    """Sixteen lanes, so that five rows' running sums fit in the registers of AVX2."""
    return add_halves(add_pairs(products))


@inlined
def _products(adders: Any, unit: int, start: int, cycle: int) -> Any:
    weights = vector_of(read(adders.bank, unit, start, cycle), adders.carrier)
    return weights * load(adders.x, start)


def rows_at_once(units: int) -> tuple[int, ...]:
    """The offsets of the rows that share each load of x on the host: up to five, evenly split."""
    return tuple(range(-(-units // -(-units // 5))))


def _none_left(rows: Any, *_: Any) -> tuple[()]:
    return ()


def _zeros(rows: Any, carrier: Any) -> Any:
    return (_folded(vector_of(0, carrier)), *_zeros_for(rows[1:], carrier))


def _more(running: Any, adders: Any, unit: int, start: int, cycle: int) -> Any:
    first = running[0] + _folded(_products(adders, unit, start, cycle))
    return (first, *_accumulate(running[1:], adders, unit + 1, start, cycle))


# Written as recursion over tuples so that each row's running sum stays in host registers.
@by_type(lambda rows, *_: _zeros if len(rows) else _none_left)
def _zeros_for(rows: Any, carrier: Any) -> Any: ...


@by_type(lambda running, *_: _more if len(running) else _none_left)
def _accumulate(running: Any, adders: Any, unit: int, start: int, cycle: int) -> Any: ...


class WideAdders(NamedTuple):
    """Adders whose accumulator cannot overflow, so that the order of additions is free."""

    bank: Bank
    x: Array
    sums: Array
    cycles: int
    carrier: Any
    whole: Any  # a zero of a type that holds any sum
    rows: tuple[int, ...]

    def step(self, frame: int, cycle: int) -> int:
        units, rows = len(self.sums), len(self.rows)
        for group in range(0, units, rows):
            unit = min(group, units - rows)  # the last group may overlap the one before
            running = _zeros_for(self.rows, self.carrier)
            for start in range(0, len(self.x), WIDTH):
                running = _accumulate(running, self, unit, start, cycle)
            store(self.sums, unit, totals(running, self.whole))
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
        products, highest = self.products, (1 << self.word.bits - 1) - 1
        overflows, length = 0, len(products)
        for unit in range(len(self.sums)):
            held, reach = _sum_and_reach(self, unit, 0, length, cycle)
            if reach > highest:
                held = 0
                for start in range(0, length, WIDTH):
                    part, reach = _sum_and_reach(self, unit, start, start + WIDTH, cycle)
                    if abs(held) + reach <= highest:
                        held += part
                        continue
                    store(products, start, _products(self, unit, start, cycle))
                    held, found = _cycle_by_cycle(self, held, start)
                    overflows += found
            self.sums[unit] = held
        self.counters[ACCUMULATOR_OVERFLOWS] += overflows
        return self.cycles


@inlined
def _sum_and_reach(adders: Any, unit: int, start: int, stop: int, cycle: int) -> tuple[int, int]:
    """The sum over some addresses, and a bound on every partial sum on the way to it."""
    signed = magnitudes = _folded(vector_of(0, adders.carrier))
    for first in range(start, stop, WIDTH):
        products = _products(adders, unit, first, cycle)
        signed = signed + _folded(products)
        magnitudes = magnitudes + _folded(max(products, products * -1))
    whole = total(signed)
    return whole, (total(magnitudes) >> 1) + (abs(whole) >> 1) + 1


@inlined
def _cycle_by_cycle(adders: Any, held: int, start: int) -> tuple[int, int]:
    """Add 64 products; a cycle that runs on past them leaves its exact sum so far in `held`."""
    overflows, length = 0, len(adders.products)
    address, cycle_end = start, (start // adders.lanes + 1) * adders.lanes
    while address < start + WIDTH:
        while address < min(cycle_end, start + WIDTH):
            held += adders.products[np.uint64(address)]
            address += 1
        if address in (cycle_end, length):
            asked, held = held, fit(held, adders.word)
            overflows += held != asked
        cycle_end += adders.lanes
    return held, overflows
