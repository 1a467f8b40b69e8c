"""Device bank: a weight is the position of one device, or half the difference of a pair's.

Ports    as the digital bank. `registers` hold what a perfect converter would read
Timing   k cycles to address the rows, then as long as the most pulses to any one device take
Rule     a change of 1 is `pulses` pulses; the second of a pair gets them in the other direction
         ageing is worked out each `tick` cycles, from each device's last pulse
Limits   a device stays within its end stops, and meeting one is counted as an overflow
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.counters import PULSES, WEIGHT_OVERFLOWS, WRITES
from hardware_models.devices.laws import Law, aged, moved
from hardware_models.kernels import inlined
from hardware_models.moments import TIME
from hardware_models.noise import mix, ring_start
from hardware_models.vectors import (
    Array,
    load,
)

CHUNK = 1024  # of a row, which the host pulses side by side


class Cells(NamedTuple):
    """Flat, with a place for each register and then, for pairs, as many again."""

    positions: Array  # as the last pulse left them
    memories: Array
    stamps: Array  # the tick of that pulse, in cycles
    read_at: Array  # the tick for which the registers hold


class Travel(NamedTuple):
    low: float
    high: float
    raw_each: float  # what a pulse is worth in a register
    highest: int  # that a register holds
    pulses: int
    most_pulses: int
    cycles_each: float
    tick: int  # 0 where nothing ages
    period: float  # of the clock


class DeviceBank(NamedTuple):
    registers: Array
    connected: Array  # -1 for a register that exists, else 0
    cells: Cells
    law: Law
    travel: Travel
    is_stepwise: bool  # whether the law must be given one pulse at a time
    ring: Array
    scratch: Array  # for a chunk: its pulses, and whether each met an end stop
    cycles: int
    key: Any
    now: Array
    counters: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        return load(self.registers, unit * self.registers.shape[1] + start)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        longest = 0
        for start in range(0, len(x), CHUNK):
            most = _ask(self, gain, x[start : start + CHUNK])
            if most:
                _pulse_chunk(self, unit, start, min(CHUNK, len(x) - start), most, cycle)
            longest = max(longest, most)
        return self.cycles + pulsing_cycles(longest, self.travel.cycles_each)

    def step(self, frame: int, cycle: int) -> int:
        """Let the devices age up to the moment."""
        tick = self.travel.tick
        if not tick or self.now[TIME] // tick * tick == self.cells.read_at[0]:
            return 0
        self.cells.read_at[0], width = self.now[TIME] // tick * tick, self.registers.shape[1]
        for unit in range(len(self.registers)):
            for address in range(width):
                if self.connected[unit, address]:
                    position = _position(self, unit * width + address)
                    if _has_pairs(self):
                        other = _position(self, self.registers.size + unit * width + address)
                        position = (position - other) / 2
                    self.registers[unit, address] = _reading(self, position)
        return 0


@inlined
def pulsing_cycles(pulses: int, cycles_each: float) -> int:
    return int(np.ceil(pulses * cycles_each * (1 - 2.0**-50)))  # a whole number stays whole


@inlined
def _has_pairs(bank: DeviceBank) -> bool:
    return len(bank.cells.positions) > bank.registers.size


@inlined
def _position(bank: DeviceBank, cell: int) -> float:
    positions, _, stamps, read_at = bank.cells
    if bank.travel.tick and read_at[0] > stamps[cell]:
        return aged(
            bank.law, positions[cell], (read_at[0] - stamps[cell]) * bank.travel.period, cell
        )
    return float(positions[cell])


@inlined
def _ask(bank: DeviceBank, gain: int, x: Array) -> int:
    """Note each device's pulses; give the most."""
    asked, stopped, limit = bank.scratch[0], bank.scratch[1], float(bank.travel.most_pulses)
    each, writes, most, total = float(gain * bank.travel.pulses), 0, 0, 0
    for place in range(len(x)):
        asked[place], stopped[place] = min(max(each * x[place], -limit), limit), 0
        count: Any = abs(np.int32(asked[place]))
        writes, most, total = writes + (count != 0), max(most, count), total + count
    bank.counters[WRITES] += writes
    bank.counters[PULSES] += total * (1 + _has_pairs(bank))
    return most


@inlined
def _pulse_chunk(
    bank: DeviceBank, unit: int, start: int, count: int, most: int, cycle: int
) -> None:
    positions, _, stamps, read_at = bank.cells
    asked, stopped = bank.scratch[0], bank.scratch[1]
    first = unit * bank.registers.shape[1] + start
    for side in range(1 + _has_pairs(bank)):
        own = first + side * bank.registers.size
        for place in range(count if read_at[0] else 0):
            if asked[place]:
                positions[own + place], stamps[own + place] = (
                    _position(bank, own + place),
                    read_at[0],
                )
        luck = mix(mix(bank.key, cycle), own)
        for turn in range(most if bank.is_stepwise else 1):
            _pulse(bank, own, count, 1 - 2 * side, turn, bank.ring[ring_start(luck, turn) :])
    row, ones = bank.registers[unit][start:], positions[first:]
    others, share, overflows = positions[first + side * bank.registers.size :], side / 2, 0
    for place in range(count):
        reading = _reading(bank, ones[place] * (1 - share) - others[place] * share)
        row[place], overflows = (
            reading if asked[place] else row[place],
            overflows + (stopped[place] != 0),
        )
    bank.counters[WEIGHT_OVERFLOWS] += overflows


@inlined
def _pulse(bank: DeviceBank, first: int, count: int, sign: int, turn: int, noise: Array) -> None:
    """With no branch, so that the host can take several devices at once."""
    positions, memories = bank.cells.positions[first:], bank.cells.memories[first:]
    asked, stopped, reach = bank.scratch[0], bank.scratch[1], 1.0 if bank.is_stepwise else np.inf
    for place in range(count):
        old, kept, is_due = positions[place], memories[place], abs(asked[place]) > turn
        pulses, cell = (
            min(max(sign * asked[place], -reach), reach),
            np.uint64(first) + np.uint64(place),
        )
        free, memory = moved(bank.law, old, kept, pulses, cell, noise[place])
        held = min(max(free, bank.travel.low), bank.travel.high)
        positions[place], memories[place] = held if is_due else old, memory if is_due else kept
        stopped[place] += is_due & (held != free)


@inlined
def _reading(bank: DeviceBank, position: float) -> Any:
    highest = float(bank.travel.highest)
    return np.int32(min(max(np.rint(position * bank.travel.raw_each), -1 - highest), highest))
