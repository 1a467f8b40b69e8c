"""Distortions: a picture on the retina's lines, moved and bent anew at each showing.

Ports    a picture's lines in; as many out
Rule     each cell takes the lines of the cell nearest to where an affine map, plus a smooth warp,
         sends it; past an edge, those of the edge. Each amount is uniform within ± its limit
Timing   none: the teacher holds the picture so
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.kernels import by_type, inlined, kernel
from hardware_models.noise import uniform_at
from hardware_models.signals import Signals, is_packed
from hardware_models.vectors import WIDTH, Array, aligned_copy, load, padded, spread, store

_KNOTS = 4  # of the warp, along each side
_AFFINE_DRAWS = 6


class Distortions(NamedTuple):
    key: Any
    rows: int
    columns: int
    depth: int  # lines for each place in the picture
    shift: float  # cells
    turn: float  # radians
    skew: float  # a slope
    zoom: float  # a share, for each axis
    warp: float  # cells

    def of(self, lines: Signals, frames: Array) -> Signals:
        """`frames` number the showings."""
        out = aligned_copy(lines.rows)
        sources = np.empty(self.rows * self.columns, np.int32)
        bits = np.zeros((2, padded(lines.lines)), np.uint8)
        bends = np.empty((2, _KNOTS, self.columns))
        _distort(self, lines.rows, frames.astype(np.int64), bends, sources, bits, out)
        return Signals(out, lines.lines, lines.peak)


@inlined
def _within(limit: float, key: Any, frame: int, draw: int) -> float:
    return limit * (2 * uniform_at(key, frame, draw) - 1)


@inlined
def _between_knots(place: int, places: int) -> tuple[int, float]:
    along = place * (_KNOTS - 1) / places
    return int(along), along - int(along)


@inlined
def _fill_bends(part: Distortions, frame: int, bends: Array) -> None:
    """The warp along each axis, for each row of knots and each column of cells."""
    for line in range(2 * _KNOTS):
        first, known, left, right = _AFFINE_DRAWS + line * _KNOTS, -1, 0.0, 0.0
        for column in range(part.columns):
            knot, share = _between_knots(column, part.columns)
            if knot != known:
                known, left = knot, _within(part.warp, part.key, frame, first + knot)
                right = _within(part.warp, part.key, frame, first + knot + 1)
            bends[line // _KNOTS, line % _KNOTS, column] = left + share * (right - left)


@inlined
def _fill_sources(part: Distortions, frame: int, bends: Array, sources: Array) -> None:
    key, middle_y, middle_x = part.key, (part.rows - 1) / 2, (part.columns - 1) / 2
    angle, skew = _within(part.turn, key, frame, 0), _within(part.skew, key, frame, 1)
    tall, wide = 1 + _within(part.zoom, key, frame, 2), 1 + _within(part.zoom, key, frame, 3)
    top = middle_y + 0.5 + _within(part.shift, key, frame, 4)
    side = middle_x + 0.5 + _within(part.shift, key, frame, 5)
    cosine, sine = np.cos(angle), np.sin(angle)
    for row in range(part.rows):
        knot, share = _between_knots(row, part.rows)
        y, found = row - middle_y, sources[row * part.columns :]
        above, below, left, right = (
            bends[0, knot],
            bends[0, knot + 1],
            bends[1, knot],
            bends[1, knot + 1],
        )
        for column in range(part.columns):
            x = column - middle_x + skew * y
            down = (
                top
                + tall * (cosine * y + sine * x)
                + above[column]
                + share * (below[column] - above[column])
            )
            across = (
                side
                + wide * (cosine * x - sine * y)
                + left[column]
                + share * (right[column] - left[column])
            )
            down, across = min(max(down, 0), part.rows - 1), min(max(across, 0), part.columns - 1)
            found[column] = np.int32(down) * part.columns + np.int32(across)


def _move_levels(given: Array, sources: Array, depth: int, bits: Array, out: Array) -> None:
    for line in range(depth):
        for place in range(len(sources)):
            out[np.uint64(place * depth + line)] = given[np.uint64(sources[place] * depth + line)]


_moved_levels = inlined(_move_levels)


def _move_bits(given: Array, sources: Array, depth: int, bits: Array, out: Array) -> None:
    for word in range(len(given)):
        store(bits, word * WIDTH, spread(given[word]))
    _moved_levels(bits[0], sources, depth, bits, bits[1])
    for word in range(len(out)):
        out[word] = load(bits[1], word * WIDTH) != 0


@by_type(lambda given, *_: _move_bits if is_packed(given) else _move_levels)
def _move(given: Array, sources: Array, depth: int, bits: Array, out: Array) -> None: ...


@kernel
def _distort(
    part: Distortions,
    rows: Array,
    frames: Array,
    bends: Array,
    sources: Array,
    bits: Array,
    out: Array,
) -> None:
    for row in range(len(rows)):
        _fill_bends(part, frames[row], bends)
        _fill_sources(part, frames[row], bends, sources)
        _move(rows[row], sources, part.depth, bits, out[row])
