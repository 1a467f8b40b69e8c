"""Signals: what a bundle of lines carries, a row for each frame.

On/off lines are packed 64 to a uint64 word, line 0 lowest. Other lines hold a signed integer each.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numba import types

from hardware_models.vectors import WIDTH, Array, aligned_empty, narrowest, padded


@dataclass(frozen=True)
class Signals:
    rows: Array
    lines: int
    peak: int  # no level is larger in magnitude

    @classmethod
    def on_off(cls, frames: int, lines: int) -> Self:
        return cls(aligned_empty((frames, padded(lines) // WIDTH), np.uint64), lines, 1)

    @classmethod
    def of_levels(cls, frames: int, lines: int, peak: int) -> Self:
        return cls(aligned_empty((frames, lines), narrowest(peak)), lines, peak)

    @classmethod
    def holding(cls, rows: Array, lines: int) -> Self:
        if rows.dtype == np.uint64:
            return cls(rows, lines, 1)
        peak = max(1, int(rows.max(initial=0)), -int(rows.min(initial=0)))
        return cls(rows.astype(narrowest(peak), copy=False), lines, peak)

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        rows = np.concatenate([piece.rows for piece in pieces])
        return cls(rows, pieces[0].lines, max(piece.peak for piece in pieces))

    @property
    def is_on_off(self) -> bool:
        return bool(self.rows.dtype == np.uint64)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, frames: slice | Array) -> Self:
        rows = self.rows[frames] if isinstance(frames, slice) else self.rows.take(frames, 0)
        return type(self)(rows, self.lines, self.peak)

    def levels(self) -> Array:
        """Each line's level as an integer: (frames, lines)."""
        if not self.is_on_off:
            return self.rows
        return np.unpackbits(self.rows.view(np.uint8), axis=1, count=self.lines, bitorder="little")


def is_packed(rows_type: Any) -> bool:
    """Whether the Numba type of `Signals.rows` is that of on/off lines."""
    return bool(rows_type.dtype == types.uint64)
