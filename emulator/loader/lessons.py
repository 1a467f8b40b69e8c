"""A whole lesson: the teaching, then the scores."""

from collections.abc import Sequence
from functools import partial

from emulator.engines.base import Engine
from emulator.engines.burst import BurstEngine
from emulator.loader.course import Course
from emulator.loader.examples import Examples
from emulator.loader.results import Lesson, Score, confusion_of
from emulator.loader.teacher import OnProgress, Teacher
from emulator.loader.votes import Votes
from emulator.machine.hardware import Hardware
from emulator.program.quantities import hertz
from hardware_models.counters import by_name


def give_lesson(
    engine: Engine,
    course: Course,
    train: Examples,
    test: Examples | None,
    *,
    epochs: int,
    notes: Sequence[str],
    on_progress: OnProgress | None,
) -> Lesson:
    hardware = engine.hardware
    first_cycle, counted_before = hardware.cycle, hardware.counters.copy()
    teacher = Teacher(engine, course, epochs, on_progress)
    stop = teacher.run()
    as_left = hardware.copy()
    scorers = [
        partial(score, as_left, None if stop == "interrupted" else each) for each in (train, test)
    ]
    cycles = hardware.cycle - first_cycle
    return Lesson(
        stop=stop,
        epochs=teacher.epochs,
        frames=teacher.frames,
        corrections=teacher.corrections,
        cycles=cycles,
        seconds=float(cycles / hertz(hardware.program.clock.frequency)),
        classes=list(hardware.classes.labels),
        **by_name(hardware.counters - counted_before),
        curve=course.tally.curve[teacher.first_pass : course.passes_begun].tolist(),
        notes=list(notes),
        _scorers=(scorers[0], scorers[1]),
    )


def score(hardware: Hardware, examples: Examples | None) -> Score | None:
    if examples is None:
        return None
    reply, votes = (
        BurstEngine(hardware, examples.lines).answer(sums=examples.recordings is not None),
        Votes(),
    )
    if examples.recordings is not None and reply.sums is not None:
        votes.add(examples.recordings, examples.labels, reply.sums)
    confusion = confusion_of(examples.labels, reply.answers, len(hardware.classes))
    return Score.of(confusion, reply.counters, examples.outside, votes)
