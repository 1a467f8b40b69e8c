"""Labels from a table of start, end and label."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import numpy as np

from emulator.errors import InputError, quoted
from emulator.frames import NANOSECOND, Batch
from emulator.program.sensing import Sensor, Table
from emulator.sensors.source import Source, Wrapper
from emulator.sensors.tables.grid import Grid, as_text
from emulator.sensors.tables.heading import Heading, loose_name
from emulator.sensors.tables.numbers import Spelling
from emulator.sensors.tables.source import as_label
from emulator.sensors.tables.times import Clock, UnreadableTimeError
from hardware_models.vectors import Array

_NAMES = {
    "start": ("start", "begin", "from", "onset"),
    "end": ("end", "stop", "to", "offset"),
    "label": ("label", "class", "kind", "state", "activity"),
    "file": ("file", "recording", "path"),
}


class Span(NamedTuple):
    start: Fraction  # seconds; the end is not included
    end: Fraction
    label: object
    file: str | None


def read_spans(grid: Grid, keys: Sensor) -> list[Span]:
    heading = Heading.of(grid, Table(), ["start", "end"])
    places = {
        role: next(
            (i for i, name in enumerate(heading.names) if loose_name(name).startswith(words)), None
        )
        for role, words in _NAMES.items()
    }
    if None in (places["start"], places["end"], places["label"]):
        if len(heading.names) != 3:
            raise InputError(
                f"{grid.name}: a table of labels needs the columns start, end and label"
            )
        taken = (
            [places["start"], places["end"]]
            if None not in (places["start"], places["end"])
            else [0, 1]
        )
        places = {"start": taken[0], "end": taken[1], "label": ({0, 1, 2} - {*taken}).pop()}
    rows = [
        row
        for chunk in grid.chunks(heading.body[0].number)
        for row in chunk.rows()
        if any(map(as_text, row.cells))
    ]
    cells = {
        role: [as_text(row.cells[place]) if place < len(row.cells) else "" for row in rows]
        for role, place in places.items()
        if place is not None
    }
    spelling = Spelling.of(cells["start"] + cells["end"], None, grid.separator)
    try:
        clock = Clock(
            heading.names[places["start"] or 0], cells["start"] + cells["end"], spelling, keys
        )
        starts, ends = (
            clock.nanoseconds(np.array(cells[role], object), set())[0].tolist()
            for role in ("start", "end")
        )
    except UnreadableTimeError as error:
        raise InputError(
            f"{grid.name}, row {rows[error.place].number}: expected a start and an end time"
        ) from None
    files = cells.get("file", [None] * len(rows))
    spans = [
        Span(start * NANOSECOND, end * NANOSECOND, as_label(label), file)
        for start, end, label, file in zip(starts, ends, cells["label"], files, strict=True)
    ]
    for row, span in zip(rows, spans, strict=True):
        if span.end <= span.start or span.label == "":
            raise InputError(
                f"{grid.name}, row {row.number}: expected a start, a later end and a label"
            )
    in_order = sorted(
        zip(spans, rows, strict=True), key=lambda pair: (pair[0].file or "", pair[0].start)
    )
    for (earlier, one), (later, other) in itertools.pairwise(in_order):
        if earlier.file == later.file and later.start < earlier.end:
            raise InputError(
                f"{grid.name}: the stretches of rows {one.number} and {other.number} overlap"
            )
    return [span for span, _ in in_order]


def spans_for(spans: Sequence[Span], path: Path) -> list[Span]:
    def is_meant(file: str) -> bool:
        parts = PurePosixPath(file.replace("\\", "/")).parts
        return parts in (path.parts[-len(parts) :], path.with_suffix("").parts[-len(parts) :])

    return [span for span in spans if span.file is None or is_meant(span.file)]


class Labelled(Wrapper):
    """A frame that lies wholly in a span has its label, and any other has none.

    Spans are on the recording's own clock or, if all end before it starts, from its start.
    """

    def __init__(self, inner: Source, spans: list[Span]) -> None:
        super().__init__(inner, inner.layout)
        self.spans = spans

    def _batches(self) -> Iterator[Batch]:
        labels = np.array([*(span.label for span in self.spans), None], object)
        starts: Array | None = None
        ends: Array | None = None
        for batch in self._inner_batches():
            if batch.times is None:
                raise InputError(
                    f"{quoted(self.name)} has no times for a table of labels to refer to: give "
                    "sensor.time or sensor.sample_rate"
                )
            begun = batch.times if batch.spans is None else batch.times - batch.spans
            if starts is None or ends is None:
                first = batch.origin + int(begun[0]) * batch.tick
                zero = first if all(span.end <= first for span in self.spans) else 0
                starts = _in_ticks([zero + span.start for span in self.spans], batch)
                ends = _in_ticks([zero + span.end for span in self.spans], batch)
            place = np.searchsorted(starts[:-1], begun, "right") - 1
            inside = (begun < ends[place]) & (batch.times <= ends[place])
            yield replace(batch, labels=labels[np.where(inside, place, -1)])


def _in_ticks(seconds: list[Fraction], batch: Batch) -> Array:
    """With one more at the end, before all time, for frames that come before every span."""
    ticks = (math.ceil((each - batch.origin) / batch.tick) for each in seconds)
    return np.array([*(max(-(2**63), min(each, 2**63 - 1)) for each in ticks), -(2**63)])
