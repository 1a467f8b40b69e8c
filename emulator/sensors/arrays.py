"""Frames that are already in an array."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.sensors.source import BATCH_BYTES, Source
from hardware_models.vectors import Array


class ArraySource(Source):
    """(frames, columns) is a table; (frames, rows, columns), any channels last, is pictures."""

    def __init__(self, name: str, frames: Any, labels: Any = None) -> None:
        frames = _as_frames(name, frames)
        super().__init__(name, Layout("table" if frames.ndim == 2 else "picture", frames.shape[1:]))
        self.whole = Batch(
            frames, None if labels is None else _as_labels(name, labels, len(frames))
        )

    def batches(self) -> Iterator[Batch]:
        return self._pieces(BATCH_BYTES)

    def large_batches(self) -> Iterator[Batch]:
        return self._pieces(32 * BATCH_BYTES)

    def read_all(self) -> Batch:
        return self.whole

    def _pieces(self, size_in_bytes: int) -> Iterator[Batch]:
        size = max(1, size_in_bytes // self.whole.frames[0].nbytes)
        if size >= len(self.whole):
            return iter([self.whole])
        return (self.whole[start : start + size] for start in range(0, len(self.whole), size))


def _as_frames(name: str, given: Any) -> Array:
    if np.ma.is_masked(given):
        raise InputError(f"{name}: some cells are masked; fill them or leave their frames out")
    try:
        frames = np.asarray(given)
        if frames.dtype.kind in "OUS":
            frames = frames.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name}: expected frames of numbers, all of one shape ({error})"
        ) from None
    if frames.dtype.kind not in "biuf":
        raise InputError(f"{name}: expected real numbers, got {frames.dtype}")
    if frames.ndim and not len(frames):
        raise InputError(f"{name}: no rows of data")
    if not 2 <= frames.ndim <= 4 or not frames.size:
        raise InputError(
            f"{name}: expected a row or a picture for each frame, got an array of shape "
            f"{frames.shape}"
        )
    return frames


def _as_labels(name: str, given: Any, frames: int) -> Array:
    # A list goes in as objects, or NumPy would turn the 1 of [1, "a"] into text.
    labels = np.array(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    if labels.shape not in ((frames,), (frames, 1)):
        raise InputError(
            f"{name}: expected one label for each of {frames:,} frames, got labels of shape "
            f"{labels.shape}"
        )
    return labels.reshape(frames)
