"""A machine that is taught a few rows at a time, at little more than the cost of copying them."""

import copy
import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emulator.api import Machine
from emulator.engines.base import Reply
from emulator.engines.burst import BurstEngine
from emulator.engines.queue import FREE, Queue
from emulator.frames import Batch, Layout
from emulator.history.record import Episode
from emulator.history.recorder import Recorder
from emulator.loader import wiring
from emulator.loader.interrupts import uninterrupted
from emulator.loader.standing import StandingEngine
from emulator.loader.state import Run
from emulator.machine.calibration import needs_data
from emulator.machine.classes import Classes
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing, require_finite
from emulator.sensors.arrays import ArraySource
from hardware_models.reinforcement import UNLABELLED
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_QUEUE_ROWS, _QUEUE_VALUES = 2048, 2**19
_SURELY_FINITE = 1e300  # a row's sum of squares


class Sitting:
    """One episode in a run's history, which stays open from call to call.

    It is recorded as a stream whose frames come as fast as the machine takes them.
    """

    def __init__(self, run: Run) -> None:
        self.hardware = hardware = run.hardware
        raw = replace(hardware.intake.layout, white=None)
        self._sensing = Sensing(hardware.intake, raw, "stream", hardware.frame)
        self._rows = min(_QUEUE_ROWS, BurstEngine.quantum_for(hardware))
        episode = Episode("stream", hardware.program)
        self._recorder = Recorder(run.record, hardware, episode, self._rows)
        self._queue = Queue.empty(0, "stall", hardware.cycle)
        self._run = run
        self._engine: StandingEngine | None = None

    def teach(self, frames: Array, answers: Array) -> None:
        """`answers` are class numbers, or rows of values. A refusal comes before any learning."""
        targets = answers if answers.ndim == 2 else None
        labels = answers if targets is None else np.full(len(frames), UNLABELLED, np.int32)
        lines = self._sensing.lines(Batch(frames, targets=targets))
        if not (self._engine and self._engine.takes(lines)):
            self.hardware.require_room_for(lines)
            journal = self._recorder.journal
            self._engine = StandingEngine(self.hardware, lines, self._rows, journal=journal)
            self.hardware.core.pocket = None  # it would no longer be the best of anything
            self._run.disturb()
        for start in range(0, len(frames), self._rows):
            these = slice(start, start + self._rows)
            with uninterrupted():
                self._show(self._engine, lines[these], labels[these].copy())

    def close(self) -> None:
        self.hardware.drain()
        self._recorder.close()

    def _show(self, engine: StandingEngine, lines: Signals, labels: Array) -> None:
        stamps = engine.learn(lines, labels, self._queue)
        self.hardware.cycle = int(stamps.finished[-1])
        self.hardware.frame += len(lines)
        corrected = (stamps.finished > stamps.answered) | self.hardware.core.replays_all
        self._recorder.streamed(lines, labels, stamps.started.copy(), corrected)
        self._recorder.advance(int(self._queue.state[FREE]))


@dataclass
class EarlyRows:
    """A machine's first rows, and how many of them its range is to be measured on."""

    enough: int
    pieces: tuple[tuple[Array, Array], ...] = ()
    seen: int = 0
    to_measure: int = 0
    measured: int = 0

    @property
    def is_outgrown(self) -> bool:
        return self.measured < self.to_measure

    def count(self, rows: int) -> None:
        self.seen += rows
        if self.to_measure < self.enough and self.seen >= min(2 * self.to_measure, self.enough):
            self.to_measure = self.seen

    def keep(self, frames: Array, answers: Array) -> None:
        self.pieces += ((frames.copy(), answers.copy()),)


class OnlineMachine(Machine):
    """A `Machine` with a queue of rows, which are taught before anything reads or changes it.

    A range measured on a first few rows would be useless. So until `sensor.prefix` rows have come
    it keeps them, and each time their count has doubled it is wired anew and taught them all again.
    What it learns never depends on when it is read, unless its pipeline runs on stale weights.
    """

    def __init__(self, machine: Machine, cells: int, values: int) -> None:
        """It takes rows of `cells` numbers, and is taught so many `values`, or else classes."""
        super().__init__(machine.name, machine.program, machine.run if machine.is_wired else None)
        self._lock = threading.RLock()  # threads may ask for answers together
        self._sitting: Sitting | None = None
        self._cells, self._values, self._waiting = cells, values, 0
        rows = max(1, min(_QUEUE_ROWS, _QUEUE_VALUES // cells))
        self._frames = np.empty((rows, cells))
        self._answers = np.empty((rows, values)) if values else np.empty(rows, np.int32)
        self._queues = machine.program.retina.code != "direct"  # which may refuse a finite row
        self._early: EarlyRows | None = None
        if not machine.is_wired:
            is_open = needs_data(machine.program, Layout("table", (cells,)))
            self._early = EarlyRows(machine.program.sensor.prefix if is_open else 1)

    def offer(self, row: Array, answer: Any) -> bool:
        """Queue one row, if it is sure to be accepted. If not, `teach` takes it or says why not."""
        place = self._waiting
        slot = self._frames[place]
        slot[...] = row
        if not (self._queues and np.vdot(slot, slot) < _SURELY_FINITE):
            return False
        self._answers[place] = answer
        self._waiting = place + 1
        if self._early:
            self._early.count(1)
        if place + 1 == len(self._frames):
            self._catch_up()
        return True

    def teach(self, frames: Array, answers: Array) -> None:
        """`answers` are class numbers in int32, or rows of values in float64."""
        require_finite(frames)
        self._catch_up()
        if self._own_run:
            self._open().teach(frames, answers)
        if self._early:
            self._early.count(len(frames))
            self._early.keep(frames, answers)
            self._catch_up()

    def reply(self, frames: Array, *, sums: bool) -> Reply:
        """Class numbers and, if asked for or of a network, the sums. The sitting stays open."""
        with self._lock:
            self._catch_up()
            assert self._own_run
            hardware = self._own_run.hardware
            if hardware.core.is_stale:
                self._close()  # so that the updates under way land
        if reply := self._quick.reply(hardware, frames, sums=sums):
            return reply
        sensing = Sensing(hardware.intake, replace(hardware.intake.layout, white=None), "answers")
        hardware, replies, done = hardware.for_answers(), [], 0
        for batch in ArraySource("X", frames).batches(large=True):
            engine = BurstEngine(hardware, sensing.lines(batch))
            replies.append(engine.answer(sums=sums or bool(self._values), first=done))
            done += len(batch)
        return Reply.joined(replies)

    @property
    def answering_hardware(self) -> Hardware:
        """That of the latest `reply`."""
        assert self._own_run
        return self._own_run.hardware

    @property
    def _run(self) -> Run | None:
        with self._lock:
            self._catch_up()
            self._close()
            return self._own_run

    @_run.setter
    def _run(self, run: Run | None) -> None:
        self._own_run, self._early = run, None  # wiring anew would undo a lesson or a poke

    def __reduce__(self) -> tuple[Any, ...]:
        plain = self.copy()
        return OnlineMachine, (plain, self._cells, self._values), {"_early": copy.copy(self._early)}

    def _catch_up(self) -> None:
        if count := self._waiting:
            rows, early = (self._frames[:count], self._answers[:count]), self._early
            with uninterrupted():
                self._waiting = 0
                if early:
                    early.keep(*rows)
                if not (early and early.is_outgrown):
                    self._open().teach(*rows)
        if self._early and self._early.is_outgrown:
            self._wire_anew(self._early)

    def _wire_anew(self, early: EarlyRows) -> None:
        frames, answers = map(np.concatenate, zip(*early.pieces, strict=True))
        measured = slice(early.to_measure)
        targets = answers[measured] if self._values else None
        source = ArraySource("X", frames[measured], targets=targets)
        classes = Classes(tuple(self.program.training.classes or ()), self.program.has_classes)
        run = Run(wiring.wired_for(self.program, source, source.batches, classes, streams=True))
        sitting = Sitting(run)
        sitting.teach(frames, answers)
        self._own_run, self._sitting, early.measured = run, sitting, early.to_measure
        if early.measured >= early.enough:
            self._early = None

    def _open(self) -> Sitting:
        assert self._own_run
        self._sitting = self._sitting or Sitting(self._own_run)
        return self._sitting

    def _close(self) -> None:
        if sitting := self._sitting:
            self._sitting = None
            sitting.close()
