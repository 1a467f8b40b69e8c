"""A program's [device], made ready for one machine's registers."""

import functools
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.program.kinds import DEVICES
from emulator.program.quantities import hertz
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.device_bank import Cells, Converter, DeviceBank, Travel, pulsing_cycles
from hardware_models.devices.laws import Lot
from hardware_models.vectors import Array
from hardware_models.words import Word


def travel_of(program: Program) -> Travel:
    keys, bits = program.device, program.decision.weight_bits
    assert keys
    levels, clock = keys.levels_on(bits), float(hertz(program.clock.frequency))
    low = (
        -(levels // keys.pulses + 1) // 2 * keys.pulses
        if keys.levels is None and not keys.steps
        else -levels / 2
    )
    most = 2 * levels + int(keys.backlash) + 1
    if most * keys.pulse_seconds * clock >= 2**44:
        raise InputError("this device's pulses take too many cycles: lower clock.frequency")
    return Travel(
        float(low),
        float(low + levels),
        2 ** keys.fraction_bits_on(bits) / keys.pulses,
        keys.pulses,
        most,
        keys.pulse_seconds * clock,
        keys.tick_cycles(clock),
        1 / clock,
    )


def pulsing(program: Program, change: int) -> int:
    """The cycles that a change takes, past those that address its row."""
    if not program.device:
        return 0
    travel = travel_of(program)
    return pulsing_cycles(min(change * travel.pulses, travel.most_pulses), travel.cycles_each)


@functools.lru_cache(4)
def _normal(seed: int, use: str, shape: tuple[int, int, int]) -> Array:
    """A device's own number doesn't depend on how many others there are."""
    sides, units, width = shape
    keys = (noise.stream_key(seed, f"device {use} {side}") for side in range(sides))
    return np.concatenate([noise.normal(key, units, width).ravel() for key in keys])


class Devices:
    def __init__(self, program: Program, word: Word, shape: tuple[int, int]) -> None:
        assert program.device
        self.keys, self.travel = keys, travel = program.device, travel_of(program)
        self.count, kind = (1 + keys.differential) * shape[0] * shape[1], DEVICES[keys.kind]
        self._normal = normal = functools.partial(
            _normal, program.seed, shape=(1 + keys.differential, *shape)
        )
        self.law = kind.make(
            Lot(keys, {**kind.options, **keys.options}, travel.low, travel.high, normal)
        )
        self.key = noise.stream_key(program.seed, "pulses")
        self.lowest = max(word.lowest, round(travel.low * travel.raw_each))
        self.highest = min(word.highest, round(travel.high * travel.raw_each))
        span = (travel.high - travel.low) * travel.raw_each
        ring = noise.stream_key(program.seed, "read noise ring")
        self.converter = Converter.of(
            word, span / 2, keys.converter_bits, keys.read_noise * span, ring
        )

    @property
    def state(self) -> dict[str, tuple[Any, int]]:
        """The type and length of each of `Cells`."""
        stamps = self.count if self.travel.tick else 0
        kinds = (
            (np.float64, self.count),
            (np.float64, self.count),
            (np.int64, stamps),
            (np.int64, 1),
        )
        return dict(zip(Cells._fields, kinds, strict=True))

    def place(self, cells: Cells, where: Array, raw: Array) -> None:
        """Set devices, by their flat places in the registers, to read as `raw`."""
        travel, position, middle = self.travel, raw / self.travel.raw_each, 0.0
        if self.keys.start is not None:
            least, most = self.keys.conductance_range
            middle = travel.low + (self.keys.start - least) / (most - least) * (
                travel.high - travel.low
            )
        reach = np.abs(position)
        centre = (
            np.clip(middle, travel.low + reach, travel.high - reach)
            if self.keys.differential
            else 0
        )
        for side, sign in enumerate((1, -1)[: 1 + self.keys.differential]):
            own = where + side * self.count // 2
            cells.positions[own], cells.memories[own] = centre + sign * position, 0
            if travel.tick:
                cells.stamps[own] = cells.read_at[0]

    def scatter(self, cells: Cells, registers: Array, connected: Array) -> None:
        """New devices differ from what they were set to."""
        travel, sides = self.travel, 1 + self.keys.differential
        offsets = self.keys.start_spread * (travel.high - travel.low) * self._normal("start")
        cells.positions[:] = (cells.positions + offsets).clip(travel.low, travel.high)
        positions = np.dot((1, -1)[:sides], cells.positions.reshape(sides, -1)) / sides
        raw = np.rint(positions * travel.raw_each).clip(self.lowest, self.highest)
        registers[:] = raw.reshape(registers.shape) * -connected

    def bank(
        self,
        registers: Array,
        connected: Array,
        cells: Cells,
        cycles: int,
        now: Array,
        counters: Array,
    ) -> DeviceBank:
        return DeviceBank(
            registers,
            connected,
            cells,
            self.law,
            self.travel,
            self.converter,
            cycles,
            self.key,
            now,
            counters,
        )
