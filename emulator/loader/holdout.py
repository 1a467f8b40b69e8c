"""Keeping a seeded share of each class for testing."""

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch
from emulator.machine.classes import distinct
from hardware_models import noise
from hardware_models.vectors import Array


def split(batch: Batch, labels: Array, share: float, seed: int) -> tuple[Array, Array]:
    """The frame numbers to train on and to test on. A group counts as its commonest class."""
    groups = np.arange(len(batch)) if batch.groups is None else distinct(batch.groups)[1]
    sizes = np.bincount(groups)
    class_of = labels if batch.groups is None else _commonest(groups, labels)
    shuffled = noise.permutations(noise.stream_key(seed, "holdout"), 1, len(sizes))[0]
    by_class = shuffled[np.argsort(class_of[shuffled], kind="stable")]
    is_held = np.zeros(len(sizes), bool)
    for members in np.split(by_class, np.flatnonzero(np.diff(class_of[by_class])) + 1):
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        is_held[members[:-1]] = middles[:-1] <= share * sizes[members].sum()  # one always trains
    if not is_held.any():
        unit = "examples" if batch.groups is None else "groups"
        raise InputError(
            f"training.holdout = {share} leaves nothing to test on: each class has too few {unit}"
        )
    return np.flatnonzero(~is_held[groups]), np.flatnonzero(is_held[groups])


def _commonest(groups: Array, labels: Array) -> Array:
    pairs, counts = np.unique(np.stack([groups, labels], 1), axis=0, return_counts=True)
    class_of = np.empty(groups.max() + 1, np.int32)
    for group, label in pairs[np.argsort(counts, kind="stable")]:
        class_of[group] = label
    return class_of
