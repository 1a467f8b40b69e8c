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
        return opener.valued(_examples(f"{name}: training.examples", keys.examples, program))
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
    part = opener.part(Path(keys.data), testing=True) if keys.data else None
    return part and opener.valued(part)


def _examples(name: str, rows: list[list[Any]], program: Program) -> Source:
    if rows and all(len(row) == 2 and isinstance(row[0], str) for row in rows):
        pictures = [patterns.read_patterns(name, row[0].split()).whole.frames[0] for row in rows]
        return ArraySource(name, pictures, [row[1] for row in rows], white=1)
    is_taught = program.has_classes or program.takes_values_as_labels
    has_label = is_taught or any(row and isinstance(row[-1], str) for row in rows)
    count = max(1, len(rows[0]) - has_label) if rows else 1
    for number, row in enumerate(rows, 1):
        if len(row) != count + has_label or any(isinstance(cell, str) for cell in row[:count]):
            raise InputError(
                f"{name}, row {number}: expected {count} numbers{' and a label' * has_label}, got "
                f"{quoted(row)}"
            )
    columns = [
        each - 1 for each in program.target_columns if isinstance(each, int) and each <= count
    ]
    if len(columns) < len(program.target_columns):
        raise InputError(f"{name}: a layer's targets must be column numbers from 1 to {count}")
    return ArraySource(
        name,
        [[cell for place, cell in enumerate(row[:count]) if place not in columns] for row in rows],
        [row[-1] for row in rows] if has_label else None,
        targets=[[row[place] for place in columns] for row in rows] if columns else None,
    )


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
