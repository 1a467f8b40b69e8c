"""An event camera's events, counted into frames by time or by number."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.limits import MAX_BLANK_FRAMES, MAX_LINES, require_at_most
from emulator.program.quantities import seconds
from emulator.program.schema import Program
from emulator.sensors.event_files import Recording, Resolution
from emulator.sensors.source import BATCH_BYTES, Source
from hardware_models.kernels import kernel
from hardware_models.vectors import Array

_DEFAULT_WINDOW = "10 ms"
_MICROSECOND = Fraction(1, 10**6)
# Places in `_Bins.state`: the open frame, its events and its start; then totals.
_FRAME, _COUNT, _START, _LATEST, _BINNED, _DROPPED = range(6)


class _Bins(NamedTuple):
    counts: Array  # (frames, cells)
    starts: Array
    ends: Array
    state: Array
    row_of: Array  # for each y, the first cell of its row
    column_of: Array
    channels: int
    microseconds: int  # in a frame, or 0
    events: int  # the most in a frame
    most: int  # counts saturate here


@kernel
def _bin(x: Array, y: Array, t: Array, p: Array, first: int, bins: _Bins) -> int:
    """Count events from `first` until they end or the frames are full; return the next."""
    state = bins.state
    frame, count, start, latest = state[_FRAME], state[_COUNT], state[_START], state[_LATEST]
    event, dropped = first, 0
    lasting = bins.microseconds or 2**62
    width, height, polarities = (
        np.uint64(len(bins.column_of)),
        np.uint64(len(bins.row_of)),
        bins.channels - 1,
    )
    while event < len(t) and frame < len(bins.counts):
        counts = bins.counts[frame]
        while event < len(t) and count < bins.events:
            here = np.uint64(event)
            time, column, row = np.int64(t[here]), np.uint64(x[here]), np.uint64(y[here])
            if time - start >= lasting:
                break
            event += 1
            if (time < start) | (column >= width) | (row >= height):
                dropped += 1
                continue
            cell = np.uint64(
                bins.row_of[row] + bins.column_of[column] + ((p[here] > 0) & polarities)
            )
            counts[cell] = min(counts[cell] + 1, bins.most)
            count, latest = count + 1, max(latest, time)
        if event < len(t) or count == bins.events:
            end = start + lasting if bins.microseconds else latest
            bins.starts[frame], bins.ends[frame] = start, end
            frame, count, start = frame + 1, 0, end
    state[_FRAME], state[_COUNT], state[_START], state[_LATEST] = frame, count, start, latest
    state[_BINNED] += event - first - dropped
    state[_DROPPED] += dropped
    return event


def resolution_for(program: Program, known: Layout | None, arrays: list[Array]) -> Resolution:
    """For events that come with no size: as declared, as at training, or as far as they reach."""
    if program.sensor.resolution:
        return program.sensor.resolution[0], program.sensor.resolution[1]
    if known and known.resolution:
        return known.resolution
    least = (program.retina.shape or [1, 1])[1::-1]
    width, height = (max(int(each[axis].max(initial=0)) + 1 for each in arrays) for axis in "xy")
    require_at_most(max(width, height), 65_535, "an event camera's side")
    return max(width, least[0]), max(height, least[-1])


class EventFrames(Source):
    """Each cell counts the events over its area, so one is enough to light a one-bit cell.

    An event outside the sensor, or older than the frame being filled, is dropped and counted.
    """

    no_labels = "the events have no labels: use a subfolder for each class, or a table of labels"

    def __init__(self, recording: Recording, program: Program, known: Layout | None) -> None:
        assert recording.resolution
        self.recording, keys = recording, program.sensor
        width, height = recording.resolution
        shape = known.shape if known else program.retina.shape or (height, width)
        if len(shape) < 2:
            raise InputError(f"{recording.name}: events need a retina of rows and columns")
        keeps = shape[2:] == (2,) if known else keys.polarity == "keep"
        shape = (shape[0], shape[1], 2)[: 2 + keeps]
        require_at_most(math.prod(shape), MAX_LINES, f"{recording.name}: retina cells")
        super().__init__(recording.name, Layout("events", shape, resolution=recording.resolution))
        self._window = keys.window or _DEFAULT_WINDOW
        top = max(
            [2 ** (program.retina.bits or 1), *(high for _, high in program.retina.range_pairs)]
        )
        self._kind = np.uint8 if top < 255 and program.retina.code != "direct" else np.int32

    def _batches(self) -> Iterator[Batch]:
        bins = None
        for packet in self.recording.packets():
            x, y, t, p = (np.asarray(packet[field]) for field in "xytp")
            if not len(t):
                continue
            if t.dtype.kind == "f" and not (np.floor(t) == t).all():
                raise InputError(f"{self.name}: event times must be whole microseconds")
            bins = bins or self._new_bins(int(t[0]))
            done = 0
            while (done := _bin(x, y, t, p, done, bins)) < len(t):
                if bins.microseconds:
                    blank = (int(t[done]) - int(bins.state[_START])) // bins.microseconds
                    require_at_most(
                        blank, MAX_BLANK_FRAMES, f"{self.name}: blank frames between two events"
                    )
                yield self._take(bins)
        if bins:
            frame, count, start, latest = bins.state[:_BINNED].tolist()
            if count:
                bins.starts[frame] = start
                bins.ends[frame] = start + bins.microseconds if bins.microseconds else latest
                bins.state[_FRAME] += 1
            yield self._take(bins)

    def _new_bins(self, start: int) -> _Bins:
        assert self.recording.resolution
        width, height = self.recording.resolution
        rows, columns, channels = (*self.layout.shape, 1)[:3]
        cells = rows * columns * channels
        size = max(2, min(32, BATCH_BYTES // cells))
        by_count = isinstance(self._window, int)
        return _Bins(
            np.zeros((size, cells), self._kind),
            np.zeros(size, np.int64),
            np.zeros(size, np.int64),
            np.array([0, 0, start, start, 0, 0]),
            np.arange(height) * rows // height * columns * channels,
            np.arange(width) * columns // width * channels,
            channels,
            0 if by_count else int(seconds(self._window) / _MICROSECOND),
            int(self._window) if by_count else 2**62,
            int(np.iinfo(self._kind).max),
        )

    def _take(self, bins: _Bins) -> Batch:
        count = int(bins.state[_FRAME])
        frames: Any = bins.counts[:count].reshape(count, *self.layout.shape).copy()
        ends = bins.ends[:count].copy()
        bins.counts[:count] = bins.state[_FRAME] = 0
        self.events["binned"], self.events["dropped"] = bins.state[_BINNED:].tolist()
        return Batch(
            frames,
            recordings=np.zeros(count, np.int64),
            times=ends,
            spans=ends - bins.starts[:count],
            tick=_MICROSECOND,
        )
