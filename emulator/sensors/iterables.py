"""Frames from any Python iterable."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch
from emulator.sensors.arrays import ArraySource
from emulator.sensors.source import BATCH_BYTES, Source

_MOST_AT_ONCE = 4096
READERS: dict[str, Callable[[Path], Iterable[Any]]] = {}  # of users' own files, by their endings


def split_item(item: Any) -> tuple[Any, Any, Any]:
    """An item is a frame, (frame, label) or (frame, label, seconds)."""
    if (
        isinstance(item, tuple)
        and len(item) in (2, 3)
        and hasattr(item[0], "__len__")
        and not isinstance(item[1], list | tuple)
        and getattr(item[1], "ndim", 0) == 0
    ):
        return item[0], item[1], item[2] if len(item) == 3 else None
    return item, None, None


class IterableSource(Source):
    """With `one_by_one`, no item is asked for until the one before it has been dealt with."""

    once = True
    no_labels = "the frames have no labels: give pairs (frame, label)"

    def __init__(self, first: Any, rest: Iterable[Any], *, one_by_one: bool) -> None:
        self.name = "frames"
        self._first = self._gathered([first])
        super().__init__(self.name, self._first.layout)
        self._rest = iter(rest)
        fitting = max(1, BATCH_BYTES // self._first.whole.frames.nbytes)
        self._size = 1 if one_by_one else min(_MOST_AT_ONCE, fitting)

    def _batches(self) -> Iterator[Batch]:
        yield self._first.whole
        for item in self._rest:
            more = self._gathered(
                itertools.chain([item], itertools.islice(self._rest, self._size - 1))
            )
            if (more.whole.times is None) != (self._first.whole.times is None):
                raise InputError("frames: some have a time and some have none")
            yield more.whole

    def _gathered(self, items: Iterable[Any]) -> ArraySource:
        frames, labels, times = [], [], []
        for frame, label, time in map(split_item, items):
            try:
                frames.append(np.array(frame, ndmin=1))  # a copy, as drivers reuse their buffers
            except ValueError as error:
                raise InputError(
                    f"frames: expected frames of numbers, all of one shape ({error})"
                ) from None
            labels.append(label)
            times.append(time)
        has_labels, has_times = (
            any(each is not None for each in given) for given in (labels, times)
        )
        return ArraySource(
            self.name, frames, labels if has_labels else None, times=times if has_times else None
        )
