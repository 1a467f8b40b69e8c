"""Answering a source's frames, off the machine's clock."""

from dataclasses import dataclass

import numpy as np

from emulator.engines.base import Engine, Reply
from emulator.loader.examples import class_numbers
from emulator.loader.measures import Measures, values_of
from emulator.loader.results import RecordingAnswer, Score, confusion_of, recording_answers
from emulator.loader.votes import Votes
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing
from emulator.sensors.source import Source
from hardware_models.counters import ACCUMULATOR_OVERFLOWS, TIES
from hardware_models.vectors import Array


@dataclass(frozen=True)
class Answers:
    """What the machine made of some frames. Each array has a row for each frame."""

    labels: Array  # or, where no classes are taught, the winning unit, with -1 for none
    values: Array | None  # a network's real outputs, where it has any
    sums: Array | None  # d for each R-unit, where asked for
    rows: Array  # a table's row numbers, from 1; a folder's file names; else numbers from 0
    recordings: list[RecordingAnswer]
    score: Score | None  # where the frames came with labels
    outside_range: int
    accumulator_overflows: int
    ties: int
    notes: list[str]


def answer_all(
    hardware: Hardware, source: Source, engine: type[Engine], *, sums: bool, scored: bool
) -> Answers:
    hardware, done = hardware.for_answers(), 0
    sensing, votes = (
        Sensing(hardware.intake, source.layout, "answers"),
        Votes(hardware.core.class_units),
    )
    measures, sums = Measures(hardware), sums or bool(hardware.network)
    replies, labels, rows = [], [], []
    for batch in source.batches(large=True):
        with source.blamed():
            labels.append(class_numbers(hardware, batch if scored else batch.without_labels()))
            lines = sensing.lines(batch)
        reply = engine(hardware, lines).answer(
            sums=sums or batch.recordings is not None, first=done
        )
        done += len(lines)
        if batch.recordings is not None and reply.sums is not None:
            votes.add(batch.recordings, labels[-1], reply.sums)
        if scored:
            measures.add(lines, reply.answers, reply.sums)
        replies.append(reply if sums else reply._replace(sums=None))
        rows += [] if batch.rows is None else [batch.rows]
    reply, classes = Reply.joined(replies), hardware.classes
    return Answers(
        classes.labels_of(reply.answers),
        values_of(hardware, reply.sums),
        reply.sums,
        np.concatenate(rows) if rows else np.arange(len(reply.answers)),
        recording_answers(votes, classes, source.recording_names),
        Score.of(
            confusion_of(np.concatenate(labels), reply.answers, classes),
            reply.counters,
            sensing.outside,
            votes,
            measures,
        )
        if scored
        else None,
        sensing.outside,
        int(reply.counters[ACCUMULATOR_OVERFLOWS]),
        int(reply.counters[TIES]),
        source.notes(),
    )
