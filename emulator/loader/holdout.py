"""Keeping a seeded share of each class for testing."""

import numpy as np

from emulator.errors import InputError
from emulator.machine.classes import distinct
from hardware_models import noise
from hardware_models.vectors import Array


def split(
    labels: Array, groups: Array | None, share: float, seed: int, overlap: int | None = None
) -> tuple[Array, Array]:
    """Which frames to train on, and which to test on. A group's frames stay together.

    `overlap` is given for frames in time order: how many later ones share samples with each. A
    class that has a single series is then split by time, and the frames across the cut go unused.
    """
    members_of = np.arange(len(labels)) if groups is None else distinct(groups)[1]
    sizes = np.bincount(members_of)
    stratum = np.zeros(len(sizes), np.int32)
    stratum[members_of] = labels
    if (stratum[members_of] != labels).any():  # groups of mixed classes can't be stratified
        stratum[:] = 0
    shuffled = noise.permutations(noise.stream_key(seed, "holdout"), 1, len(sizes))[0]
    in_strata = shuffled[np.argsort(stratum[shuffled], kind="stable")]
    is_held, is_alone = np.zeros(len(sizes), bool), np.zeros(len(sizes), bool)
    for members in np.split(in_strata, np.flatnonzero(np.diff(stratum[in_strata])) + 1):
        middles = np.cumsum(sizes[members]) - sizes[members] / 2
        is_held[members[:-1]] = middles[:-1] <= share * sizes[members].sum()  # one always trains
        is_alone[members] = len(members) == 1
    tested, alone = is_held[members_of], is_alone[members_of]
    trained = ~tested
    for label in np.unique(labels[alone]) if overlap is not None else ():
        series = np.flatnonzero(alone & (labels == label))
        cut = max(1, len(series) - int(share * len(series) + 0.5))
        trained[series[cut:]], tested[series[cut + (overlap or 0) :]] = False, True
    if not tested.any():
        unit = "examples" if groups is None else "groups"
        raise InputError(
            f"training.holdout = {share} leaves nothing to test on: each class has too few {unit}"
        )
    return trained, tested
