"""Choosing the reader for whatever a user hands in."""

import itertools
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.files import as_path
from emulator.frames import Layout
from emulator.program.schema import Program
from emulator.program.sensing import Table
from emulator.sensors import array_files, event_files, folders, patterns
from emulator.sensors.arrays import ArraySource, LabelsAsTargets
from emulator.sensors.events import EventFrames, resolution_for
from emulator.sensors.iterables import READERS, IterableSource, split_item
from emulator.sensors.pictures import Animation, Pictures, is_animated
from emulator.sensors.playlists import Playlist, Track
from emulator.sensors.scenes import SceneSource
from emulator.sensors.source import Source
from emulator.sensors.spans import Labelled, Span, read_spans, spans_for
from emulator.sensors.tables import workbook
from emulator.sensors.tables.grid import Grid
from emulator.sensors.tables.pipe import PipeGrid
from emulator.sensors.tables.roles import Wanted
from emulator.sensors.tables.source import TableSource, as_label
from emulator.sensors.tables.text import TextGrid
from emulator.sensors.video import Video
from emulator.sensors.windows import Sampled, Windowed

_ENDINGS = {
    "picture": ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .pbm .pgm .ppm .pnm",
    "video": ".mp4 .m4v .mov .avi .mkv .webm .mpg .mpeg .ts .ogv .wmv .flv",
    "camera": ".aedat4 .aedat .raw .es",
    "n-mnist": ".bin",
    "table": ".csv .tsv .tab .txt .dat .data .log " + " ".join(workbook.ENDINGS),
}
_KINDS = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}


def kind_of(path: Path) -> str | None:
    if path.suffix.lower() in READERS:
        return "own"
    if array_files.is_array_file(path):
        return "array"
    if path.stem.upper() in ("README", "LICENSE", "LICENCE"):
        return None
    return _KINDS.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def open_grid(path: Path, keys: Table) -> Grid:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    return (workbook.WorkbookGrid if path.suffix.lower() in workbook.ENDINGS else TextGrid)(
        path, keys
    )


@dataclass(frozen=True)
class Opener:
    """Opens sources for a program. `known` and `classes` are its machine's, once that is wired."""

    program: Program
    known: Layout | None = None
    classes: Sequence[object] | None = None
    training: bool = False  # whether to take a data set's training part, not its test part
    one_by_one: bool = False
    labels_file: Path | None = None
    spans: Sequence[Span] = ()
    labelled: bool = True  # false where a subfolder gives the label

    def open(self, given: Any, labels: Any = None, times: Any = None) -> Source:
        """`labels` is an array beside an array, or else the path of a table of labels."""
        return self.valued(self._open(given, labels, times))

    def valued(self, source: Source) -> Source:
        """Labels are values, where the machine is taught those and no classes."""
        are_values = self.program.has_values and not self.program.has_classes
        return LabelsAsTargets(source, source.layout) if are_values else source

    def _open(self, given: Any, labels: Any, times: Any) -> Source:
        if isinstance(labels, str | os.PathLike):
            return self.labelled_by(Path(labels))._open(given, None, times)
        if isinstance(given, Source):
            return given
        if not isinstance(given, str | os.PathLike):
            return self._in_memory(given, labels, times)
        if labels is not None or times is not None:
            raise InputError("labels and times go with an array of frames; a file brings its own")
        if isinstance(given, str) and "\n" in given:
            return patterns.read_patterns("pattern", given.splitlines())
        path = as_path(given)
        if given == "-":
            return self._table(path, partial(self._pipe, "standard input", sys.stdin.buffer))
        if str(given) == "scene" and not path.exists():
            return SceneSource(
                self.program, self.classes or None, "training scene" if self.training else "scene"
            )
        if not path.exists():
            raise InputError(f"{given}: no such file or folder")
        source = (None if self.training else self.part(path, testing=True)) or self.part(
            path, testing=False
        )
        assert source
        return source

    def labelled_by(self, path: Path) -> "Opener":
        return replace(
            self, labels_file=path, spans=read_spans(open_grid(path, Table()), self.program.sensor)
        )

    def part(self, path: Path, *, testing: bool) -> Source | None:
        """The frames that a folder or archive sets apart for testing, or else its others."""
        if path.suffix.lower() == ".npz":
            source = array_files.open_npz(
                path, self.known, testing=testing, labelled=self._has_own_labels
            )
            return source and self._as_log(source, path)
        folder = folders.unpacked(path) if path.name.lower().endswith(folders.ARCHIVES) else path
        if not folder.is_dir():
            return None if testing else self._file(path)
        if frames := array_files.frames_file_in(folder, testing=testing):
            return self._file(frames)
        chosen = folders.part_of(folder, testing=testing)
        name = path.resolve().name
        return (
            self._folder(name if chosen == folder else f"{name}/{chosen.name}", chosen)
            if chosen
            else None
        )

    def _file(self, path: Path) -> Source:
        kind, sensor = kind_of(path), self.program.sensor
        declared = (sensor.resolution[0], sensor.resolution[1]) if sensor.resolution else None
        if kind == "own":
            return self._in_memory(iter(READERS[path.suffix.lower()](path)), None, None)
        if not path.is_file():
            return self._table(path, partial(self._pipe, path.name, path.open("rb")))
        if kind in ("camera", "n-mnist"):
            opener = event_files.open_camera_file if kind == "camera" else event_files.open_n_mnist
            return self._with_spans(
                EventFrames(opener(path, declared), self.program, self.known), path
            )
        if kind == "array":
            if event_files.is_events(array := array_files.read_array(path)):
                return self._with_spans(self._events(path.name, array), path)
            return self._as_log(
                array_files.with_labels_beside(
                    path, array, self.known, labelled=self._has_own_labels
                ),
                path,
            )
        if kind in ("picture", "video"):
            if kind == "picture" and not is_animated(path):
                return Pictures(path.name, [path], None, self._shape)
            return self._with_spans(
                (Video if kind == "video" else Animation)(path, self._shape), path
            )
        grid = open_grid(path, self.program.table)
        if isinstance(grid, TextGrid) and patterns.is_pattern(
            " ".join(row.cells) for row in grid.sample
        ):
            return patterns.read_patterns(path.name, grid.lines())
        return self._table(path, lambda _: grid)

    def _folder(self, name: str, folder: Path) -> Source:
        spans_file = self.labels_file and self.labels_file.resolve()
        found = [
            path
            for path in folders.files_under(folder)
            if not spans_file or path.resolve() != spans_file
        ]
        kinds = list(map(kind_of, found))
        if not any(kinds):
            raise InputError(f"{name}: found no pictures, recordings or tables in it")
        kind = Counter(filter(None, kinds)).most_common(1)[0][0]
        paths = [path for path, each in zip(found, kinds, strict=True) if each == kind]
        depth = len(folder.parts)
        labels = [
            as_label(path.parts[depth]) if len(path.parts) > depth + 1 else None for path in paths
        ]
        has_labels = any(label is not None for label in labels) and not self.labels_file
        opener = replace(self, labelled=not has_labels)
        first = opener._file(paths[0])
        source: Source
        if isinstance(first, Pictures):
            source = Pictures(
                name, paths, np.array(labels, object) if has_labels else None, first.layout.shape
            )
        else:
            if len(paths) > 1 and self.labels_file and self.spans[0].file is None:
                raise InputError(
                    f'{self.labels_file.name}: needs a column "file", as {name} has several '
                    "recordings"
                )
            tracks = [
                Track(
                    path.relative_to(folder).as_posix(),
                    label if has_labels else None,
                    partial(opener._track, path),
                )
                for path, label in zip(paths, labels, strict=True)
            ]
            source = Playlist(name, tracks, first, self.known)
        source.passed_over = [
            path.relative_to(folder).as_posix()
            for path, each in zip(found, kinds, strict=True)
            if each != kind
        ]
        return source

    def _track(self, path: Path, known: Layout | None) -> Source:
        return replace(self, known=known)._file(path)

    def _in_memory(self, given: Any, labels: Any, times: Any) -> Source:
        if event_files.is_events(given):
            if labels is not None:
                return self._recordings([(given, labels)], [given])
            return self._with_spans(self._events("events", given), Path())
        is_sequence = isinstance(given, list | tuple)
        first = given[0] if is_sequence and given else None
        is_plain = (
            is_sequence and split_item(first)[0] is first and not event_files.is_events(first)
        )
        if hasattr(given, "__array__") or is_plain or not _is_iterable(given):
            is_samples = isinstance(self.program.sensor.window, int) and np.ndim(given) == 1
            frames = np.asarray(given)[:, None] if is_samples else given
            labels, targets = self._labels_and_targets(labels)
            source = ArraySource("frames", frames, labels, times=times, targets=targets)
            return self._as_log(source, Path())
        extras = [each for each in (labels, times) if each is not None]
        if extras:
            given = _zipped(given, labels, times)
        items = iter(given := list(given) if is_sequence else given)
        if (first := next(items, None)) is None:
            raise InputError("frames: no rows of data")
        if event_files.is_events(split_item(first)[0]):
            sized = [split_item(item)[0] for item in (given if is_sequence else [first])]
            return self._recordings(
                given if is_sequence else itertools.chain([first], items), sized
            )
        return self._as_log(IterableSource(first, items, one_by_one=self.one_by_one), Path())

    def _labels_and_targets(self, given: Any) -> tuple[Any, Any]:
        """A machine that is taught both takes them as a pair."""
        if not self.program.has_values or given is None:
            return given, None
        if not self.program.has_classes:
            return None, given
        return given if isinstance(given, tuple) and len(given) == 2 else (given, None)

    def _recordings(self, items: Iterable[Any], sized: list[Any]) -> Source:
        resolution = resolution_for(self.program, self.known, sized)
        tracks: Iterable[Track] = (
            Track(f"recording {number}", label, partial(self._sized_events, events, resolution))
            for number, (events, label, _) in enumerate(map(split_item, items))
        )
        first = self._sized_events(sized[0], resolution, self.known)
        return Playlist(
            "events", list(tracks) if isinstance(items, list) else tracks, first, self.known
        )

    def _events(self, name: str, events: Any) -> Source:
        return self._sized_events(
            events, resolution_for(self.program, self.known, [events]), self.known, name
        )

    def _sized_events(
        self, events: Any, resolution: tuple[int, int], known: Layout | None, name: str = "events"
    ) -> Source:
        if not event_files.is_events(events):
            raise InputError("events: expected arrays with the fields x, y, t and p")
        return EventFrames(
            event_files.of_array(name, events)._replace(resolution=resolution), self.program, known
        )

    def _pipe(self, name: str, pipe: Any, wanted: Wanted) -> Grid:
        return PipeGrid(name, pipe, self.program.table, wanted.names())

    def _table(self, path: Path, grid_for: Callable[[Wanted], Grid]) -> Source:
        training, sensor = self.program.training, self.program.sensor
        wanted = Wanted(
            training.label,
            training.group,
            sensor.time,
            self.known,
            self._has_own_labels,
            not sensor.window,
            tuple(self.program.target_columns),
            self.labelled and not self._needs_labels,
        )
        return self._as_log(TableSource(grid_for(wanted), self.program.table, wanted, sensor), path)

    def _as_log(self, source: Source, path: Path) -> Source:
        """A table's rows are samples, where the program has a window."""
        keys = self.program.sensor
        is_log = keys.window and source.layout.kind == "table"
        source = self._with_spans(
            Sampled(source, keys) if is_log and keys.sample_rate else source, path
        )
        classes = self.classes or self.program.training.classes or ()
        return (
            Windowed(source, keys, classes if self.program.has_classes else None)
            if is_log
            else source
        )

    def _with_spans(self, source: Source, path: Path) -> Source:
        return Labelled(source, spans_for(self.spans, path)) if self.labels_file else source

    @property
    def _has_own_labels(self) -> bool:
        return self.labelled and not self.labels_file and self._needs_labels

    @cached_property
    def _needs_labels(self) -> bool:
        return self.program.has_classes or self.program.takes_values_as_labels

    @cached_property
    def _shape(self) -> tuple[int, ...] | None:
        shape = self.known.shape if self.known else self.program.retina.shape
        return tuple(shape[:2]) if shape and len(shape) > 1 else None


def _is_iterable(given: Any) -> bool:
    return hasattr(given, "__iter__") or hasattr(given, "__getitem__")


def _zipped(frames: Iterable[Any], labels: Any, times: Any) -> Iterable[tuple[Any, ...]]:
    missing = object()
    given = [frames, *(each for each in (labels, times) if each is not None)]
    for frame, *rest in itertools.zip_longest(*given, fillvalue=missing):
        if any(each is missing for each in (frame, *rest)):
            raise InputError("frames: expected one label or time for each frame")
        yield (frame, *rest) if labels is not None else (frame, None, *rest)
