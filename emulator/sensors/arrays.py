"""Frames that are already in an array."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.limits import MAX_TARGET
from emulator.sensors.source import BATCH_BYTES, Source, Wrapper
from hardware_models.vectors import Array

_BYTES_BESIDE = 256  # about what the stamps and labels of a frame take, however small it is


class ArraySource(Source):
    """(frames, columns) is a table; (frames, rows, columns), any channels last, is pictures."""

    def __init__(
        self,
        name: str,
        frames: Any,
        labels: Any = None,
        *,
        times: Any = None,
        white: int | None = None,
        targets: Any = None,
    ) -> None:
        frames = _as_frames(name, frames)
        super().__init__(
            name, Layout("table" if frames.ndim == 2 else "picture", frames.shape[1:], white=white)
        )
        self.whole = Batch(
            frames,
            None if labels is None else _one_each(name, "label", labels, len(frames)),
            targets=None if targets is None else as_targets(name, targets, len(frames)),
            times=None
            if times is None
            else _as_nanoseconds(name, _one_each(name, "time", times, len(frames))),
        )

    def _batches(self) -> Iterator[Batch]:
        return self._pieces(4 * BATCH_BYTES)

    def _large_batches(self) -> Iterator[Batch]:
        return self._pieces(32 * BATCH_BYTES)

    def _pieces(self, size_in_bytes: int) -> Iterator[Batch]:
        size = max(1, size_in_bytes // max(_BYTES_BESIDE, self.whole.frames[0].nbytes))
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


def as_targets(name: str, given: Any, frames: int) -> Array:
    """A row for each frame, with NaN for None."""
    try:
        targets = np.array(given, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name}: the values to learn must be numbers ({error})") from None
    if targets.shape[:1] != (frames,) or targets.ndim > 2 or (np.abs(targets) > MAX_TARGET).any():
        raise InputError(
            f"{name}: expected a finite value, or a row of them, for each of {frames:,} frames"
        )
    return targets.reshape(frames, -1)


class LabelsAsTargets(Wrapper):
    def _batches(self) -> Iterator[Batch]:
        for batch in self._inner_batches():
            if batch.labels is not None and batch.targets is None:
                targets = as_targets(self.name, batch.labels, len(batch))
                batch = replace(batch, labels=None, targets=targets)
            yield batch


def _one_each(name: str, noun: str, given: Any, frames: int) -> Array:
    # A list goes in as objects, or NumPy would turn the 1 of [1, "a"] into text.
    labels = np.array(given, object) if isinstance(given, list | tuple) else np.asarray(given)
    if labels.shape not in ((frames,), (frames, 1)):
        raise InputError(
            f"{name}: expected one {noun} for each of {frames:,} frames, got {noun}s of shape "
            f"{labels.shape}"
        )
    return labels.reshape(frames)


def _as_nanoseconds(name: str, times: Array) -> Array:
    """From seconds, or from NumPy's dates and durations."""
    if times.dtype.kind in "mM" and not np.isnat(times).any():
        return times.astype(f"{times.dtype.kind}8[ns]").view(np.int64)
    try:
        seconds = times.astype(np.float64)
    except (TypeError, ValueError):
        seconds = np.array([np.nan])
    if times.dtype.kind in "mM" or not (np.abs(seconds) < 4.6e9).all():
        raise InputError(f"{name}: each time must be a finite number of seconds, under 4.6e9")
    whole = np.floor(seconds)
    nanoseconds: Array = whole.astype(np.int64) * 10**9 + np.rint((seconds - whole) * 1e9).astype(
        np.int64
    )
    return nanoseconds
