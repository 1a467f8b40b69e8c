"""A log's samples, cut into frames."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from emulator.errors import InputError
from emulator.frames import Batch
from emulator.machine.classes import loosely
from emulator.program.quantities import hertz
from emulator.program.sensing import Sensor
from emulator.sensors.source import BATCH_BYTES, Source, Wrapper
from hardware_models.vectors import Array


class Sampled(Wrapper):
    """Gives a log with no time column the times of `sensor.sample_rate`."""

    def __init__(self, inner: Source, keys: Sensor) -> None:
        super().__init__(inner, inner.layout)
        self.tick = 1 / hertz(keys.sample_rate)

    def _batches(self) -> Iterator[Batch]:
        count, first_row = 0, None
        for batch in self._inner_batches():
            numbers = count + np.arange(len(batch))
            if batch.rows is not None:  # a row that was left out still took its time
                first_row = batch.rows[0] if first_row is None else first_row
                numbers = batch.rows - first_row
            count += len(batch)
            yield (
                batch if batch.times is not None else replace(batch, times=numbers, tick=self.tick)
            )


class Windowed(Wrapper):
    """No window crosses a change of label or group, or a row that was left out."""

    def __init__(self, inner: Source, keys: Sensor, classes: Sequence[object] | None) -> None:
        """`classes` is None where labels are not classes, and so part nothing."""
        self.classes = classes
        if not isinstance(keys.window, int):
            raise InputError(
                f"{inner.name}: sensor.window must be a count of samples for a log, got "
                f"{keys.window}"
            )
        self.window, self.hop = keys.window, keys.hop or keys.window
        shape = (self.window, *inner.layout.shape)
        super().__init__(inner, replace(inner.layout, kind="series", shape=shape))
        self.ahead = keys.ahead or 0
        self.overlap = (self.window + self.ahead - 1) // self.hop

    def _batches(self) -> Iterator[Batch]:
        tail: Batch | None = None  # the unfinished stretch: its last sample, and any still needed
        start = used = 0  # in it: where the next window starts, and where the last one ended
        span = self.window + self.ahead
        for batch in self._padded():
            gaps = np.zeros(len(batch), bool) if batch.after_gap is None else batch.after_gap
            batch = replace(batch, after_gap=gaps)
            batch = Batch.joined([tail, batch]) if tail else batch
            starts = []
            for first, end in itertools.pairwise([0, *_breaks(batch, self.classes), len(batch)]):
                start, used = (start, used) if first == 0 else (first, first)
                starts.append(np.arange(start, end - span + 1, self.hop))
                if len(starts[-1]):
                    start, used = starts[-1][-1] + self.hop, starts[-1][-1] + span
                if end < len(batch):
                    self._note_unused(batch, end, end - used)
            yield from self._frames(batch, np.concatenate(starts))
            cut = min(start, len(batch) - 1)
            tail, start, used = batch[cut:], start - cut, used - cut
        if tail:
            self._note_unused(tail, len(tail), len(tail) - used)

    def _padded(self) -> Iterator[Batch]:
        """The last windows are forecasts of samples that have not come."""
        for batch in self._inner_batches():
            yield batch
        if self.ahead:
            last = batch[np.full(self.ahead, -1)]
            yield replace(last, frames=last.frames * np.nan, after_gap=None)

    def _note_unused(self, batch: Batch, end: int, count: int) -> None:
        if count > 0:
            where = (
                "at a stretch's end" if batch.rows is None else f"up to row {batch.rows[end - 1]}"
            )
            self.leave_out("sample", "too few to fill a window", f"{count} {where}", int(count))

    def _frames(self, samples: Batch, starts: Array) -> Iterator[Batch]:
        size = max(1, BATCH_BYTES // (self.window * samples.frames[0].nbytes))
        for piece in (starts[i : i + size] for i in range(0, len(starts), size)):
            windows = sliding_window_view(samples.frames, self.window, axis=0).transpose(0, 2, 1)
            last = samples[piece + self.window - 1]
            if self.ahead:
                targets = samples.frames[piece + self.window + self.ahead - 1]
                last = replace(last, targets=targets.astype(np.float64))
            rows = None if samples.rows is None else samples.rows[piece]
            yield replace(
                last,
                frames=windows[piece],
                rows=rows,
                after_gap=None,
                recordings=np.zeros(len(piece), np.int64),
            )


def _breaks(batch: Batch, classes: Sequence[object] | None) -> list[int]:
    assert batch.after_gap is not None
    is_break = batch.after_gap[1:].copy()
    if batch.groups is not None:
        is_break |= batch.groups[1:] != batch.groups[:-1]
    if batch.labels is not None and classes is not None:
        for place in np.flatnonzero(batch.labels[1:] != batch.labels[:-1]).tolist():
            one, other = pair = batch.labels[place : place + 2].tolist()
            are_apart = None in pair or (one in classes and other in classes)
            is_break[place] |= are_apart or loosely(one) != loosely(
                other
            )  # else, a slip of the pen
    places: list[int] = (np.flatnonzero(is_break) + 1).tolist()
    return places
