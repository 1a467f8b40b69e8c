"""Event counters that the parts share: one int64 array, indexed by the names below."""

import numpy as np

from hardware_models.vectors import Array

NAMES = ("writes", "weight_overflows", "accumulator_overflows", "ties", "lost_updates", "pulses")
WRITES, WEIGHT_OVERFLOWS, ACCUMULATOR_OVERFLOWS, TIES, LOST_UPDATES, PULSES = range(len(NAMES))


def new_counters() -> Array:
    # Two cache lines, so that threads with counters of their own never write to the same one.
    return np.zeros(16, np.int64)[: len(NAMES)]


def by_name(counters: Array) -> dict[str, int]:
    return dict(zip(NAMES, counters.tolist(), strict=True))
