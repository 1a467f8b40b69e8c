"""The Python API, which the command line and every view use too."""

import io
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from emulator.display import Displayed
from emulator.engines import engine_named
from emulator.errors import InputError
from emulator.files import PathLike, replacing
from emulator.history.replay import History
from emulator.loader import examples, wiring
from emulator.loader.answering import Answers, answer_all
from emulator.loader.lessons import give_lesson, stored_examples
from emulator.loader.measures import values_of
from emulator.loader.results import Interrupted, Lesson
from emulator.loader.standing import QuickAnswers
from emulator.loader.state import Run
from emulator.loader.teacher import OnProgress
from emulator.machine.association import AssociationLayer
from emulator.machine.classes import Label
from emulator.machine.hardware import Hardware
from emulator.program.reading import changed, read_program
from emulator.program.schema import Program
from emulator.records.archive import require_replaceable
from emulator.records.loading import read_run
from emulator.records.saving import write_run
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import (
    can_read_own_data,
    has_own_data,
    own_test_data,
    own_training_data,
)
from emulator.sensors.source import Source
from emulator.streams.results import StreamReport, TimedAnswers
from emulator.streams.runner import OnAnswers, Stream
from hardware_models.vectors import Array

__all__ = [
    "Answers",
    "History",
    "Interrupted",
    "Lesson",
    "Machine",
    "StreamReport",
    "TimedAnswers",
    "build",
    "load",
]


class Machine(Displayed):
    """A machine, its registers and their history. `emulator.build` and `emulator.load` make one.

    Wherever frames are taken, they may be an array with a row or picture for each frame, the path
    of a file or folder, or an iterable.
    """

    def __init__(self, name: str, program: Program, run: Run | None = None) -> None:
        self.name, self.program = name, wiring.with_measured_steps(name, program)
        self._run = run  # from the first training, which measures the retina's range
        self._preview: Hardware | None = None
        self._quick = QuickAnswers()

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
        """Give a lesson, from the present weights.

        With no frames it is on the program's own data or, failing that, the last lesson's examples.
        `test` is a path or a pair (frames, labels), and takes the place of any holdout.
        """
        engine_type, program = engine_named(engine), self.program
        keys = (
            program.training
            if epochs is None
            else read_program({"training": {"epochs": epochs}})[1].training
        )
        if frames is None and labels is not None:
            raise InputError("labels were given without frames")
        run, sources, tested = self._run, [], None
        train = (
            stored_examples(run)
            if run and frames is None and not can_read_own_data(program)
            else None
        )
        notes = [
            "the program's data is not there, so the run's own copy of the examples is used"
        ] * bool(train and has_own_data(program))
        is_own = frames is None and train is None
        if run is None or train is None:
            sources.append(self._training_source(frames, labels))
            hold_out = test is None and not (is_own and program.training.test)
            hardware, train, tested = examples.for_training(
                program, run.hardware if run else None, sources[0], hold_out=hold_out
            )
            run = run or Run(hardware)
        if test_source := self._test_source(test, run.hardware, own=is_own):
            sources.append(test_source)
            tested = examples.for_testing(run.hardware, test_source)

        self._run, notes = run, notes + [note for source in sources for note in source.notes()]
        lesson = give_lesson(
            run,
            engine_type,
            train,
            tested,
            epochs=keys.epochs,
            notes=notes,
            on_progress=on_progress,
        )
        if lesson.stop == "interrupted":
            raise Interrupted(lesson)
        return lesson

    def predict(self, frames: Any, *, engine: str = "burst") -> Array:
        """The answer to each frame: a label that it was taught, a winning unit, or its values."""
        run = self._run
        if run and engine == "burst" and (reply := self._quick.reply(run.hardware, frames)):
            labels = run.hardware.classes.labels_of(reply.answers)
            values = values_of(run.hardware, reply.sums)
        else:
            answers = self.answer(frames, engine=engine, scored=False)
            labels, values = answers.labels, answers.values
        if values is None or ((net := self.hardware.network) and net.heads[0].kind != "values"):
            return labels
        return values[:, 0] if values.shape[1] == 1 else values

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
        hardware = self._wired()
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
        base = (
            self
            if self._run or not settings
            else Machine(self.name, changed(self.name, self.program, settings, wired=False))
        )
        program = changed(self.name, base.program, settings, wired=True)
        own = base._wired() if self._run or not learn else None
        hardware = own and own.reprogrammed(program)
        hardware = hardware.for_answers() if hardware and not learn else hardware
        opened = replace(
            self._opener(hardware), program=program, one_by_one=on_answers is not None
        ).open(source, labels, times)
        hardware, batches = (
            (hardware, opened.batches()) if hardware else wiring.wired_for_stream(program, opened)
        )
        run = replace(self._run.copy(), hardware=hardware) if self._run and learn else Run(hardware)
        try:
            report = Stream(
                hardware, opened, engine_type, run.record if learn else None, on_answers
            ).run(batches, on_progress)
        except InputError:
            learn = learn and opened.once  # what can be read again can be mended and read again
            raise
        finally:
            if learn:
                run.hardware, self._run, self.program = (
                    hardware.reprogrammed(base.program),
                    run,
                    base.program,
                )
                run.disturb()
        if report.interrupted:
            raise Interrupted(report)
        return report

    def poke(self, unit: int, address: int, value: int) -> None:
        """Write one register now, between frames. It is recorded, and empties any pocket."""
        run = self.run
        run.hardware.core.require_register(unit, address, value)
        run.record.poke(run.hardware, int(unit), int(address), int(value))
        run.disturb()
        self._run = run

    def save(self, path: PathLike) -> None:
        """Write the machine and its history to one file, whole or not at all."""
        run = self.run
        require_replaceable(Path(path))
        with replacing(path) as file:
            write_run(file, self.name, run, Path(path).parent.resolve())

    def copy(self, overrides: Mapping[str, Any] | None = None) -> "Machine":
        """A machine that goes its own way from here. Any key may change but those of its wires."""
        program = changed(self.name, self.program, overrides or {}, wired=self._run is not None)
        run = self._run.copy() if self._run else None
        if run:
            run.reprogram(program)
        return Machine(self.name, program, run)

    def __reduce__(self) -> tuple[Any, ...]:
        if self._run is None:
            return Machine, (self.name, self.program)
        write_run(file := io.BytesIO(), self.name, self._run, Path("/"))
        return _unpickled, (file.getvalue(),)

    @property
    def history(self) -> History:
        """Any register at any cycle, and every write, up to now."""
        return History((run := self.run).record, run.hardware)

    @property
    def lesson(self) -> Lesson | None:
        """The latest."""
        return self._run.lesson if self._run else None

    @property
    def weights(self) -> Array:
        """The raw registers that answer (the pocket's, if any): (units, n), the bias last.

        A network's layers follow one another down the rows, padded with zeros to the widest.
        """
        core = self.outline().for_answers().core
        return core.answering[: core.units, : core.inputs].astype(np.int64)

    @property
    def real_weights(self) -> dict[str, Array]:
        """What each layer's registers stand for, by its name: a row for each of its units."""
        core = self.outline().for_answers().core
        return {
            each.name: core.answering[each.rows, : each.inputs] / 2**each.word.fraction_bits
            for each in core.regions
        }

    @property
    def live_weights(self) -> Array:
        """The registers that learn. They differ from `weights` only with a pocket."""
        core = self.outline().core
        return core.weights_at(core.registers, self.cycle)

    @property
    def association(self) -> AssociationLayer | None:
        """The A-units, whose `excitatory` and `inhibitory` give their retina lines."""
        return self.outline(
            {} if self.program.training.classes else {"training.classes": [0, 1]}
        ).association

    @property
    def classes(self) -> list[Label]:
        return list(self.outline().classes.labels)

    @property
    def cycle(self) -> int:
        """How many cycles the machine has spent learning."""
        return self._run.hardware.cycle if self._run else 0

    @property
    def is_wired(self) -> bool:
        """Whether it has a run: it has been trained, poked or loaded."""
        return self._run is not None

    @property
    def hardware(self) -> Hardware:
        """The wired parts. Before any training, as they would be for the program's own data."""
        return self._wired() or wiring.without_data(self.program, None)

    @property
    def run(self) -> Run:
        """The hardware with its record, for analyses and views."""
        return self._run or Run(self.hardware.copy())

    def outline(self, assumed: Mapping[str, Any] | None = None) -> Hardware:
        """Wires and registers, which can be known before the retina's range is."""
        if hardware := self._wired():
            return hardware
        if not self.program.retina.range and self.program.retina.code != "direct":
            assumed = {**(assumed or {}), "retina.range": [0, 1]}
        return wiring.without_data(
            changed(self.name, self.program, assumed or {}, wired=False), None
        )

    def _wired(self) -> Hardware | None:
        if self._run is None and self._preview is None and has_own_data(self.program):
            source = self._training_source(None, None)
            self._preview = examples.for_training(self.program, None, source, hold_out=True)[0]
        return self._run.hardware if self._run else self._preview

    def _opener(self, hardware: Hardware | None) -> Opener:
        if hardware is None:
            return Opener(self.program)
        return Opener(hardware.program, hardware.intake.layout, hardware.classes.labels)

    def _training_source(self, frames: Any, labels: Any) -> Source:
        opener = replace(self._opener(self._run.hardware if self._run else None), training=True)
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
    """The machine that `Machine.save` wrote. `overrides` are as for `Machine.copy`."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such run file")
    with Path(path).open("rb") as file:
        name, run = read_run(file, str(path), Path(path).absolute().parent)
    machine = Machine(name, run.hardware.program, run)
    return machine.copy(overrides) if overrides else machine


def _unpickled(saved: bytes) -> Machine:
    name, run = read_run(io.BytesIO(saved), "a pickled machine", Path("/"))
    return Machine(name, run.hardware.program, run)
