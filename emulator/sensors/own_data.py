"""The data that a program names or holds."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from emulator.errors import InputError, quoted
from emulator.program.schema import Program
from emulator.program.sensing import Table
from emulator.sensors import array_files, patterns, stimuli
from emulator.sensors.arrays import ArraySource
from emulator.sensors.opening import Opener, open_grid
from emulator.sensors.scenes import SceneSource
from emulator.sensors.source import Source
from emulator.sensors.tables.roles import Wanted
from emulator.sensors.tables.source import TableSource
from hardware_models.vectors import Array


def has_own_data(program: Program) -> bool:
    keys = program.training
    return bool(program.stimuli or program.scene or keys.data) or keys.examples is not None


def can_read_own_data(program: Program) -> bool:
    data = program.training.data
    return Path(data).exists() if data else has_own_data(program)


def own_training_data(name: str, opener: Opener) -> Source:
    program, keys = opener.program, opener.program.training
    if program.stimuli:
        return stimuli.training_stimuli(program, program.stimuli)
    if keys.examples is not None:
        return _examples(f"{name}: training.examples", keys.examples)
    if keys.data:
        return replace(opener, training=True).open(keys.data, keys.labels)
    if program.scene:
        return SceneSource(program, opener.classes, "training scene")
    raise InputError(f"{name}: no data to train on: give a path with --data or training.data")


def own_test_data(opener: Opener) -> Source | None:
    """What goes with the program's own training data, where no holdout takes its place."""
    program, keys = opener.program, opener.program.training
    labelled = opener.labelled_by(Path(keys.labels)) if keys.labels else opener
    opener = (
        labelled if keys.labels and labelled.spans[0].file else opener
    )  # else they are the training data's
    if keys.test:
        return opener.open(keys.test)
    if keys.holdout:
        return None
    if program.stimuli:
        return stimuli.unseen_stimuli(program, program.stimuli)
    return opener.part(Path(keys.data), testing=True) if keys.data else None


def _examples(name: str, rows: list[list[Any]]) -> Source:
    if rows and all(len(row) == 2 and isinstance(row[0], str) for row in rows):
        pictures = [patterns.read_patterns(name, row[0].split()).whole.frames[0] for row in rows]
        return ArraySource(name, pictures, [row[1] for row in rows], white=1)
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


def read_numbers(path: Path) -> Array:
    """A matrix from a table or an array file, with no label and no cell missing."""
    if path.is_file() and array_files.is_array_file(path):
        return ArraySource(path.name, array_files.read_array(path)).whole.frames
    source = TableSource(
        open_grid(path, Table()), Table(), Wanted(labelled=False, takes_words=False)
    )
    numbers = source.read_all().frames
    if any(noun == "row" for noun, _ in source.left_out):
        raise InputError(f"{source.name}: some cells are empty")
    return numbers
