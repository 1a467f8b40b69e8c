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
from hardware_models.kernels import inlined
from hardware_models.noise import quick_normal
from hardware_models.vectors import Array

PLACE, UP, DOWN = range(3)


@inlined
def _step_at(table: Array, column: int, position: float) -> float:
    below, above = 0, len(table) - 1
    while above - below > 1:
        middle = (below + above) >> 1
        below, above = (middle, above) if table[middle, PLACE] <= position else (below, middle)
    first, last = table[below, PLACE], table[above, PLACE]
    share = min(max((position - first) / (last - first), 0), 1)
    return float(table[below, column] + share * (table[above, column] - table[below, column]))


class Memristor(NamedTuple):
    table: Array  # with no rows for constant steps
    gains: Array
    pulse_noise: float
    exponents: Array
    onset: float
    open_circuit: float  # the position at which G would be 0

    def moved(
        self, position: float, memory: float, pulses: int, cell: int, luck: Any
    ) -> tuple[float, float]:
        gain = self.gains[cell]
        if not (len(self.table) or self.pulse_noise):
            return position + gain * pulses, memory
        for pulse in range(abs(pulses)):
            step = 1.0 if pulses > 0 else -1.0
            if len(self.table):
                step = _step_at(self.table, UP if pulses > 0 else DOWN, position)
            position += step * gain * (1 + self.pulse_noise * quick_normal(luck, pulse))
        return position, memory

    def aged(self, position: float, seconds: float, cell: int) -> float:
        kept = (1 + seconds / self.onset) ** -self.exponents[cell]
        return float(position - (position - self.open_circuit) * (1 - kept))


def memristor(lot: Lot) -> Memristor:
    keys, (least, most) = lot.keys, lot.keys.conductance_range
    pulses_each = (lot.high - lot.low) / (most - least)  # for a unit of conductance
    table = np.zeros((0, 3))
    if keys.steps:
        table = (np.array(sorted(keys.steps), float) - [least, 0, 0]) * pulses_each + [
            lot.low,
            0,
            0,
        ]
        table[:, DOWN] = -np.abs(table[:, DOWN])
    elif keys.response == "soft-bounds":
        span = lot.high - lot.low
        table = np.array([[lot.low, span / lot.high, 0], [lot.high, 0, span / lot.low]])

    def spread(mean: float, share: float, use: str) -> Array:
        values: Array = np.maximum(0, mean * (1 + share * lot.normal(use)))
        return values

    return Memristor(
        table,
        spread(1, keys.device_spread, "step"),
        float(keys.pulse_noise),
        spread(keys.drift, keys.drift_spread, "drift"),
        keys.onset_seconds,
        lot.low - least * pulses_each,
    )
