"""Faults. One that is due in a cycle acts from the first sum that starts after it.

Rule     a flipped bit changes once. A stuck bit takes its value, and no write changes it. A worn
         cell keeps what it holds. A dead A-unit never fires, and a cut wire carries 0. A wrong
         teacher names another class, each as likely
Timing   none
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.counters import WRITES
from hardware_models.input_bus import InputBus
from hardware_models.kernels import inlined, step
from hardware_models.moments import LUCK, TIME
from hardware_models.noise import below, uniform_at
from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply, read
from hardware_models.write_log import WriteLog, note_write

FLIP, STICK_LOW, STICK_HIGH, WEAR = range(4)
BIT_FLIP, STUCK_BIT = 3, 4  # as causes of writes


class Damage(NamedTuple):
    stuck: Array  # for each register, a mask of the bits that are
    writes_left: Array
    landed: Array  # how many faults have


class Landing(NamedTuple):
    """`faults` are rows of cycle, kind, unit, address and bit, in order of time."""

    faults: Array
    registers: Array
    bits: int
    damage: Damage
    now: Array
    frame: Array
    log: WriteLog

    def step(self, frame: int, cycle: int) -> int:
        faults, (stuck, writes_left, landed) = self.faults, self.damage
        while 0 <= landed[0] < len(faults) and faults[landed[0], 0] <= self.now[TIME]:
            fault = faults[landed[0]]
            kind, unit, address = fault[1], fault[2], fault[3]
            landed[0] += 1
            if kind == WEAR:
                writes_left[unit, address] = 0
                continue
            # The sign bit stands for all those above it too.
            mask = -1 << fault[4] if fault[4] == self.bits - 1 else 1 << fault[4]
            old, cause = np.int64(self.registers[unit, address]), BIT_FLIP
            if kind == FLIP:
                new = old ^ mask & ~stuck[unit, address]
            else:
                new, cause = old | mask if kind == STICK_HIGH else old & ~mask, STUCK_BIT
                stuck[unit, address] |= mask
            self.registers[unit, address] = new
            if len(self.log.chosen):
                note_write(
                    self.log, self.now[TIME], self.frame[0], unit, address, old, new, 0, cause
                )
        return 0


class DamagedBank(NamedTuple):
    """`passed` and `before` are scratch."""

    bank: Bank
    registers: Array
    damage: Damage
    wears: bool
    passed: Array
    before: Array
    counters: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return read(self.bank, unit, start, cycle)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        row, stuck, left = (
            self.registers[unit],
            self.damage.stuck[unit],
            self.damage.writes_left[unit],
        )
        refused = 0
        for address in range(len(x)):
            is_asked, works = x[address] != 0, left[address] > 0
            self.passed[address], self.before[address] = x[address] * works, row[address]
            left[address] -= is_asked & works & self.wears
            refused += is_asked & ~works
        cycles = apply(self.bank, unit, gain, self.passed, cycle)
        for address in range(len(x)):
            row[address] ^= (row[address] ^ self.before[address]) & stuck[address]
        self.counters[WRITES] += refused
        return cycles


class Rerouting(NamedTuple):
    """An input bus behind a plugboard with faults.

    Past the A-units, `bus` carries spares that are wired as a unit is after each cut, then a dark
    line. Each row of `routes` is a cycle, a unit, and the line that drives it from then on.
    """

    bus: InputBus
    routes: Array
    units: int
    bias: int
    x: Array
    now: Array

    def step(self, frame: int, cycle: int) -> int:
        step(self.bus, frame, cycle)
        lines, routes = self.bus.x, self.routes
        for unit in range(self.units):
            self.x[unit] = lines[unit]
        if self.bias:
            self.x[self.units] = self.bias
        for route in range(len(routes)):
            if routes[route, 0] <= self.now[TIME]:
                self.x[routes[route, 1]] = lines[routes[route, 2]]
        return 0


class WrongTeacher(NamedTuple):
    labels: Array
    taught: Array  # what the rule hears
    classes: int
    share: float
    window: tuple[int, int]
    now: Array

    def step(self, frame: int, cycle: int) -> int:
        label, luck = self.labels[frame], np.uint64(self.now[LUCK])
        is_wrong = _is_within(self.now[TIME], self.window) and uniform_at(luck, -2, 0) < self.share
        if is_wrong and label >= 0:
            label = (label + 1 + below(self.classes - 1, luck, -2, 1)) % self.classes
        self.taught[frame] = label
        return 0


@inlined
def _is_within(cycle: int, window: tuple[int, int]) -> bool:
    return window[0] <= cycle <= window[1]
