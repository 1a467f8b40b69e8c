"""Weight bank: signed registers, a row for each R-unit.

Ports    read `lanes` words a cycle; write `lanes` words a cycle, in every row at once
Timing   ceil(n / lanes) cycles for a pass over a row; register a is written in cycle a // lanes
Limits   a write past the word's range saturates or wraps, and is counted
Omitted  refresh, read disturbance
"""

from typing import Any, NamedTuple, Protocol

from hardware_models.counters import WEIGHT_OVERFLOWS, WRITES
from hardware_models.kernels import by_part
from hardware_models.vectors import (
    WIDTH,
    Array,
    aligned_zeros,
    count_ones,
    load,
    narrowest,
    padded,
    store,
    vector_of,
)
from hardware_models.words import Word, fit


class Bank(Protocol):
    """What the adders and the learning rules ask of any store of weights."""

    def read(self, unit: int, start: int, cycle: int) -> Any:
        """A vector of a unit's weights from address `start`, as they are at `cycle`."""
        ...

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        """Ask that gain * x be added to a unit's row, from `cycle`; return the cycles taken."""
        ...


@by_part
def read(bank: Bank, unit: int, start: int, cycle: int) -> Any:
    return bank.read(unit, start, cycle)


@by_part
def apply(bank: Bank, unit: int, gain: int, x: Array, cycle: int) -> int:
    return bank.apply(unit, gain, x, cycle)


def new_registers(units: int, inputs: int, word: Word) -> Array:
    return aligned_zeros((units, padded(inputs)), narrowest(word.highest))


class DigitalBank(NamedTuple):
    """`carrier` is a zero of an integer type that holds any weight plus any change.

    Weights from -safe - 1 to safe cannot overflow in one change, so they need no wider type.
    """

    registers: Array
    word: Word
    cycles: int
    carrier: Any
    safe: int
    counters: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return load(self.registers, unit * self.registers.shape[1] + start)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        row = self.registers[unit]
        writes = overflows = 0
        for start in range(0, len(x), WIDTH):
            levels, old = load(x, start), load(row, start)
            writes += count_ones(levels != 0)
            if max(old, old ^ -1) > self.safe:
                asked = vector_of(levels, self.carrier) * gain + old
                held = fit(asked, self.word)
                store(row, start, held)
                overflows += count_ones(held != asked)
            else:
                store(row, start, old + vector_of(levels, row.dtype.type) * gain)
        self.counters[WRITES] += writes
        self.counters[WEIGHT_OVERFLOWS] += overflows
        return self.cycles
