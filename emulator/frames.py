"""Frames as a sensor gives them, before the retina."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

import numpy as np

from hardware_models.vectors import Array

Kind = Literal["table", "picture"]


@dataclass(frozen=True)
class Layout:
    """What a source's frames consist of. A machine keeps that of its first training data."""

    kind: Kind
    shape: tuple[int, ...]
    columns: tuple[str, ...] = ()  # a table's input columns, in its own order
    words: dict[str, tuple[str, ...]] = field(default_factory=dict)  # its text columns' values
    header: tuple[str, ...] = ()  # all its columns
    named: bool = False  # whether those names came from the file
    label: str | None = None

    @property
    def numeric_columns(self) -> list[str]:
        return [name for name in self.columns if name not in self.words]


@dataclass(frozen=True)
class Batch:
    """Some frames. Every array has a row for each."""

    frames: Array
    labels: Array | None = None  # None in an object array marks a frame with no label
    words: Array | None = None  # a table's text columns
    groups: Array | None = None  # frames with one value are never split by a holdout
    rows: Array | None = None  # where in its file each frame is

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, chosen: slice | Array) -> Self:
        return replace(self, **{name: array[chosen] for name, array in self._arrays().items()})

    def without_labels(self) -> Self:
        return self if self.labels is None else replace(self, labels=None)

    def _arrays(self) -> dict[str, Array]:
        named = ((each.name, getattr(self, each.name)) for each in fields(self))
        return {name: array for name, array in named if array is not None}

    @classmethod
    def joined(cls, batches: Sequence[Self]) -> Self:
        if len(batches) == 1:
            return batches[0]
        names = batches[0]._arrays()
        return cls(**{name: np.concatenate([getattr(b, name) for b in batches]) for name in names})


def is_none(values: Array) -> Array:
    return np.asarray(values == None)  # noqa: E711
