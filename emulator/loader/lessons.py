"""A whole lesson: the teaching, then the scores."""

from collections.abc import Sequence

from emulator.engines.base import Engine
from emulator.loader.course import Course
from emulator.loader.examples import Examples
from emulator.loader.results import Lesson, Score
from emulator.loader.teacher import OnProgress, Teacher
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
    scores = [None, None]
    try:
        if stop != "interrupted":
            scores = [
                score(engine, train),
                test and score(type(engine)(hardware, test.lines), test),
            ]  # type: ignore[list-item]
    except KeyboardInterrupt:
        stop = "interrupted"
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
        train=scores[0],
        test=scores[1],
        notes=list(notes),
    )


def score(engine: Engine, examples: Examples) -> Score | None:
    return Score.of(
        engine.answer(), examples.labels, len(engine.hardware.classes), examples.outside
    )
