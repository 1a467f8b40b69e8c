"""The Python API, which the command line and every view use too."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from emulator.engines import engine_named
from emulator.errors import InputError
from emulator.files import PathLike
from emulator.frames import Layout
from emulator.loader import examples
from emulator.loader.answering import Answers, answer_all
from emulator.loader.course import Course
from emulator.loader.lessons import give_lesson
from emulator.loader.results import Interrupted, Lesson
from emulator.loader.teacher import OnProgress
from emulator.machine.association import AssociationLayer
from emulator.machine.classes import Label
from emulator.machine.hardware import Hardware
from emulator.program.reading import as_tree, checked, read_program
from emulator.program.schema import Program
from emulator.records.run_file import load_run, save_run
from emulator.sensors.opening import has_own_data, open_source, own_test_data, own_training_data
from emulator.sensors.source import Source
from hardware_models.vectors import Array

__all__ = ["Answers", "Interrupted", "Lesson", "Machine", "build", "load"]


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
        test_source = self._test_source(test, hardware.intake.layout, own=frames is None)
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
        source = open_source(frames, labels, self.program, hardware and hardware.intake.layout)
        if hardware is None:
            hardware = self._preview = examples.without_data(self.program, source.layout)
        return answer_all(hardware, source, engine_named(engine), sums=sums, scored=scored)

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
        return self._hardware or self._untrained() or examples.without_data(self.program, None)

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
        return examples.without_data(checked(self.name, as_tree(self.program), assumed), None)

    @property
    def _layout(self) -> Layout | None:
        return self._hardware and self._hardware.intake.layout

    def _training_source(self, frames: Any, labels: Any) -> Source:
        if frames is None:
            return own_training_data(self.name, self.program, self._layout)
        return open_source(frames, labels, self.program, self._layout, training=True)

    def _test_source(self, test: Any, layout: Layout, *, own: bool) -> Source | None:
        if test is None:
            return own_test_data(self.program, layout) if own else None
        frames, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        return open_source(frames, labels, self.program, layout)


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
