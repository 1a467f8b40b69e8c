"""Device bank: a weight is the position of one device, or half the difference of a pair's.

Ports    as the digital bank. `registers` hold what a perfect converter would read
Timing   k cycles to address the rows, then as long as the most pulses to any one device take
Rule     a change of 1 is `pulses` pulses; the second of a pair gets them in the other direction
         a read adds noise, and then passes a converter whose codes span the end stops
         ageing is worked out each `tick` cycles, from each device's last pulse
Limits   a device stays within its end stops, and meeting one is counted as an overflow
"""

from typing import Any, NamedTuple, Self

import numpy as np

from hardware_models.counters import PULSES, WEIGHT_OVERFLOWS, WRITES
from hardware_models.devices.laws import Law, aged, moved
from hardware_models.kernels import inlined
from hardware_models.moments import LUCK, TIME
from hardware_models.noise import QUANTILES, mix, permutations
from hardware_models.vectors import WIDTH, Array, count_ones, load, vector_of
from hardware_models.words import Word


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
    pulses: int
    most_pulses: int
    cycles_each: float
    tick: int  # 0 where nothing ages
    period: float  # of the clock


class Converter(NamedTuple):
    """code = ((raw >> coarse) * gain + half) >> shift, within ±top, stands for code * size."""

    noise: Array  # a ring, from which each read takes a run; empty for none
    coarse: int
    gain: int
    shift: int
    top: int
    size: int
    word: Word
    narrow: Any  # a zero of the type of a reading

    @classmethod
    def of(cls, word: Word, reach: float, bits: int | None, deviation: float, key: Any) -> Self:
        ring = QUANTILES[permutations(key, 1, len(QUANTILES))[0]] * deviation
        noise = np.rint(np.append(ring, ring[:WIDTH])).astype(np.int32)[: None if deviation else 0]
        narrow = np.int16(0) if word.bits <= 16 else np.int32(0)
        top = 1 << (bits or word.bits) - 1
        size, shift = round(reach / top), 29 - (bits or word.bits)
        if not bits or size <= 1:
            return cls(noise, 0, 0, 0, 0, 0, word, narrow)
        coarse = max(0, word.bits - 16)
        return cls(
            noise, coarse, round(2 ** (shift + coarse) / size), shift, top, size, word, narrow
        )


class DeviceBank(NamedTuple):
    registers: Array
    connected: Array  # -1 for a register that exists, else 0
    cells: Cells
    law: Law
    travel: Travel
    converter: Converter
    cycles: int
    key: Any
    now: Array
    counters: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        place, (noise, coarse, gain, shift, top, size, word, narrow) = (
            unit * self.registers.shape[1] + start,
            self.converter,
        )
        raw = load(self.registers, place)
        if len(noise):
            run = mix(np.uint64(self.now[LUCK]), place) >> np.uint64(52)
            raw = raw + (load(noise, run) & load(self.connected, place))
        half = 1 << word.bits - 1
        raw = min(max(raw, -half), half - 1)
        if size:
            code = ((raw >> coarse) * gain + (1 << shift - 1)) >> shift
            raw = max(min(max(code, -top), top - 1) * size, -half)
        return vector_of(raw, narrow)

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        travel, luck, row = self.travel, mix(self.key, cycle), unit * self.registers.shape[1]
        writes = overflows = longest = total = 0
        for start in range(0, len(x), WIDTH):
            lit = load(x, start) != 0
            while lit:
                address = start + count_ones(~lit & (lit - np.uint64(1)))
                lit &= lit - np.uint64(1)
                asked = min(max(gain * x[address], -travel.most_pulses), travel.most_pulses)
                pulses = min(max(asked * travel.pulses, -travel.most_pulses), travel.most_pulses)
                position, is_stopped = _pulsed(self, row + address, pulses, luck)
                if _has_pairs(self):
                    other, stops = _pulsed(self, self.registers.size + row + address, -pulses, luck)
                    position, is_stopped = (position - other) / 2, is_stopped | stops
                self.registers[unit, address] = _reading(self, position)
                writes, overflows = writes + 1, overflows + is_stopped
                longest, total = max(longest, abs(pulses)), total + abs(pulses)
        self.counters[WRITES] += writes
        self.counters[WEIGHT_OVERFLOWS] += overflows
        self.counters[PULSES] += total * (1 + _has_pairs(self))
        return self.cycles + pulsing_cycles(longest, travel.cycles_each)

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
def _pulsed(bank: DeviceBank, cell: int, pulses: int, luck: Any) -> tuple[float, bool]:
    positions, memories, stamps, read_at = bank.cells
    free, memories[cell] = moved(
        bank.law, _position(bank, cell), memories[cell], pulses, cell, mix(luck, cell)
    )
    positions[cell] = held = min(max(free, bank.travel.low), bank.travel.high)
    if bank.travel.tick:
        stamps[cell] = read_at[0]
    return held, held != free


@inlined
def _reading(bank: DeviceBank, position: float) -> int:
    half = 1 << bank.converter.word.bits - 1
    return min(max(int(np.rint(position * bank.travel.raw_each)), -half), half - 1)
