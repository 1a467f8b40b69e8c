"""When frames arrive: on a schedule, or at their own timestamps."""

import math
from fractions import Fraction

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch
from emulator.program.quantities import hertz
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.vectors import Array

_PARTS = 2**20  # of a period: irregular times are whole numbers of these, so that sums are exact
LAST_CYCLE = 2**62


class Schedule:
    """The times of `sensor.rate` and `sensor.arrivals`, in ticks, a batch after another."""

    def __init__(self, program: Program) -> None:
        self.keys = keys = program.sensor
        self.tick = 1 / hertz(keys.rate) / (1 if keys.arrivals == "periodic" else _PARTS)
        self._key = noise.stream_key(program.seed, "arrivals")
        self._frames = self._latest = 0

    def take(self, count: int) -> Array:
        keys, first = self.keys, self._frames
        self._frames += count
        numbers = np.arange(first, first + count)
        if keys.arrivals == "periodic":
            return numbers
        if keys.arrivals == "bursty":
            within = numbers % keys.burst
            return (numbers - within) * _PARTS + within * round(keys.duty * _PARTS)
        if keys.arrivals == "jittered":
            draws = noise.uniform(self._key, count, 1, first)[:, 0]
            return numbers * _PARTS + (draws * keys.jitter * _PARTS).astype(np.int64)
        gaps = noise.uniform(self._key, 1, count, first_counter=first)[0]
        np.log(np.subtract(1, gaps, out=gaps), out=gaps)
        numbers[:] = np.multiply(gaps, -_PARTS, out=gaps)
        numbers[0] += self._latest
        self._latest = int(np.cumsum(numbers, out=numbers)[-1])
        return numbers


class Arrivals:
    """The cycle in which each frame arrives: ceil(seconds × frequency), exactly."""

    def __init__(self, program: Program) -> None:
        self._schedule, self._frequency = Schedule(program), hertz(program.clock.frequency)
        self._first: Fraction | None = None
        self._latest = Fraction(0)
        self._frames = 0
        self.stamped = False  # whether the source's own timestamps are in use

    def of(self, batch: Batch) -> Array:
        stamped = batch.times is not None and self._schedule.keys.timestamps
        if self._frames and stamped != self.stamped:
            raise InputError(
                "some frames have timestamps and some have none: set sensor.timestamps = false"
            )
        self.stamped, first_frame, self._frames = stamped, self._frames, self._frames + len(batch)
        if batch.times is None or not stamped:
            return self._cycles(self._schedule.take(len(batch)), self._schedule.tick, Fraction(0))
        self._first = batch.second(0) if self._first is None else self._first
        is_early = np.append(
            batch.second(0) - self._first < self._latest, batch.times[1:] < batch.times[:-1]
        )
        if is_early.any():
            place = int(is_early.argmax())
            where = (
                f"frame {first_frame + place}" if batch.rows is None else f"row {batch.rows[place]}"
            )
            raise InputError(
                f"time goes backward at {where}: sort the data, or set sensor.timestamps = false"
            )
        self._latest = batch.second(-1) - self._first
        return self._cycles(batch.times, batch.tick, batch.origin - self._first)

    def _cycles(self, ticks: Array, tick: Fraction, origin: Fraction) -> Array:
        first, reach = int(ticks[0]), int(ticks[-1]) - int(ticks[0])
        step, start = tick * self._frequency, (origin + first * tick) * self._frequency
        if start + reach * step >= LAST_CYCLE:
            raise InputError("the stream lasts past the limit of 2^62 cycles")
        # start + n * step = whole + (rest + n * numerator) / denominator, all in integers
        denominator = math.lcm(step.denominator, start.denominator)
        numerator, whole = int(step * denominator), math.floor(start)
        rest = int((start - whole) * denominator) + denominator - 1
        fits = max(reach, 1) * numerator + rest + denominator < 2**63
        scaled = (ticks if fits else ticks.astype(object)) - first
        scaled *= numerator
        if denominator > 1:
            scaled += rest
            scaled //= denominator
        cycles: Array = scaled.astype(np.int64, copy=False) + whole
        return cycles
