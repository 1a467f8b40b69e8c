"""Banks in front of another: to keep a journal, to list writes, or to let them land late."""

from typing import Any, NamedTuple, Self

import numpy as np

from hardware_models.vectors import Array, aligned_zeros
from hardware_models.weight_bank import Bank, apply, read
from hardware_models.write_log import WriteLog, note_write


class Journal(NamedTuple):
    """The requests made of a bank. Whoever reads it sees to it that there is room."""

    cycles: Array
    units: Array
    gains: Array
    used: Array

    @classmethod
    def with_room(cls, requests: int) -> Self:
        units, gains = np.empty((2, requests), np.int32)
        return cls(np.empty(requests, np.int64), units, gains, np.zeros(1, np.int64))


class JournalledBank(NamedTuple):
    bank: Bank
    journal: Journal

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return read(self.bank, unit, start, cycle)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        cycles, units, gains, used = self.journal
        if used[0] < len(cycles):
            cycles[used[0]], units[used[0]], gains[used[0]] = cycle, unit, gain
            used[0] += 1
        return apply(self.bank, unit, gain, x, cycle)


class LoggedBank(NamedTuple):
    """A write's cause is 0 for a positive gain, else 1. `before` is scratch."""

    bank: Bank
    registers: Array
    fraction_bits: int
    lanes: int
    cycles: int  # to address a row; the bank's further cycles come before its writes
    before: Array
    frame: Array
    log: WriteLog

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return read(self.bank, unit, start, cycle)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        row, is_chosen = self.registers[unit], len(self.log.chosen) and self.log.chosen[unit, -1]
        for address in range(len(x) if is_chosen else 0):
            self.before[address] = row[address]
        taken = apply(self.bank, unit, gain, x, cycle)
        for address in range(len(x) if is_chosen else 0):
            asked = gain * x[address] << self.fraction_bits
            if asked:
                stamp, old = (
                    cycle + taken - self.cycles + address // self.lanes,
                    self.before[address],
                )
                note_write(
                    self.log,
                    stamp,
                    self.frame[0],
                    unit,
                    address,
                    old,
                    row[address],
                    asked,
                    gain < 0,
                )
        return taken


class Pending(NamedTuple):
    """A ring of requests (cycle, unit, gain) with their inputs; `ends` counts those out and in."""

    requests: Array
    inputs: Array
    ends: Array

    @classmethod
    def with_room(cls, requests: int, length: int, dtype: Any) -> Self:
        return cls(
            np.zeros((requests, 3), np.int64),
            aligned_zeros((requests, length), dtype),
            np.zeros(2, np.int64),
        )


class LateBank(NamedTuple):
    """For sums that go ahead on stale weights.

    A sum and an update pass over a row at one pace, so a sum sees all of an update that started
    in an earlier cycle, and none of any other. `step`, at the start of a sum, lets the former land.
    """

    bank: Bank
    pending: Pending
    cycles: int

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return read(self.bank, unit, start, cycle)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        requests, inputs, ends = self.pending
        place = ends[1] % len(requests)
        requests[place, 0], requests[place, 1], requests[place, 2] = cycle, unit, gain
        kept = inputs[place]
        for address in range(len(x)):
            kept[address] = x[address]
        ends[1] += 1
        return self.cycles

    def step(self, frame: int, cycle: int) -> int:
        requests, inputs, ends = self.pending
        while ends[0] < ends[1] and requests[ends[0] % len(requests), 0] < cycle:
            place = ends[0] % len(requests)
            apply(
                self.bank, requests[place, 1], requests[place, 2], inputs[place], requests[place, 0]
            )
            ends[0] += 1
        return 0
