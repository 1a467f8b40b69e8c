"""Noise and order as pure functions of (seed, stream, element, counter).

Nothing here keeps state or uses NumPy's generators, so results depend on neither the order of
calls nor a library's version. The mixer is SplitMix64's (Steele, Lea and Flood, 2014).
"""

import hashlib
from statistics import NormalDist
from typing import Any

import numpy as np

from hardware_models.kernels import inlined, kernel
from hardware_models.vectors import Array

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def stream_key(seed: int, stream: str) -> np.uint64:
    """The key of one user of the seed, such as the wiring or the order of examples."""
    return np.uint64(int.from_bytes(hashlib.sha256(f"{seed}/{stream}".encode()).digest()[:8]))


@inlined
def mix(key: Any, index: int) -> Any:
    bits = key + np.uint64(index + 1) * _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform_at(key: Any, element: int, counter: int) -> float:
    """A number in [0, 1)."""
    return float(np.int64(mix(mix(key, element), counter) >> np.uint64(11))) * 2.0**-53


@inlined
def below(limit: int, key: Any, element: int, counter: int) -> int:
    """An integer in [0, limit)."""
    return int(uniform_at(key, element, counter) * limit)


@inlined
def normal_at(key: Any, element: int, counter: int) -> float:
    """A standard normal number, by Box and Muller's method."""
    radius = np.sqrt(-2 * np.log(1 - uniform_at(key, element, 2 * counter)))
    return float(radius * np.cos(2 * np.pi * uniform_at(key, element, 2 * counter + 1)))


# The middles of 4,096 slices of equal chance; they reach 3.67 standard deviations.
QUANTILES = np.array([NormalDist().inv_cdf((each + 0.5) / 4096) for each in range(4096)])


@inlined
def quick_normal(key: Any, counter: int) -> float:
    """A standard normal number, from a table."""
    return float(QUANTILES[mix(key, counter) >> np.uint64(52)])


@kernel
def _fill_normal(key: Any, out: Array) -> None:
    for element in range(out.shape[0]):
        for counter in range(out.shape[1]):
            out[element, counter] = normal_at(key, element, counter)


def normal(key: np.uint64, elements: int, counters: int) -> Array:
    out = np.empty((elements, counters))
    _fill_normal(key, out)
    return out


@kernel
def _fill_uniform(key: Any, first: int, first_counter: int, out: Array) -> None:
    for element in range(out.shape[0]):
        for counter in range(out.shape[1]):
            out[element, counter] = uniform_at(key, first + element, first_counter + counter)


def uniform(
    key: np.uint64, elements: int, counters: int, first: int = 0, first_counter: int = 0
) -> Array:
    """Numbers in [0, 1), a row for each element from `first` on."""
    out = np.empty((elements, counters))
    _fill_uniform(key, first, first_counter, out)
    return out


@kernel
def _fill_permutations(key: Any, first: int, out: Array) -> None:
    for element in range(out.shape[0]):
        row = out[element]
        for place in range(len(row)):  # Fisher and Yates's shuffle, inside out
            other = below(place + 1, key, first + element, place)
            row[place] = row[other]
            row[other] = place


def permutations(key: np.uint64, elements: int, length: int, first: int = 0) -> Array:
    """A shuffle of range(length) for each element from `first` on."""
    out = np.empty((elements, length), np.int32)
    _fill_permutations(key, first, out)
    return out
