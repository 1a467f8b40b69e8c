"""Retina: a converter for each cell (S-unit), and the latch that holds a frame.

Ports    a real value for each cell in; levels or on/off lines out
Timing   1 cycle to latch a frame
Codes    level        clamp(floor((v - low) / (high - low) * 2**bits), 0, 2**bits - 1), in float64
         thermometer  that level as 2**bits - 1 lines, line t being level > t
         direct       signed integers, unchanged
Limits   a value outside [low, high] is clamped, and counted
Omitted  conversion time, nonlinearity
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hardware_models.kernels import inlined, kernel
from hardware_models.signals import Signals
from hardware_models.vectors import WIDTH, Array, aligned_copy, count_ones, load, padded, vector_of

Code = Literal["level", "thermometer", "direct"]
LATCH_CYCLES = 1
_NOT_FINITE = -1


class NotFiniteError(ValueError):
    """A cell was given NaN or an infinity."""


@dataclass(frozen=True, eq=False)
class Retina:
    """`low`, `high` and `bits` have an entry for each cell; `direct` uses none of them."""

    code: Code
    low: Array
    high: Array
    bits: Array

    @property
    def cells(self) -> int:
        return len(self.bits)

    @cached_property
    def is_on_off(self) -> bool:
        return self.code == "thermometer" or (self.code == "level" and self._steps.max() == 2)

    @cached_property
    def lines(self) -> int:
        return int((self._steps - 1).sum()) if self.code == "thermometer" else self.cells

    @property
    def bytes_per_frame(self) -> int:
        return padded(self.lines) // 8 if self.is_on_off else 2 * self.lines

    @property
    def first_lines(self) -> Array:
        """Each cell's first line."""
        each = (1 << self.bits) - 1 if self.code == "thermometer" else np.ones_like(self.bits)
        first: Array = np.cumsum(each) - each
        return first

    def cells_of(self, lines: Array | int) -> Array:
        """The cell that drives each line."""
        return np.asarray(self.first_lines.searchsorted(lines, "right") - 1)

    @cached_property
    def top_level(self) -> int:
        """The largest level of a line; 1 for `direct`, whose levels have no top."""
        return 1 if self.is_on_off or self.code == "direct" else int(self._steps.max()) - 1

    def signals_for(self, frames: Array) -> Signals:
        """Room for the lines that `convert` makes of `frames`."""
        if self.is_on_off:
            return Signals.on_off(len(frames), self.lines)
        peak = self.top_level
        if self.code == "direct" and frames.size:
            peak = max(1, int(frames.max()), -int(frames.min()))
        return Signals.of_levels(len(frames), self.lines, peak)

    def convert(self, frames: Array, out: Array) -> int:
        """Fill `out` with the lines of (frames, cells) values; return how many were outside."""
        if self.code == "direct":
            out[:] = frames
            return 0
        if frames.dtype not in (np.uint8, np.float32):
            frames = frames.astype(np.float64, copy=False)
        frames = np.ascontiguousarray(frames)
        if frames.dtype == np.uint8 and self.is_on_off and self.lines == self.cells >= WIDTH:
            return _compare_bytes(frames, *self._byte_cuts, out)
        if self.is_on_off:
            levels = np.zeros(padded(self.cells), np.int32)
            outside = _to_lines(frames, self._converters, levels, self.lines, out)
        else:
            outside = _to_levels(frames, self._converters, out)
        if outside == _NOT_FINITE:
            raise NotFiniteError
        return outside

    @cached_property
    def _steps(self) -> Array:
        return np.ldexp(1.0, self.bits)

    @cached_property
    def _converters(self) -> Array:
        return np.array([self.low, self.high, self._steps], np.float64)

    @cached_property
    def _byte_cuts(self) -> tuple[Array, Array]:
        """For each one-bit cell, the last byte before it is lit, in range and past the range.

        They are signed, a vector for each word and test; masks mark where every byte is past them.
        """
        dark, lit = np.full(self.cells, -1.0), np.full(self.cells, 511.0)
        for _ in range(9):  # the level never falls as the value rises, so bisection is exact
            middle = (dark + lit) // 2
            is_lit = _level(middle, self.low, self.high, 2.0) > 0
            dark, lit = np.where(is_lit, dark, middle), np.where(is_lit, middle, lit)
        cuts = np.array([lit, np.ceil(self.low), np.floor(self.high) + 1])
        starts = np.minimum(np.arange(0, self.cells, WIDTH), self.cells - WIDTH)
        cuts = np.ascontiguousarray(cuts[:, starts[:, None] + np.arange(WIDTH)].swapaxes(0, 1))
        always = np.packbits(cuts <= 0, axis=2, bitorder="little").view(np.uint64)[..., 0]
        return aligned_copy((cuts.clip(1, 256) - 129).astype(np.int8)), always


@inlined
def _level(value: Array, low: Array, high: Array, steps: Array | float) -> Array:
    level: Array = np.floor((value - low) / (high - low) * steps)
    return level


@inlined
def _quantise(values: Array, converters: Array, levels: Array) -> int:
    low, high, steps = converters[0], converters[1], converters[2]
    outside = not_finite = 0
    for cell in range(len(values)):
        value = np.float64(values[cell])
        level = _level(value, low[cell], high[cell], steps[cell])  # type: ignore[arg-type]
        levels[cell] = np.int32(min(level, steps[cell] - 1) if level > 0 else 0.0)
        outside += (value < low[cell]) | (value > high[cell])
        not_finite += value - value != 0
    return _NOT_FINITE if not_finite else outside


@kernel
def _to_levels(frames: Array, converters: Array, out: Array) -> int:
    outside = 0
    for frame in range(len(frames)):
        found = _quantise(frames[frame], converters, out[frame])
        if found == _NOT_FINITE:
            return found
        outside += found
    return outside


@inlined
def _light_columns(levels: Array, steps: Array, words: Array) -> None:
    for word in range(len(words)):
        words[word] = 0
    first_line = 0
    for cell in range(len(steps)):
        line, end = first_line, first_line + levels[cell]
        while line < end:
            run = min(end - line, WIDTH - (line & 63))
            words[line >> 6] |= ~np.uint64(0) >> np.uint64(WIDTH - run) << np.uint64(line & 63)
            line += run
        first_line += int(steps[cell]) - 1


@kernel
def _to_lines(frames: Array, converters: Array, levels: Array, lines: int, out: Array) -> int:
    outside = 0
    for frame in range(len(frames)):
        found = _quantise(frames[frame], converters, levels)
        if found == _NOT_FINITE:
            return found
        outside += found
        if lines == frames.shape[1]:
            for word in range(out.shape[1]):
                out[frame, word] = load(levels, word * WIDTH) > 0
        else:
            _light_columns(levels, converters[2], out[frame])
    return outside


@kernel
def _compare_bytes(frames: Array, cuts: Array, always: Array, out: Array) -> int:
    """The second form of `_to_lines`, for bytes on 64 or more one-bit cells."""
    cells = frames.shape[1]
    outside = 0
    for frame in range(len(frames)):
        for word in range(out.shape[1]):
            start = min(word * WIDTH, cells - WIDTH)  # the last load overlaps, to stay in the row
            seen = np.uint64(word * WIDTH - start)
            values, first = (
                vector_of(load(frames, frame * cells + start), np.int8) ^ -128,
                3 * word * WIDTH,
            )
            out[frame, word] = ((values > load(cuts, first)) | always[word, 0]) >> seen
            is_in = (values > load(cuts, first + WIDTH)) | always[word, 1]
            is_over = (values > load(cuts, first + 2 * WIDTH)) | always[word, 2]
            outside += count_ones((~is_in | is_over) >> seen)
    return outside
