"""Frames as a sensor gives them, before the retina."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, Literal, Self

import numpy as np

from hardware_models.vectors import Array

NANOSECOND = Fraction(1, 10**9)
Kind = Literal["table", "picture", "series", "events"]


@dataclass(frozen=True)
class Layout:
    """What a source's frames consist of. A machine keeps that of its first training data."""

    kind: Kind
    shape: tuple[int, ...]  # (columns,), (rows, columns[, channels]) or (samples, channels)
    columns: tuple[str, ...] = ()  # a table's input columns, in its own order
    words: dict[str, tuple[str, ...]] = field(default_factory=dict)  # its text columns' values
    header: tuple[str, ...] = ()  # all its columns
    named: bool = False  # whether those names came from the file
    label: str | None = None
    group: str | None = None
    time: str | None = None
    targets: tuple[str, ...] = ()  # columns of values to learn
    white: int | None = None  # 255 for picture files, 1 for on/off pictures, None for raw values
    resolution: tuple[int, int] | None = None  # an event camera's width and height

    @property
    def numeric_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.words]

    @property
    def values_per_row(self) -> int:
        """How many numbers a table's row must bring."""
        return self.shape[-1] if self.kind == "series" else math.prod(self.shape)


@dataclass(frozen=True)
class Batch:
    """Some frames. Every array has a row for each."""

    frames: Array
    labels: Array | None = None  # None in an object array marks a frame with no label
    targets: Array | None = None  # values to learn, in float64; NaN where there is none
    words: Array | None = None  # a table's text columns
    groups: Array | None = None  # frames with one value are never split by a holdout
    recordings: Array | None = None  # which of the source's recordings each is from
    rows: Array | None = None  # where in its file each is
    after_gap: Array | None = None  # whether rows were left out just before it
    times: Array | None = None  # int64; a frame is complete at origin + time * tick seconds
    spans: Array | None = None  # for how many ticks before that it was gathering
    tick: Fraction = NANOSECOND
    origin: Fraction = Fraction(0)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, chosen: slice | Array) -> Self:
        arrays: dict[str, Any] = {name: array[chosen] for name, array in self._arrays().items()}
        return replace(self, **arrays)

    def without_labels(self) -> Self:
        return self if self.labels is None else replace(self, labels=None)

    def second(self, frame: int) -> Fraction:
        assert self.times is not None
        return self.origin + int(self.times[frame]) * self.tick

    def _arrays(self) -> dict[str, Array]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        """Batches of one recording, or any whose times don't matter."""
        if len(batches) == 1:
            return batches[0]
        names = [
            name
            for name in batches[0]._arrays()
            if all(getattr(b, name) is not None for b in batches)
        ]
        arrays: dict[str, Any] = {
            name: np.concatenate([getattr(b, name) for b in batches]) for name in names
        }
        return cls(**arrays, tick=batches[0].tick, origin=batches[0].origin)


def is_none(values: Array) -> Array:
    return np.asarray(values == None)  # noqa: E711
