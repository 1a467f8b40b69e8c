"""The fixed layers' outputs, worked out ahead of the clock and kept between passes."""

from collections.abc import Iterator

import numpy as np

from emulator.machine.hardware import Hardware
from emulator.threads import alongside, in_blocks
from hardware_models.signals import Signals
from hardware_models.vectors import Array

KEPT_BYTES = 2**30
_BLOCK_BYTES = 2**26
_DISTORTING = 16  # work for each line


class Feed:
    """Outputs too large to keep are worked out again for each showing, `block` frames at a time."""

    def __init__(self, hardware: Hardware, lines: Signals) -> None:
        self.hardware, self.lines = hardware, lines
        bytes_each = sum(layer.units // 8 + 8 for layer in hardware.fixed)
        self.keeps = len(lines) * bytes_each <= KEPT_BYTES
        self.block = len(lines) if self.keeps else max(64, _BLOCK_BYTES // bytes_each)
        self.repeats = self.keeps and not hardware.program.distortions  # in every pass
        self._ready = 0 if hardware.fixed else len(lines)
        self._kept = hardware.room_ahead(lines if self.keeps else lines[:0])

    def prepare(self, *, in_order: bool) -> None:
        """Do now what may take long, unless it can be hidden behind a first pass in order."""
        if self.repeats and not (in_order and self._keeps_ahead):
            self._fill()

    def in_blocks(self) -> Iterator[tuple[slice, Signals]]:
        """Every frame's outputs, in order."""
        if self.keeps:
            self._fill()
            yield slice(None), self._kept
            return
        for start in range(0, len(self.lines), self.block):
            frames = slice(start, start + self.block)
            yield frames, self.hardware.ahead(self.lines[frames])

    def showing(self, order: Array) -> Iterator[tuple[Signals, Array, Array]]:
        """Piece by piece: outputs, the rows of them to show, and which examples those are."""
        first, end = self._ready, self._ready + len(order)
        if not self.repeats:
            yield from self._anew(order)
        elif first == len(self.lines):
            yield self._kept, order, order
        elif end <= len(self.lines) and np.array_equal(
            order, np.arange(first, end, dtype=order.dtype)
        ):
            for start, stop in alongside(self._work_out, first, end, self.hardware.fixed_work):
                self._ready = stop
                piece = order[start - first : stop - first]
                yield self._kept, piece, piece
        else:
            self._fill()
            yield self._kept, order, order

    def _anew(self, order: Array) -> Iterator[tuple[Signals, Array, Array]]:
        hardware, lines, rows = (
            self.hardware,
            self.lines[order],
            np.arange(len(order), dtype=order.dtype),
        )
        out, frames = hardware.room_ahead(lines), hardware.frame + np.arange(len(order))

        def work_out(start: int, stop: int) -> None:
            shown = hardware.intake.as_shown(lines[start:stop], frames[start:stop])
            if hardware.fixed:
                hardware.work_ahead(shown, out[start:stop])
            else:
                out.rows[start:stop] = shown.rows

        work = hardware.fixed_work + _DISTORTING * lines.lines
        for start, stop in alongside(work_out, 0, len(order), work):
            yield out, rows[start:stop], order[start:stop]

    @property
    def _keeps_ahead(self) -> bool:
        return self.hardware.fixed_work <= self.hardware.core.work

    def _work_out(self, start: int, stop: int) -> None:
        self.hardware.work_ahead(self.lines[start:stop], self._kept[start:stop])

    def _fill(self) -> None:
        first = self._ready
        if first < len(self.lines):
            frames, work = len(self.lines) - first, self.hardware.fixed_work
            in_blocks(lambda start, stop: self._work_out(first + start, first + stop), frames, work)
            self._ready = len(self.lines)
