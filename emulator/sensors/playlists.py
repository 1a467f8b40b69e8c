"""Several recordings, one after another."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.sensors.source import NoFramesError, Source


class Track(NamedTuple):
    name: str
    label: object  # None leaves it its own labels, if it has any
    open: Callable[[Layout | None], Source]


class Playlist(Source):
    """Each recording starts one frame's spacing after the last frame of the one before."""

    no_labels = (
        "the recordings have no labels: use a subfolder for each class, or a table of labels"
    )

    def __init__(
        self, name: str, tracks: Iterable[Track], first: Source, known: Layout | None
    ) -> None:
        super().__init__(name, first.layout)
        self.tracks, self.known = tracks, known or first.layout
        self.once, self.overlap, self.typed_by_hand = (
            iter(tracks) is tracks,
            first.overlap,
            first.typed_by_hand,
        )

    def _batches(self) -> Iterator[Batch]:
        next_start, spacing = Fraction(0), Fraction(0)
        self.recording_names.clear()
        for number, track in enumerate(self.tracks):
            self.recording_names.append(track.name)
            source, shift, last = track.open(self.known), None, None
            if source.layout.shape != self.layout.shape:
                raise InputError(
                    f"{track.name}: has frames of shape {source.layout.shape}, and the first file "
                    f"{self.layout.shape}"
                )
            try:
                for batch in source.batches():
                    if batch.times is not None:
                        shift = next_start - batch.second(0) if shift is None else shift
                        before, last = last, batch.second(-1)
                        before = batch.second(-2) if len(batch) > 1 else before
                        if before is not None:
                            spacing = last - before
                        elif batch.spans is not None:
                            spacing = int(batch.spans[-1]) * batch.tick
                        next_start = last + shift + spacing
                    yield self._marked(batch, number, track, shift or 0)
            except NoFramesError:
                self.leave_out("file", "with no frames", track.name)
            self.take_notes_of(source, f"{track.name} ")

    def _marked(self, batch: Batch, number: int, track: Track, shift: Fraction | int) -> Batch:
        keeps_labels = track.label is None and batch.labels is not None
        is_recording = batch.recordings is not None or batch.times is not None
        rows = (
            [track.name] * len(batch)
            if batch.rows is None
            else [f"{track.name}:{row}" for row in batch.rows.tolist()]
        )
        return replace(
            batch,
            labels=batch.labels if keeps_labels else np.full(len(batch), track.label, object),
            recordings=np.full(len(batch), number) if is_recording else None,
            rows=np.array(rows, object),
            origin=batch.origin + shift,
        )
