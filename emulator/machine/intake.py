"""The way from a source's frames to the retina's lines."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from emulator.errors import InputError, quoted
from emulator.frames import Batch, Layout
from emulator.limits import MAX_LINES, MAX_WORDS, require_at_most, require_memory
from emulator.program import schema
from emulator.threads import in_blocks
from hardware_models.lens import focus
from hardware_models.retina import NotFiniteError, Retina
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_LARGEST_WHOLE_FLOAT = 2**53


@dataclass(frozen=True)
class Intake:
    """The retina's cells are the layout's numbers, then a cell for each word of a text column."""

    layout: Layout
    scales: bool
    retina: Retina

    @classmethod
    def measured(cls, keys: schema.Retina, layout: Layout, batch: Batch) -> Self:
        """Fit a retina to training data, wherever the program leaves it open."""
        layout = replace(_shaped(keys, layout), words=_vocabulary(layout, batch))
        cells = math.prod(layout.shape)
        require_at_most(cells, MAX_LINES, "retina cells")
        code = keys.code or ("thermometer" if layout.kind == "table" else "level")
        bits = keys.bits or (1 if layout.kind == "picture" else 4)
        if code == "direct":
            low, high = np.zeros(cells), np.ones(cells)
        elif keys.range:
            low, high = _declared_range(keys, cells)
        else:
            low, high = _measured_range(layout, _numbers(layout, scales(keys), batch))
        switches = sum(map(len, layout.words.values()))
        retina = Retina(
            code,
            np.append(low, np.zeros(switches)),
            np.append(high, np.ones(switches)),
            np.repeat([bits, 1 if code == "thermometer" else bits], [cells, switches]),
        )
        require_at_most(retina.lines, MAX_LINES, "retina lines")
        return cls(layout, scales(keys), retina)

    def convert(self, batch: Batch) -> tuple[Signals, int]:
        """The lines for each frame, and how many inputs were outside their range or vocabulary."""
        frames, outside = _numbers(self.layout, self.scales, batch), 0
        if self.layout.words:
            switches = self._switches(batch)
            outside = len(batch) * len(self.layout.words) - int(switches.sum())
            frames = np.hstack([frames, switches])
        if self.retina.code == "direct":
            _require_whole(frames)
        bytes_each = self.retina.lines // 8 if self.retina.is_on_off else 2 * self.retina.lines
        require_memory(len(frames) * bytes_each, f"{len(frames):,} frames on this retina")
        lines = self.retina.signals_for(frames)

        def convert_block(start: int, stop: int) -> int:
            return self.retina.convert(frames[start:stop], lines.rows[start:stop])

        try:
            work = frames.shape[1] * frames.itemsize + self.retina.lines // 8
            return lines, outside + sum(in_blocks(convert_block, len(frames), work))
        except NotFiniteError:
            raise _not_finite(frames) from None

    def _switches(self, batch: Batch) -> Array:
        if batch.words is None:
            raise InputError(
                f"the machine has text columns, such as {quoted(next(iter(self.layout.words)))}: "
                "give it a table"
            )
        columns = zip(batch.words.T, self.layout.words.values(), strict=True)
        return np.hstack([cells[:, None] == np.array(words, object) for cells, words in columns])


def scales(keys: schema.Retina) -> bool:
    """Whether pictures of another size are scaled to the retina, not refused."""
    return keys.shape is not None and len(keys.shape) > 1


def _shaped(keys: schema.Retina, layout: Layout) -> Layout:
    if keys.shape is None:
        return layout
    if len(keys.shape) == 1:
        return replace(layout, shape=tuple(keys.shape))
    channels = layout.shape[2:] if len(keys.shape) == 2 else ()
    return replace(layout, kind="picture", shape=(*keys.shape, *channels))


def _vocabulary(layout: Layout, batch: Batch) -> dict[str, tuple[str, ...]]:
    if batch.words is None:
        return {}
    words = {
        name: tuple(sorted(set(cells)))
        for name, cells in zip(layout.words, batch.words.T, strict=True)
    }
    for name, values in words.items():
        if is_free_text(len(values), len(batch)):
            raise InputError(
                f"column {quoted(name)} has {len(values):,} different words in {len(batch):,} "
                "rows, "
                "so it seems to name rows, not describe them: add it to table.ignore"
            )
    return words


def is_free_text(words: int, rows: int) -> bool:
    return words > min(MAX_WORDS, max(16, rows // 4))


def _numbers(layout: Layout, may_scale: bool, batch: Batch) -> Array:
    """The batch's numbers as (frames, cells)."""
    frames, cells = batch.frames, math.prod(layout.shape)
    given = frames.shape[1:]
    if frames.dtype == bool:
        frames = frames.view(np.uint8)
    both_pictures = len(given) > 1 and len(layout.shape) > 1
    if both_pictures and given != layout.shape:
        fits = may_scale and math.prod(given[2:]) == math.prod(layout.shape[2:])
        frames = focus(frames, layout.shape[0], layout.shape[1]) if fits else frames
    else:
        fits = math.prod(given) == cells
    if not fits:
        sizes = ["×".join(map(str, shape)) or "1" for shape in (layout.shape, given)]
        raise InputError(f"the retina takes frames of {sizes[0]} values, got frames of {sizes[1]}")
    return frames.reshape(len(frames), cells)


def _declared_range(keys: schema.Retina, cells: int) -> tuple[Array, Array]:
    pairs = keys.range_pairs
    if len(pairs) not in (1, cells):
        raise InputError(
            f"retina.range must be one pair, or one for each of {cells} columns, got {len(pairs)}"
        )
    low, high = np.broadcast_to(np.array(pairs, np.float64), (cells, 2)).T
    return low, high


def _measured_range(layout: Layout, frames: Array) -> tuple[Array, Array]:
    axis = 0 if layout.kind == "table" else None

    def extremes(start: int, stop: int) -> tuple[Array, Array]:
        return frames[start:stop].min(axis), frames[start:stop].max(axis)

    found = np.array([extremes(0, 256)], np.float64)
    spans_all_bytes = frames.dtype == np.uint8 and (found[:, 1] - found[:, 0] == 255).all()
    if len(frames) > 256 and not spans_all_bytes:
        found = np.array(in_blocks(extremes, len(frames), frames[0].nbytes), np.float64)
    low, high = found[:, 0].min(0), found[:, 1].max(0)
    with np.errstate(all="ignore"):
        if not np.isfinite(high - low).all():
            raise _not_finite(frames)
    flat = low == high
    low, high = np.where(flat, np.minimum(0, low), low), np.where(flat, np.maximum(1, high), high)
    return np.broadcast_to(low, frames.shape[1]), np.broadcast_to(high, frames.shape[1])


def _first_wrong(frames: Array, is_wrong: Array, wanted: str) -> InputError:
    frame, cell = np.unravel_index(np.argmax(is_wrong), is_wrong.shape)
    return InputError(f"frame {frame}, cell {cell}: expected {wanted}, got {frames[frame, cell]}")


def _not_finite(frames: Array) -> InputError:
    return _first_wrong(frames, ~(np.abs(frames) < np.float64(2.0**1022)), "a finite number")


def _require_whole(frames: Array) -> None:
    if frames.dtype.kind == "f":
        is_wrong = ~(
            (np.abs(frames) <= np.float64(_LARGEST_WHOLE_FLOAT)) & (np.floor(frames) == frames)
        )
        if is_wrong.any():
            raise _first_wrong(frames, is_wrong, 'a whole number for retina.code = "direct"')
