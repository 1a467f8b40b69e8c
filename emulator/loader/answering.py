"""Answering a source's frames, off the machine's clock."""

from dataclasses import dataclass

import numpy as np

from emulator.engines.base import Engine, Reply
from emulator.loader.examples import on_retina
from emulator.loader.results import Score
from emulator.machine.hardware import Hardware
from emulator.sensors.source import Source
from hardware_models.counters import ACCUMULATOR_OVERFLOWS, TIES
from hardware_models.vectors import Array


@dataclass(frozen=True)
class Answers:
    """What the machine made of some frames. Each array has a row for each frame."""

    labels: Array
    sums: Array | None  # d for each R-unit, where asked for
    rows: Array  # a table's row numbers, from 1; else the frames' numbers, from 0
    score: Score | None  # where the frames came with labels
    outside_range: int
    accumulator_overflows: int
    ties: int
    notes: list[str]


def answer_all(
    hardware: Hardware, source: Source, engine: type[Engine], *, sums: bool, scored: bool
) -> Answers:
    replies, labels, rows, outside = [], [], [], 0
    for batch in source.large_batches():
        with source.blamed():
            shown = on_retina(hardware, batch if scored else batch.without_labels())
        replies.append(engine(hardware, shown.lines).answer(sums=sums))
        labels.append(shown.labels)
        rows += [] if batch.rows is None else [batch.rows]
        outside += shown.outside
    reply = Reply.joined(replies)
    return Answers(
        hardware.classes.labels_of(reply.answers),
        reply.sums,
        np.concatenate(rows) if rows else np.arange(len(reply.answers)),
        Score.of(reply, np.concatenate(labels), len(hardware.classes), outside) if scored else None,
        outside,
        int(reply.counters[ACCUMULATOR_OVERFLOWS]),
        int(reply.counters[TIES]),
        source.notes(),
    )
