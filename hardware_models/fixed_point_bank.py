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
from hardware_models.vectors import Array
from hardware_models.words import Word, fit

GAIN_BITS = 24
UNIT_GAIN = 1 << GAIN_BITS
DITHER_PLACES = 1024  # at which a row's run of dither may start
BY_RULE, RECRUIT, UNDO = range(3)  # causes


class WriteLog(NamedTuple):
    """Lists the writes to registers where `chosen` is not 0 or, with no room, counts them there.

    A row is cycle, frame, unit, address, old, new, asked and cause. An empty `chosen` turns it off.
    """

    chosen: Array
    rows: Array
    used: Array

    @classmethod
    def of(cls, chosen: Array | None = None, room: int = 0) -> "WriteLog":
        chosen = np.zeros((0, 0), np.int64) if chosen is None else chosen
        return cls(chosen, np.empty((room, 8), np.int64), np.zeros(1, np.int64))


class FixedPointBank(NamedTuple):
    """`connected` is 1 for each register that exists. `key` is 0 unless rounding is stochastic."""

    registers: Array
    connected: Array
    word: Word
    shift: int
    dither: Array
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
    chosen, rows, used = bank.log
    if not len(rows):
        chosen[bank.first_unit + unit, address] += 1
    elif chosen[bank.first_unit + unit, address]:
        row, old = rows[used[0]], np.int64(bank.registers[unit, address])
        row[0], row[1], row[2], row[3] = cycle, bank.frame[0], bank.first_unit + unit, address
        row[4], row[5], row[6], row[7] = old, fit(old + asked, bank.word), asked, cause
        used[0] += 1


@inlined
def adjust(bank: FixedPointBank, unit: int, gain: int, r: Array, cycle: int, cause: int) -> None:
    """Ask that gain * r be added to a unit's row."""
    if gain == 0:
        return
    row, connected, shift = bank.registers[unit], bank.connected[unit], bank.shift & 63
    start = 0
    if bank.key:
        start = np.int64(mix(mix(bank.key, bank.frame[0]), unit) % np.uint64(DITHER_PLACES))  # type: ignore[assignment]
    dither, place = bank.dither[start:], 0
    for address in range(len(connected) if len(bank.log.chosen) else 0):
        asked = (gain * r[address] * connected[address] + dither[address]) >> shift
        if asked:
            _note(bank, unit, address, asked, cycle + place // bank.lanes, cause)
        place += connected[address]
    writes = overflows = wanted = 0
    for address in range(len(connected)):
        product = gain * r[address] if connected[address] else 0
        asked = (product + dither[address]) >> shift
        exact = row[address] + asked
        row[address] = held = fit(exact, bank.word)
        writes, overflows = writes + (asked != 0), overflows + (held != exact)
        wanted += product != 0
    bank.counters[WRITES] += writes
    bank.counters[WEIGHT_OVERFLOWS] += overflows
    bank.counters[LOST_UPDATES] += wanted - writes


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
