"""Choosing the reader for a file, and finding a program's own data."""

import os
from pathlib import Path
from typing import Any

from emulator.errors import InputError, quoted
from emulator.frames import Layout
from emulator.program.schema import Program, Table
from emulator.sensors import array_files, stimuli
from emulator.sensors.arrays import ArraySource
from emulator.sensors.source import Source
from emulator.sensors.tables.roles import Wanted
from emulator.sensors.tables.source import TableSource
from emulator.sensors.tables.text import TextGrid
from hardware_models.vectors import Array


def open_source(
    given: Any, labels: Any, program: Program, known: Layout | None, *, training: bool = False
) -> Source:
    """A source for a path, arrays, or a source. `known` is the layout that the machine expects."""
    if not isinstance(given, str | os.PathLike | Source):
        return ArraySource("frames", given, labels)
    if labels is not None:
        raise InputError("labels go with an array of frames; a file brings its own")
    if isinstance(given, Source):
        return given
    path = Path(given).expanduser()
    if not path.exists():
        raise InputError(f"{given}: no such file or folder")
    return (None if training else _test_part(path, known)) or _main_part(path, program, known)


def _main_part(path: Path, program: Program, known: Layout | None) -> Source:
    if path.is_dir():
        frames = array_files.frames_file_in(path, testing=False)
        if frames is None:
            raise InputError(
                f"{path}: cannot tell which file in this folder holds the frames: name it"
            )
        path = frames
    if array_files.is_array_file(path):
        return array_files.open_array_file(path, known)
    if path.suffix.lower() == ".npz":
        return array_files.open_npz(path, known, testing=False)  # type: ignore[return-value]
    wanted = Wanted(program.training.label, program.training.group, known)
    return TableSource(TextGrid(path, program.table), program.table, wanted)


def _test_part(path: Path, known: Layout | None) -> Source | None:
    """The frames that a folder or archive sets apart for testing."""
    if path.is_dir():
        frames = array_files.frames_file_in(path, testing=True)
        return array_files.open_array_file(frames, known) if frames else None
    return (
        array_files.open_npz(path, known, testing=True) if path.suffix.lower() == ".npz" else None
    )


def has_own_data(program: Program) -> bool:
    return bool(program.stimuli or program.training.data) or program.training.examples is not None


def own_training_data(name: str, program: Program, known: Layout | None) -> Source:
    keys = program.training
    if program.stimuli:
        return stimuli.training_stimuli(program, program.stimuli)
    if keys.examples is not None:
        return _examples(f"{name}: training.examples", keys.examples)
    if not keys.data:
        raise InputError(f"{name}: no data to train on: give a path with --data or training.data")
    return open_source(keys.data, None, program, known, training=True)


def own_test_data(program: Program, known: Layout) -> Source | None:
    """What goes with the program's own training data, where no holdout takes its place."""
    keys = program.training
    if keys.test:
        return open_source(keys.test, None, program, known)
    if keys.holdout:
        return None
    if program.stimuli:
        return stimuli.unseen_stimuli(program, program.stimuli)
    return _test_part(Path(keys.data), known) if keys.data else None


def _examples(name: str, rows: list[list[Any]]) -> Source:
    for number, row in enumerate(rows, 1):
        if (
            len(row) != len(rows[0])
            or len(row) < 2
            or any(isinstance(cell, str) for cell in row[:-1])
        ):
            wanted = max(1, len(rows[0]) - 1)
            raise InputError(
                f"{name}, row {number}: expected {wanted} numbers and a label, got {quoted(row)}"
            )
    return ArraySource(name, [row[:-1] for row in rows], [row[-1] for row in rows])


def read_wiring(path: str) -> Array:
    if not Path(path).is_file():
        raise InputError(f"association.wiring: no such file: {path}")
    if array_files.is_array_file(Path(path)):
        return ArraySource(Path(path).name, array_files.read_array(Path(path))).read_all().frames
    source = TableSource(TextGrid(Path(path), Table()), Table(), Wanted(labelled=False))
    wires = source.read_all().frames
    if any(noun == "row" for noun, _ in source.left_out):
        raise InputError(
            f"{source.name}: every A-unit needs all its wires, and some cells are empty"
        )
    return wires
