"""Pulsed memristor, read against a fixed resistor or against the other of a pair.

Rule     a pulse moves G by step(G) * (1 + device_spread * a) * (1 + pulse_noise * b), where a is
         normal and drawn once for each device, and b for each pulse. step(G) is constant; or falls
         in a line to 0 at the end stop ahead (soft bounds); or is read between a table's rows
         t after its last pulse, G has drifted to G * ((t + t0) / t0) ** -nu
Omitted  read disturbance, line resistance, sneak paths, 1/f noise
Source   the constant-step, soft-bounds and phase-change models of IBM's aihwkit
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.devices.laws import Lot
from hardware_models.kernels import by_part
from hardware_models.vectors import Array

_INTERVALS = 4096  # into which a measured table is cut, so that no search is needed


class Line(NamedTuple):
    """A step of `up` + `up_slope` * position, or likewise down."""

    up: float
    up_slope: float
    down: float
    down_slope: float

    def step_at(self, position: float, is_up: bool) -> float:
        rising, falling = self.up + self.up_slope * position, self.down + self.down_slope * position
        return rising if is_up else falling


class Measured(NamedTuple):
    sizes: Array  # of a step down, then of one up, at each interval's ends
    low: float
    intervals_each: float

    def step_at(self, position: float, is_up: bool) -> float:
        along = (position - self.low) * self.intervals_each
        whole: Any = min(max(np.int64(along), 0), _INTERVALS - 1)
        place = np.uint64(whole + is_up * (_INTERVALS + 1))
        first, last = self.sizes[place], self.sizes[place + np.uint64(1)]
        return float(first + (along - whole) * (last - first))


@by_part
def step_at(response: Line | Measured, position: float, is_up: bool) -> float:
    return response.step_at(position, is_up)


class Memristor(NamedTuple):
    response: Line | Measured
    gains: Array
    pulse_noise: float
    exponents: Array
    onset: float
    open_circuit: float  # the position at which G would be 0
    adds_up: bool

    def moved(
        self, position: float, memory: float, pulses: float, cell: Any, noise: float
    ) -> tuple[float, float]:
        step = step_at(self.response, position, pulses > 0) * self.gains[cell]
        return position + pulses * step * (1 + self.pulse_noise * noise), memory

    def aged(self, position: float, seconds: float, cell: int) -> float:
        kept = (1 + seconds / self.onset) ** -self.exponents[cell]
        return float(position - (position - self.open_circuit) * (1 - kept))


def memristor(lot: Lot) -> Memristor:
    keys, (least, most) = lot.keys, lot.keys.conductance_range
    pulses_each = (lot.high - lot.low) / (most - least)  # for a unit of conductance
    is_soft = keys.response == "soft-bounds"
    response: Line | Measured = Line(1.0, -is_soft / lot.high, 1.0, -is_soft / lot.low)
    if keys.steps:
        places, *steps = np.abs(sorted(keys.steps)).T
        ends = np.linspace(least, most, _INTERVALS + 1)
        sizes = np.concatenate([np.interp(ends, places, each) for each in reversed(steps)])
        response = Measured(sizes * pulses_each, lot.low, _INTERVALS / (lot.high - lot.low))

    def spread(mean: float, share: float, use: str) -> Array:
        values: Array = np.maximum(0, mean * (1 + share * lot.normal(use)))
        return values

    return Memristor(
        response,
        spread(1, keys.device_spread, "step"),
        float(keys.pulse_noise),
        spread(keys.drift, keys.drift_spread, "drift"),
        keys.onset_seconds,
        lot.low - least * pulses_each,
        not (is_soft or keys.steps or keys.pulse_noise),
    )
