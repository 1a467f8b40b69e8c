"""The Python API, which the command line and every view use too."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from emulator.engines import engine_named
from emulator.errors import InputError
from emulator.files import PathLike
from emulator.loader import examples, wiring
from emulator.loader.answering import Answers, answer_all
from emulator.loader.course import Course
from emulator.loader.lessons import give_lesson
from emulator.loader.results import Interrupted, Lesson
from emulator.loader.teacher import OnProgress
from emulator.machine.association import AssociationLayer
from emulator.machine.classes import Label
from emulator.machine.hardware import Hardware
from emulator.program.reading import as_tree, changed, checked, read_program
from emulator.program.schema import Program
from emulator.records.run_file import load_run, save_run
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import has_own_data, own_test_data, own_training_data
from emulator.sensors.source import Source
from emulator.streams.results import StreamReport, TimedAnswers
from emulator.streams.runner import OnAnswers, Stream
from hardware_models.vectors import Array

__all__ = [
    "Answers",
    "Interrupted",
    "Lesson",
    "Machine",
    "StreamReport",
    "TimedAnswers",
    "build",
    "load",
]


class Machine:
    """A machine and its registers. `emulator.build` and `emulator.load` make one.

    Wherever frames are taken, they may be an array with a row or picture for each frame, or the
    path of a data file.
    """

    def __init__(self, name: str, program: Program, hardware: Hardware | None = None) -> None:
        self.name, self.program = name, program
        self.lesson: Lesson | None = None  # the latest
        self._hardware = hardware  # wired at the first training, which measures the retina's range
        self._preview: Hardware | None = None
        self._course: Course | None = None

    def train(
        self,
        frames: Any = None,
        labels: Any = None,
        *,
        test: Any = None,
        epochs: int | None = None,
        engine: str = "burst",
        on_progress: OnProgress | None = None,
    ) -> Lesson:
        """Give a lesson, from the present weights; with no frames, on the program's own data.

        `test` is a path or a pair (frames, labels), and takes the place of any holdout.
        """
        engine_type = engine_named(engine)
        if epochs is not None:
            epochs = read_program({"training": {"epochs": epochs}})[1].training.epochs
        if frames is None and labels is not None:
            raise InputError("labels were given without frames")
        source = self._training_source(frames, labels)
        hold_out = test is None and not (frames is None and self.program.training.test)
        hardware, train, tested = examples.for_training(
            self.program, self._hardware, source, hold_out=hold_out
        )
        test_source = self._test_source(test, hardware, own=frames is None)
        if test_source:
            tested = examples.for_testing(hardware, test_source)

        self._hardware = hardware
        if not (self._course and self._course.has_examples(train.lines, train.labels)):
            self._course = Course.begin(hardware, train.lines, train.labels)
        self.lesson = give_lesson(
            engine_type(hardware, train.lines),
            self._course,
            train,
            tested,
            epochs=self.program.training.epochs if epochs is None else epochs,
            notes=source.notes() + (test_source.notes() if test_source else []),
            on_progress=on_progress,
        )
        if self.lesson.stop == "interrupted":
            raise Interrupted(self.lesson)
        return self.lesson

    def predict(self, frames: Any, *, engine: str = "burst") -> Array:
        """The answer to each frame, as one of the labels that the machine was taught."""
        return self.answer(frames, engine=engine, scored=False).labels

    def answer(
        self,
        frames: Any,
        labels: Any = None,
        *,
        sums: bool = False,
        scored: bool = True,
        engine: str = "burst",
    ) -> Answers:
        """`predict` in full: with the score, the counts and, on request, each R-unit's sum."""
        hardware = self._hardware or self._untrained()
        source = self._opener(hardware).open(frames, labels)
        if hardware is None:
            hardware = self._preview = wiring.without_data(self.program, source.layout)
        return answer_all(hardware, source, engine_named(engine), sums=sums, scored=scored)

    def stream(
        self,
        source: Any,
        labels: Any = None,
        *,
        times: Any = None,
        learn: bool = False,
        settings: Mapping[str, Any] | None = None,
        engine: str = "burst",
        on_answers: OnAnswers | None = None,
        on_progress: Callable[[int], None] | None = None,
    ) -> StreamReport:
        """Offer frames in emulated time. With `learn`, each is answered and then learnt from.

        `source` may also be "-" for standard input, "scene", or any iterable of frames or of
        (frame, label) or (frame, label, seconds). `settings` are dotted keys for this stream alone.
        `on_answers` gets the answers as they are made, `on_progress` the count of frames offered.
        """
        engine_type, settings = engine_named(engine), dict(settings or {})
        if settings.keys() & {"sensor.rate", "sensor.arrivals"}:
            settings.setdefault("sensor.timestamps", False)
        own = self._hardware or (None if learn else self._untrained())
        program = changed(self.name, self.program, settings, wired=own is not None or learn)
        hardware = own and own.reprogrammed(program)
        opener = replace(self._opener(hardware), program=program, one_by_one=on_answers is not None)
        opened = opener.open(source, labels, times)
        if hardware:
            batches = opened.batches()
        else:
            hardware, batches = wiring.wired_for_stream(program, opened)
        try:
            report = Stream(hardware, opened, engine_type, learn=learn, on_answers=on_answers).run(
                batches, on_progress
            )
        except InputError:
            learn = learn and opened.once  # what can be read again can be mended and read again
            raise
        finally:
            if learn:
                self._hardware, self._course = hardware.reprogrammed(self.program), None
        if report.interrupted:
            raise Interrupted(report)
        return report

    def save(self, path: PathLike) -> None:
        save_run(path, self.name, self.hardware)

    @property
    def weights(self) -> Array:
        """The registers that answer (the pocket's, if any): (R-units, n), the bias last."""
        layer = self._outline({}).decision
        return layer.answering[:, : layer.inputs].astype(np.int64)

    @property
    def live_weights(self) -> Array:
        """The registers that learn. They differ from `weights` only with a pocket."""
        return self._outline({}).decision.arrays()["registers"].astype(np.int64)

    @property
    def association(self) -> AssociationLayer | None:
        """The A-units, whose `excitatory` and `inhibitory` give their retina lines."""
        classes = {} if self.program.training.classes else {"training.classes": [0, 1]}
        return self._outline(classes).association

    @property
    def classes(self) -> list[Label]:
        return list(self._outline({}).classes.labels)

    @property
    def cycle(self) -> int:
        """How many cycles the machine has spent learning."""
        return self._hardware.cycle if self._hardware else 0

    @property
    def hardware(self) -> Hardware:
        """The wired parts. Before any training, as they would be for the program's own data."""
        return self._hardware or self._untrained() or wiring.without_data(self.program, None)

    def _untrained(self) -> Hardware | None:
        if self._preview is None and has_own_data(self.program):
            source = self._training_source(None, None)
            self._preview = examples.for_training(self.program, None, source, hold_out=True)[0]
        return self._preview

    def _outline(self, assumed: dict[str, Any]) -> Hardware:
        """Wires and registers, which can be known before the retina's range is."""
        if hardware := self._hardware or self._untrained():
            return hardware
        if not self.program.retina.range and self.program.retina.code != "direct":
            assumed = {**assumed, "retina.range": [0, 1]}
        return wiring.without_data(checked(self.name, as_tree(self.program), assumed), None)

    def _opener(self, hardware: Hardware | None) -> Opener:
        if hardware is None:
            return Opener(self.program)
        return Opener(hardware.program, hardware.intake.layout, hardware.classes.labels)

    def _training_source(self, frames: Any, labels: Any) -> Source:
        opener = replace(self._opener(self._hardware), training=True)
        return (
            own_training_data(self.name, opener) if frames is None else opener.open(frames, labels)
        )

    def _test_source(self, test: Any, hardware: Hardware, *, own: bool) -> Source | None:
        if test is None:
            return own_test_data(self._opener(hardware)) if own else None
        frames, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        return self._opener(hardware).open(frames, labels)


def build(
    program: PathLike | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> Machine:
    """A machine from a bundled name, a path, or a dict shaped like the TOML.

    `overrides` sets dotted keys, as in `{"decision.weight_bits": 8}`.
    """
    return Machine(*read_program(program, overrides))


def load(path: PathLike, overrides: Mapping[str, Any] | None = None) -> Machine:
    """The machine that `Machine.save` wrote."""
    name, hardware = load_run(path, overrides or {})
    return Machine(name, hardware.program, hardware)
