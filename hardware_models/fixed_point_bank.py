"""Fixed-point bank: one layer's registers, with fraction bits and a rounding for each change.

Ports    read `lanes` words a cycle; write `lanes` words a cycle, in every row at once
Timing   `cycles` for a pass over a row; its i-th connection is written in cycle i // lanes
Rule     w += (gain * r + dither) >> shift, for a gain with 24 fraction bits and signals r. The
         dither is 0 to truncate, a half for the nearest, or seeded and uniform for stochastic
Limits   a write past the word's range saturates or wraps, and a change that rounds to nothing is
         lost; both are counted
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.counters import LOST_UPDATES, WEIGHT_OVERFLOWS, WRITES
from hardware_models.kernels import inlined
from hardware_models.noise import mix
from hardware_models.vectors import (
    FEW,
    WIDTH,
    Array,
    aligned_zeros,
    count_ones,
    load,
    load_few,
    store,
    vector_of,
)
from hardware_models.words import Word, fit
from hardware_models.write_log import WriteLog, note_write

GAIN_BITS = 24
UNIT_GAIN = 1 << GAIN_BITS
DITHER_PLACES = 1024  # at which a row's run of dither may start
SHORT_ROW = 24  # the host takes such a row a few words at a time
_HALF = 12
Counts = tuple[int, int, int]  # writes, overflows, and changes that were wanted
NO_COUNTS = 0, 0, 0
NOT_PULLED = -1
BY_RULE, RECRUIT, UNDO = range(3)  # causes


class FixedPointBank(NamedTuple):
    """`connected` is 1 for each register that exists. Its rows, like theirs, are whole vectors.

    `key` is 0 unless rounding is stochastic.
    """

    registers: Array
    connected: Array
    common: int  # how many of the first inputs every unit has
    inputs: int
    word: Word
    shift: int
    dither: Array
    narrow_gain: int
    narrow_dither: Array
    key: Any
    lanes: int
    cycles: int
    first_unit: int  # among all the machine's
    frame: Array
    counters: Array
    log: WriteLog


@inlined
def _note(
    bank: FixedPointBank, unit: int, address: int, asked: int, cycle: int, cause: int
) -> None:
    old, place = np.int64(bank.registers[unit, address]), bank.first_unit + unit
    new = fit(old + asked, bank.word)
    note_write(bank.log, cycle, bank.frame[0], place, address, old, new, asked, cause)


@inlined
def _asked(bank: FixedPointBank, gain: int, r: Any, dither: Any) -> Any:
    return (r * gain + dither) >> (bank.shift & 63)


@inlined
def _asked_in_32_bits(bank: FixedPointBank, gain: int, r: Any, dither: Any) -> Any:
    """The second form of `_asked`, for gains up to `narrow_gain`: it multiplies in two halves."""
    lower = (r * (gain & (1 << _HALF) - 1) + dither) >> _HALF
    return (r * (gain >> _HALF) + lower) >> (bank.shift - _HALF & 31)


@inlined
def signals_at(x: Any, weights: Any, finer: int) -> Any:
    """x, or x less the weights. For one register, or a vector of them."""
    return x if finer == NOT_PULLED else x - (weights >> (finer & 31))


@inlined
def wires_of(bank: FixedPointBank, unit: int) -> int:
    """Where the unit's row starts in `connected`. Like rows share one, for the host's cache."""
    return 0 if bank.common == bank.inputs else int(unit * bank.connected.shape[1])


@inlined
def _written(
    bank: FixedPointBank, place: int, r: Any, asked: Any, old: Any, counts: Counts
) -> Counts:
    held = fit(asked + old, bank.word)
    store(bank.registers, place, held)
    writes, overflows = count_ones(asked != 0), count_ones(held != asked + old)
    return counts[0] + writes, counts[1] + overflows, counts[2] + count_ones(r != 0)


@inlined
def change_row(
    bank: FixedPointBank,
    unit: int,
    gain: int,
    x: Array,
    finer: int,
    cycle: int,
    cause: int,
    counts: Counts,
) -> Counts:
    """Add gain * (x - (w >> finer)) to a row. The caller must `count` what this adds up."""
    start, place, wires = 0, unit * bank.registers.shape[1], wires_of(bank, unit)
    if bank.key:
        start = np.int64(mix(mix(bank.key, bank.frame[0]), unit) % np.uint64(DITHER_PLACES))  # type: ignore[assignment]
    if len(bank.log.chosen) and bank.log.chosen[bank.first_unit + unit, -1]:
        _note_row(bank, unit, gain, x, finer, start, cycle, cause)
    if bank.inputs > SHORT_ROW and abs(gain) <= bank.narrow_gain:
        for first in range(0, bank.inputs, WIDTH):
            old = vector_of(load(bank.registers, place + first), np.int32)
            r = signals_at(vector_of(load(x, first), np.int32), old, finer)
            if first + WIDTH > bank.common:
                r = r & load(bank.connected, wires + first) * -1
            asked = _asked_in_32_bits(bank, gain, r, load(bank.narrow_dither, start + first))
            counts = _written(bank, place + first, r, asked, old, counts)
        return counts
    first = 0
    while True:
        few = vector_of(load_few(bank.registers, place + first), np.int64)
        wired = load_few(bank.connected, wires + first)
        wide = signals_at(vector_of(load_few(x, first), np.int64), few, finer) & wired * -1
        exact = _asked(bank, gain, wide, load_few(bank.dither, start + first))
        counts, first = _written(bank, place + first, wide, exact, few, counts), first + FEW
        if first >= bank.inputs:
            return counts


@inlined
def _note_row(
    bank: FixedPointBank,
    unit: int,
    gain: int,
    x: Array,
    finer: int,
    start: int,
    cycle: int,
    cause: int,
) -> None:
    place = 0
    for address in range(bank.inputs):
        r = signals_at(x[address], bank.registers[unit, address], finer)
        r *= bank.connected[unit, address]
        asked = _asked(bank, gain, r, bank.dither[start + address])
        if asked:
            _note(bank, unit, address, asked, cycle + place // bank.lanes, cause)
        place += bank.connected[unit, address]


def narrow_gain_for(word: Word, shift: int, largest_signal: int) -> int:
    """The largest gain for which `_asked_in_32_bits` is exact; 0 if there is none."""
    fits = word.bits <= 30 and _HALF <= shift <= 30 and largest_signal <= 2 ** (29 - _HALF)
    return (2**29 // largest_signal - 1 << _HALF) * fits


@inlined
def count(bank: FixedPointBank, writes: int, overflows: int, wanted: int) -> None:
    bank.counters[WRITES] += writes
    bank.counters[WEIGHT_OVERFLOWS] += overflows
    bank.counters[LOST_UPDATES] += wanted - writes


@inlined
def adjust(bank: FixedPointBank, unit: int, gain: int, r: Array, cycle: int, cause: int) -> None:
    """Ask that gain * r be added to a unit's row. `r` is in an array that `room_for` made."""
    if gain:
        count(bank, *change_row(bank, unit, gain, r, NOT_PULLED, cycle, cause, NO_COUNTS))


def room_for(*shape: int, dtype: type = np.int32) -> Array:
    """Zeros, with room after the last for a vector's load to run on."""
    size = int(np.prod(shape))
    return aligned_zeros((size + 2 * WIDTH,), dtype)[:size].reshape(shape)


@inlined
def nudge(
    bank: FixedPointBank, unit: int, address: int, asked: int, cycle: int, cause: int
) -> None:
    """Add a raw amount to one register."""
    if asked == 0:
        return
    if len(bank.log.chosen):
        _note(bank, unit, address, asked, cycle, cause)
    exact = bank.registers[unit, address] + asked
    bank.registers[unit, address] = held = fit(exact, bank.word)
    bank.counters[WRITES] += 1
    bank.counters[WEIGHT_OVERFLOWS] += held != exact
