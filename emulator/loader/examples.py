"""From sources to examples on the retina, wiring a machine for them where there is none yet."""

from dataclasses import dataclass, replace

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout, is_none
from emulator.loader import holdout
from emulator.machine.classes import Classes, distinct
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Intake
from emulator.program.schema import Program
from emulator.sensors.opening import read_wiring
from emulator.sensors.source import Source
from hardware_models.reinforcement import UNLABELLED
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@dataclass(frozen=True)
class Examples:
    lines: Signals
    labels: Array  # class numbers
    outside: int  # inputs outside the retina's range


def assemble(program: Program, intake: Intake, classes: Classes) -> Hardware:
    wiring = program.association and program.association.wiring
    return Hardware(program, intake, classes, read_wiring(wiring) if wiring else None)


def for_training(
    program: Program, hardware: Hardware | None, source: Source, *, hold_out: bool
) -> tuple[Hardware, Examples, Examples | None]:
    """The machine, the examples to train on, and any that are held out."""
    batch = _labelled(source)
    with source.blamed():
        assert batch.labels is not None
        found, places = distinct(batch.labels)
        classes = hardware.classes if hardware else _classes(program, source, found, len(batch))
        labels = classes.numbers_of_distinct(found).take(places)
        if None in found:
            raise InputError(f"frame {np.argmax(labels == UNLABELLED)} has no label")
        held = None
        if hold_out and program.training.holdout:
            kept, tested = holdout.split(batch, labels, program.training.holdout, program.seed)
            held = batch[tested], labels[tested]
            batch, labels = batch[kept], labels[kept]
        intake = (
            hardware.intake if hardware else Intake.measured(program.retina, source.layout, batch)
        )
    hardware = hardware or assemble(program, intake, classes)
    with source.blamed():
        return hardware, on_retina(hardware, batch, labels), held and on_retina(hardware, *held)


def without_data(program: Program, layout: Layout | None) -> Hardware:
    """The machine of a program that leaves nothing to be measured, for frames of `layout`."""
    keys, classes = program.retina, program.training.classes
    layout = layout or (Layout("table", tuple(keys.shape)) if keys.shape else None)
    if layout is None or classes is None or not (keys.range or keys.code == "direct"):
        unknown = {
            "retina.shape": not layout,
            "retina.range": not keys.range and keys.code != "direct",
            "training.classes": not classes,
        }
        raise InputError(
            "train the machine first, or give "
            f"{' and '.join(key for key in unknown if unknown[key])}"
        )
    intake = Intake.measured(keys, replace(layout, words={}), Batch(np.empty(0)))
    return assemble(program, intake, Classes(tuple(classes)))


def for_testing(hardware: Hardware, source: Source) -> Examples:
    batch = _labelled(source)
    with source.blamed():
        return on_retina(hardware, batch)


def on_retina(hardware: Hardware, batch: Batch, labels: Array | None = None) -> Examples:
    """Everything that could refuse these frames does so here, before any weight moves."""
    if labels is None and batch.labels is not None:
        labels = hardware.classes.numbers_of(batch.labels)
    lines, outside = hardware.intake.convert(batch)
    hardware.require_room_for(lines)
    return Examples(
        lines, np.full(len(batch), UNLABELLED, np.int32) if labels is None else labels, outside
    )


def _labelled(source: Source) -> Batch:
    batch = source.read_all()
    if batch.labels is None:
        raise InputError(f"{source.name}: {source.no_labels}")
    if batch.rows is not None and batch.labels.dtype == object:
        unlabelled = is_none(batch.labels)
        for row in batch.rows[unlabelled]:
            source.leave_out("row", "with no label", f"row {row}")
        if unlabelled.all():
            raise InputError(f"{source.name}: no row has a label")
        return batch[~unlabelled] if unlabelled.any() else batch
    return batch


def _classes(program: Program, source: Source, found: list[object], frames: int) -> Classes:
    if program.training.classes is not None:
        return Classes(tuple(program.training.classes))
    if source.typed_by_hand and looks_measured(found, frames):
        raise InputError(
            f'the label column, "{source.layout.label}", seems to hold measurements or names, not '
            "classes: name the right one in training.label, or list training.classes"
        )
    return Classes.found_in(found, typed_by_hand=source.typed_by_hand)  # type: ignore[arg-type]


def looks_measured(values: list[object], frames: int) -> bool:
    """Whether a column with these different values is unlikely to hold classes."""
    fractions = sum(isinstance(value, float) and not value.is_integer() for value in values)
    return fractions > 10 or len(values) > max(64, frames // 2)
