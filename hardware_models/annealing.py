"""Annealing: a layer's learning rate, read from a table by the count of frames so far.

Rule     the table's 256 entries share the frames from `first` for `span`; the last then stays
         until `end`. Outside that window the rate is 0
"""

from typing import NamedTuple

import numpy as np

from hardware_models.kernels import inlined
from hardware_models.vectors import Array

STEPS = 256


def falling(given: float | list[float]) -> Array:
    """A value for each step: constant, or geometric from the first of a pair to the second."""
    first, last = given if isinstance(given, list) else (given, given)
    values: Array = first * (last / first) ** np.linspace(0, 1, STEPS)
    return values


class Annealing(NamedTuple):
    rates: Array
    first: int
    span: int
    end: int
    frame: Array


@inlined
def entry_now(annealing: Annealing) -> int:
    done = min(max(annealing.frame[0] - annealing.first, 0), annealing.span - 1)
    return int(done * STEPS // annealing.span)


@inlined
def rate_now(annealing: Annealing) -> int:
    is_on = annealing.first <= annealing.frame[0] < annealing.end
    return int(annealing.rates[entry_now(annealing)]) if is_on else 0
