"""Wiring a machine for the first frames that it meets."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.machine.calibration import Batches, calibrate, needs_data
from emulator.machine.classes import Classes, distinct
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Intake
from emulator.program.reading import changed
from emulator.program.schema import Program
from emulator.sensors.device_steps import read_steps
from emulator.sensors.own_data import read_numbers
from emulator.sensors.source import Source


def with_measured_steps(name: str, program: Program) -> Program:
    """A device's table in the place of its file's name, so that a run holds it."""
    path = program.device and program.device.steps
    if not isinstance(path, str):
        return program
    return changed(name, program, {"device.steps": read_steps(Path(path))}, wired=False)


def looks_measured(values: Sequence[object], frames: int) -> bool:
    """Whether a column with these different values is unlikely to hold classes."""
    fractions = sum(isinstance(value, float) and not value.is_integer() for value in values)
    return fractions > 10 or len(values) > max(64, frames // 2)


def classes_for(program: Program, source: Source, found: Sequence[Any], frames: int) -> Classes:
    if program.training.classes is not None:
        return Classes(tuple(program.training.classes), program.has_classes)
    if not program.has_classes:
        named = sorted((each for each in found if each is not None), key=str)
        return Classes(() if looks_measured(found, 0) else tuple(named), are_taught=False)
    if source.typed_by_hand and looks_measured(found, frames):
        raise InputError(
            f'the label column, "{source.layout.label or "the last"}", seems to hold measurements '
            "or names, not classes: name the right one in training.label, or list training.classes"
        )
    return Classes.found_in(found, typed_by_hand=source.typed_by_hand)


def wired_for(
    program: Program, source: Source, batches: Batches, classes: Classes, *, streams: bool = False
) -> Hardware:
    with source.blamed():
        intake = calibrate(program, source.layout, batches)
    if streams and intake.scales:
        intake = replace(intake, scales=intake.scales.for_stream())
    return _assemble(intake, classes)


def wired_for_stream(program: Program, source: Source) -> tuple[Hardware, Iterator[Batch]]:
    """The machine and the source's batches. One that can be read only once shows a prefix."""
    looked_at, batches, frames = source.batches, source.batches(), 0
    has_classes = program.training.classes is not None or not program.has_classes
    is_settled = has_classes and not needs_data(program, source.layout)
    if source.once:
        prefix, wanted = [], 0 if is_settled else program.sensor.prefix
        taken = []
        while wanted > 0 and (batch := next(batches, None)):
            taken.append(batch)
            prefix.append(batch[:wanted])
            wanted -= len(batch)
        looked_at, batches = lambda: iter(prefix), itertools.chain(taken, batches)  # type: ignore[assignment,misc]
    found: dict[Any, None] = {}
    for batch in looked_at() if program.training.classes is None else ():
        frames += len(batch)
        found |= dict.fromkeys([] if batch.labels is None else distinct(batch.labels)[0])
    with source.blamed():
        classes = classes_for(program, source, list(found), frames)
    return wired_for(program, source, looked_at, classes, streams=True), batches


def without_data(program: Program, layout: Layout | None) -> Hardware:
    """The machine of a program that leaves nothing to be measured, for frames of `layout`."""
    keys, classes = program.retina, program.training.classes
    given = layout or Layout("table", tuple(keys.shape or ()))
    unknown = {
        "retina.shape": not given.shape,
        "retina.range": needs_data(program, given),
        "training.classes": program.has_classes and not classes,
    }
    if any(unknown.values()):
        raise InputError(
            "train the machine first, or give "
            f"{' and '.join(key for key in unknown if unknown[key])}"
        )
    return _assemble(
        calibrate(program, given, list), Classes(tuple(classes or ()), program.has_classes)
    )


def _assemble(intake: Intake, classes: Classes) -> Hardware:
    wiring = intake.program.association and intake.program.association.wiring
    return Hardware(intake, classes, read_numbers(Path(wiring)) if wiring else None)
