"""The numbers behind a network's portrait, for both the figure and the front panel."""

from typing import NamedTuple

import numpy as np

from emulator.machine.network import Network
from emulator.machine.plans import Plan
from hardware_models import noise
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_SPOILT_SHARE = 0.15
SPOILT_CAPTION = f"{_SPOILT_SHARE:.0%} flipped"


def taught_values(network: Network, plan: Plan, lines: Signals) -> Array:
    """The targets of a layer's first unit, in the data's own units."""
    scales, target = network.scales, plan.first_target
    taught = lines.rows[:, len(scales.gains) + target] / 2**network.program.signals.fraction_bits
    values: Array = taught * scales.spreads[target] + scales.centres[target]
    return values


def spoilt(lines: Signals) -> Signals:
    """Patterns for a memory to restore."""
    levels = lines.levels().astype(np.int32)
    flips = noise.uniform(noise.stream_key(0, "portrait"), *levels.shape) < _SPOILT_SHARE
    flipped = np.where(flips, levels.min() + levels.max() - levels, levels)
    return Signals.holding(flipped, flipped.shape[1])


def units_in_use(plan: Plan, weights: Array) -> Array:
    """Of a layer's real weights, a row for each such unit and a column for each source unit."""
    return (weights[weights[:, -1] != 0] if plan.recruits else weights)[:, : plan.source_units]


class PrincipalPlane(NamedTuple):
    mean: Array
    axes: Array

    @classmethod
    def of(cls, inputs: Array) -> "PrincipalPlane":
        mean = inputs.mean(0)
        padded = np.vstack([inputs - mean, np.zeros((2, len(mean)))])  # so that there are two axes
        return cls(mean, np.linalg.svd(padded, full_matrices=False)[2][:2].T)

    def places_of(self, rows: Array) -> Array:
        places: Array = (rows - self.mean) @ self.axes
        return places
