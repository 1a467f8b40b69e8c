"""From a decision layer's weights to small integers that answer as well."""

import numpy as np

from hardware_models.vectors import Array

_MOST_POLISHED, _SWEEPS = 3 * 10**7, 4  # weights times sums


def answers_of(sums: Array) -> Array:
    return sums.argmax(1) if sums.shape[1] > 1 else (sums[:, 0] <= 0).astype(int)


def small_integers(
    weights: Array, x: Array, labels: Array, largest: int, *, has_bias: bool
) -> Array:
    """None but the bias past ±`largest`. x has the bias input last; there are no thresholds."""
    if len(weights) > 1:  # only differences between the classes matter
        weights = weights - np.sort(weights, 0)[len(weights) // 2]
    plain = weights.shape[1] - has_bias
    scaled = weights * min(1, largest / max(1, np.abs(weights[:, :plain]).max(initial=0)))
    rounded = np.rint(scaled)
    if has_bias:  # it makes up for what rounding does to the mean sum
        rounded[:, -1] = np.rint(
            scaled[:, -1] + (scaled - rounded)[:, :-1] @ x[:, :-1].mean(0) / x[0, -1]
        )
    sums = x @ rounded.T.astype(
        np.float32 if np.abs(rounded).sum(1).max() * np.abs(x).max() < 2**24 else np.float64
    )
    is_small = weights.size * sums.size <= _MOST_POLISHED
    places = [
        (unit, address)
        for unit, address in np.ndindex(weights.shape)
        if is_small and address < plain
    ]
    places = [(unit, plain) for unit in range(len(weights) * has_bias)] + places
    return _polished(rounded.astype(np.int64), places, x, sums, labels, largest, plain)


def _polished(
    weights: Array,
    places: list[tuple[int, int]],
    x: Array,
    sums: Array,
    labels: Array,
    largest: int,
    plain: int,
) -> Array:
    """Steps of one are kept if fewer examples go wrong, or as few and a plain weight shrinks."""
    wrong = np.count_nonzero(answers_of(sums) != labels)
    is_exact = len(weights) == 1 or len(places) <= 64  # else shrinking would eat up the margins
    for _ in range(_SWEEPS):
        before = weights.copy()
        for unit, address in places:
            for step in (1, -1):
                new = weights[unit, address] + step
                shrinks = is_exact and address < plain and abs(new) < abs(weights[unit, address])
                if (abs(new) > largest and address < plain) or not (wrong or shrinks):
                    continue
                sums[:, unit] += step * x[:, address]
                found = np.count_nonzero(answers_of(sums) != labels)
                if found < wrong + shrinks:
                    weights[unit, address], wrong = new, found
                    break
                sums[:, unit] -= step * x[:, address]
        if np.array_equal(before, weights):
            break
    return weights
