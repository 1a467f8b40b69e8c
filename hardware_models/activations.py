"""Activations: from a unit's sum to its output, and the slope there.

Kinds    identity    the sum, rounded to the signals' format
         threshold   `high` if the sum is above the threshold, else `low`; with feedback, a tie
                     keeps the output as it is
         table       4,096 entries, 256 to a unit of its argument: logistic, bipolar or Gaussian
         winner      `high` for the winner of the contest, else 0
Timing   1 cycle, all units side by side
Limits   an identity past the signals' range saturates, and is counted with the accumulators'
         overflows. A unit that is not in use gives 0
Omitted  interpolation between entries
"""

from typing import NamedTuple

import numpy as np

from hardware_models.combiners import IN_USE, WINNER
from hardware_models.counters import ACCUMULATOR_OVERFLOWS
from hardware_models.kernels import inlined
from hardware_models.vectors import Array

ACTIVATE_CYCLES = 1
IDENTITY, THRESHOLD, TABLE, ONE_WINNER = range(4)
ERROR_BITS = 20  # the fraction bits of slopes and errors
ENTRIES, ENTRIES_A_UNIT, INDEX_BITS = 4096, 256, 24


def table_of(curve: str, steepness: float, fraction_bits: int) -> tuple[Array, int]:
    """Outputs and slopes for t = steepness * sum, and the entry for t = 0."""
    origin = 0 if curve == "decay" else ENTRIES // 2
    t = (np.arange(ENTRIES) - origin) / ENTRIES_A_UNIT
    logistic, bell = 1 / (1 + np.exp(-t)), np.exp(-t * t / 2)
    values, slopes = {
        "logistic": (logistic, logistic * (1 - logistic)),
        "bipolar": (2 * logistic - 1, 2 * logistic * (1 - logistic)),
        "gaussian": (bell, -t * bell),
        "decay": (np.exp(-t), -np.exp(-t)),  # a Gaussian, of a distance that is already squared
    }[curve]
    scaled = [values * 2**fraction_bits, slopes * steepness * 2**ERROR_BITS]
    return np.rint(scaled).astype(np.int64), origin


class Activation(NamedTuple):
    """(sum + half) >> shift is in the signals' format. `slopes` stay as given but for a table."""

    kind: int
    sums: Array
    y: Array
    slopes: Array
    status: Array
    shift: int
    half: int
    low: int
    high: int  # for a table, the magnitude of a sum past which the entry no longer changes
    threshold: int
    keeps_ties: bool
    table: Array
    origin: int
    scale: int
    counters: Array

    def step(self, frame: int, cycle: int) -> int:
        if self.kind == ONE_WINNER:
            winner = self.status[WINNER]
            for unit in range(len(self.sums)):
                self.y[unit] = self.high if unit == winner else 0
            return ACTIVATE_CYCLES
        for unit in range(len(self.sums)):
            activate(self, unit)
        for unit in range(self.status[IN_USE], len(self.sums)):
            self.y[unit] = 0
        return ACTIVATE_CYCLES


@inlined
def activate(part: Activation, unit: int) -> None:
    total = part.sums[unit]
    if part.kind == THRESHOLD:
        if total != part.threshold or not part.keeps_ties:
            part.y[unit] = part.high if total > part.threshold else part.low
    else:
        exact = (total + part.half) >> part.shift
        held = min(max(exact, -part.high), part.high)
        if part.kind == IDENTITY:
            part.y[unit] = held
            part.counters[ACCUMULATOR_OVERFLOWS] += held != exact
        else:
            entry = part.origin + ((held * part.scale + (1 << INDEX_BITS - 1)) >> INDEX_BITS)
            entry = min(max(entry, 0), ENTRIES - 1)
            part.y[unit], part.slopes[unit] = part.table[0, entry], part.table[1, entry]
