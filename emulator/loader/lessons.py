"""A whole lesson: the teaching, then the scores."""

from collections.abc import Sequence
from functools import partial

from emulator.engines.base import Engine
from emulator.engines.burst import BurstEngine
from emulator.history.record import FrameSet
from emulator.loader.examples import Examples
from emulator.loader.measures import Measures
from emulator.loader.results import Lesson, Score, confusion_of
from emulator.loader.state import Run
from emulator.loader.teacher import OnProgress, Teacher
from emulator.loader.votes import Votes
from emulator.machine.hardware import Hardware
from emulator.program.quantities import hertz
from hardware_models.counters import by_name


def give_lesson(
    run: Run,
    engine: type[Engine],
    train: Examples,
    test: Examples | None,
    *,
    epochs: int,
    notes: Sequence[str] = (),
    on_progress: OnProgress | None = None,
) -> Lesson:
    program = run.hardware.program
    if program.value_of("device.age") or program.faults.given != program.faults.in_learning:
        run.hardware.for_answers()  # what only the scores use is refused before the work
    hardware, course = run.hardware, run.course_for(FrameSet.of(train.lines, train.labels))
    first_cycle, counted_before = hardware.cycle, hardware.counters.copy()
    teacher = Teacher(
        engine(hardware, train.lines), course, train.labels, run.record, epochs, on_progress
    )
    stop = teacher.run()
    as_left, cycles = hardware.copy(), hardware.cycle - first_cycle
    scorers = [
        partial(score, as_left, None if stop == "interrupted" else each) for each in (train, test)
    ]
    run.tested_on = test
    run.lesson = Lesson(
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
    return run.lesson


def stored_examples(run: Run) -> Examples | None:
    """Those of the course under way, if the run holds them all."""
    if run.course is None or not run.course.examples.kept().all():
        return None
    stored = run.course.examples
    return Examples(
        stored.signals(run.hardware.intake.width), stored.labels().astype("i4"), None, 0
    )


def score(hardware: Hardware, examples: Examples | None) -> Score | None:
    if examples is None:
        return None
    has_sums = examples.recordings is not None or bool(hardware.network)
    reply = BurstEngine(hardware.for_answers(), examples.lines).answer(sums=has_sums)
    votes, measures = Votes(hardware.core.class_units), Measures(hardware)
    if examples.recordings is not None and reply.sums is not None:
        votes.add(examples.recordings, examples.labels, reply.sums)
    measures.add(examples.lines, reply.answers, reply.sums)
    confusion = confusion_of(examples.labels, reply.answers, hardware.classes)
    return Score.of(confusion, reply.counters, examples.outside, votes, measures)
