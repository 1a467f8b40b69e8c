"""From sources to examples on the retina."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, is_none
from emulator.limits import require_memory
from emulator.loader import holdout, wiring
from emulator.machine.classes import distinct
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing
from emulator.program.schema import Program
from emulator.sensors.source import Source
from hardware_models.reinforcement import UNLABELLED
from hardware_models.signals import Signals
from hardware_models.vectors import Array

KEPT_BYTES = 2**30  # a larger source is read again for each look at it


@dataclass(frozen=True)
class Examples:
    lines: Signals
    labels: Array  # class numbers
    recordings: Array | None
    outside: int  # inputs outside the retina's range

    def chosen(self, places: slice | Array) -> "Examples":
        """As single frames, with no recordings."""
        return Examples(self.lines[places], self.labels[places], None, 0)

    def thinned(self, most: int) -> "Examples":
        """Every so many, to no more than `most`."""
        count = len(self.labels)
        return self.chosen(np.arange(0, count, -(-count // most)))


class _Labelled:
    """A source's labelled frames, to be gone through several times."""

    def __init__(self, source: Source, program: Program, *, testing: bool = False) -> None:
        self.source, self.needs_class = source, program.has_classes
        self.needs_values = program.has_values and not (testing and program.has_classes)
        self.ahead = program.sensor.ahead
        self._kept: list[Batch] | None = []
        notes, size = [], 0
        for batch in self._read():
            size += batch.frames.nbytes
            if source.once:
                require_memory(2 * size, f"{source.name}: its frames")
            elif size > KEPT_BYTES:
                self._kept = None
            if self._kept is not None:
                self._kept.append(batch)
            notes.append(
                replace(
                    batch, frames=np.empty((len(batch), 0)), words=None, rows=None, targets=None
                )
            )
        if not notes:
            is_blank = source.layout.label or source.layout.targets
            reason = "the column to learn is empty in every row" if is_blank else source.no_labels
            raise InputError(f"{source.name}: {reason}")
        self.outline = Batch.joined(notes)  # all but the frames themselves

    def batches(self, chosen: Array | None = None) -> Iterator[Batch]:
        done = 0
        for batch in self._read() if self._kept is None else self._kept:
            these = slice(done, done := done + len(batch))
            if chosen is None:
                yield batch
            elif chosen[these].any():
                yield batch[chosen[these]]

    def _read(self) -> Iterator[Batch]:
        for batch in self.source.batches(large=True):
            unlabelled = self._untaught(batch)
            if self.ahead and unlabelled[-1]:  # a log's last windows have nothing to forecast
                batch, unlabelled = batch[~unlabelled], np.zeros(1, bool)
            if not unlabelled.any():
                yield from filter(len, [batch])
                continue
            if batch.rows is None and batch.times is None:
                raise InputError(f"{self.source.name}: frame {unlabelled.argmax()} has no label")
            for place in np.flatnonzero(unlabelled).tolist():
                row = (
                    f"at {float(batch.second(place)):.6g} s"
                    if batch.rows is None
                    else batch.rows[place]
                )
                noun = "row" if self.source.layout.kind == "table" else "frame"
                self.source.leave_out(
                    noun, "with no label", row if isinstance(row, str) else f"row {row}"
                )
            if not unlabelled.all():
                yield batch[~unlabelled]

    def _untaught(self, batch: Batch) -> Array:
        lacks = np.zeros(1, bool)
        if self.needs_class:
            if batch.labels is None:
                raise InputError(f"{self.source.name}: {self.source.no_labels}")
            lacks = is_none(batch.labels) if batch.labels.dtype == object else lacks
        if self.needs_values:
            if batch.targets is None:
                raise InputError(f"{self.source.name}: the frames have no values to learn")
            lacks = lacks | np.isnan(batch.targets).any(1)
        return lacks


def for_training(
    program: Program, hardware: Hardware | None, source: Source, *, hold_out: bool
) -> tuple[Hardware, Examples, Examples | None]:
    """The machine, wired now if need be; the examples to train on; any that are held out."""
    data = _Labelled(source, program)
    outline, trained, tested = data.outline, None, None
    given = np.full(len(outline), None) if outline.labels is None else outline.labels
    with source.blamed():
        found, places = distinct(given)
        classes = (
            hardware.classes
            if hardware
            else wiring.classes_for(program, source, found, len(places))
        )
        labels = classes.numbers_of_distinct(found).take(places)
        if hold_out and program.training.holdout:
            trained, tested = _split(program, source, outline, labels)
    hardware = hardware or wiring.wired_for(program, source, lambda: data.batches(trained), classes)
    train = _on_retina(hardware, data, labels, trained, "training")
    return (
        hardware,
        train,
        None if tested is None else _on_retina(hardware, data, labels, tested, "test"),
    )


def for_testing(hardware: Hardware, source: Source) -> Examples:
    data = _Labelled(source, hardware.program, testing=True)
    with source.blamed():
        labels = class_numbers(hardware, data.outline)
    return _on_retina(hardware, data, labels, None, "test")


def class_numbers(hardware: Hardware, batch: Batch) -> Array:
    if batch.labels is None:
        return np.full(len(batch), UNLABELLED, np.int32)
    return hardware.classes.numbers_of(batch.labels)


def _split(program: Program, source: Source, outline: Batch, labels: Array) -> tuple[Array, Array]:
    labels = labels if program.has_classes else np.zeros_like(labels)
    groups = outline.recordings if outline.groups is None else outline.groups
    is_series = outline.groups is None and (groups is not None or outline.times is not None)
    groups = np.zeros(len(labels), int) if is_series and groups is None else groups
    return holdout.split(
        labels,
        groups,
        program.training.holdout,
        program.seed,
        source.overlap if is_series else None,
    )


def _on_retina(
    hardware: Hardware, data: _Labelled, labels: Array, chosen: Array | None, use: str
) -> Examples:
    """Everything that could refuse these frames does so here, before any weight moves."""
    sensing = Sensing(hardware.intake, data.source.layout, use)
    with data.source.blamed():
        lines = Signals.joined(list(_within_memory(map(sensing.lines, data.batches(chosen)))))
        hardware.require_room_for(lines)
    these, recordings = slice(None) if chosen is None else chosen, data.outline.recordings
    return Examples(
        lines, labels[these], None if recordings is None else recordings[these], sensing.outside
    )


def _within_memory(pieces: Iterable[Signals]) -> Iterator[Signals]:
    size = 0
    for piece in pieces:
        require_memory(size := size + piece.rows.nbytes, "the frames on this retina")
        yield piece
