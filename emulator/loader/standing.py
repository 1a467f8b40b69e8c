"""Circuits that stay connected between calls, as connecting one costs more than a few frames."""

import math
import threading
from dataclasses import replace
from typing import Any

import numpy as np

from emulator.engines.base import Reply
from emulator.engines.burst import BurstEngine
from emulator.engines.queue import Queue, Stamps
from emulator.errors import InputError
from emulator.frames import Batch
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing
from emulator.machine.schedule import Ports
from emulator.program.sensing import PHYSICS_KEYS
from hardware_models.bank_adapters import Journal
from hardware_models.retina import NotFiniteError
from hardware_models.signals import Signals
from hardware_models.vectors import Array, aligned_empty

_MOST_FRAMES = 512
_MOST_WORK = 10**7  # past this the connecting is lost in the work, and threads pay


class StandingEngine(BurstEngine):
    """The burst engine on `rows` rows of its own, for lines no larger than `like`."""

    def __init__(
        self,
        hardware: Hardware,
        like: Signals,
        rows: int,
        *,
        sums: bool = False,
        journal: Journal | None = None,
    ) -> None:
        """With a journal it learns."""
        room = aligned_empty((rows, like.rows.shape[1]), like.rows.dtype)
        super().__init__(hardware, Signals(room, like.lines, like.peak))
        self._inputs, self._reply = hardware.room_ahead(self.lines), self._blank_reply(sums)
        self._rows, self._labels = np.arange(rows, dtype=np.int32), np.zeros(rows, np.int32)
        ports = Ports(self._reply.answers, self._reply.counters)
        if journal:
            ports = Ports(
                ports.answers, hardware.counters, self._labels, journal, None, hardware.frame
            )
        circuit = hardware.connect(self._inputs, ports, live=bool(journal))
        self._circuit = circuit.probed(self._reply.sums)
        self._count, self._ends = rows, (self.lines, self._inputs)

    def takes(self, lines: Signals) -> bool:
        return lines.peak <= self.lines.peak

    def answer_first(self, count: int) -> Reply:
        """For the lines in so many rows. Its counters run on from call to call."""
        self._work_ahead(count)
        self._answer(self._circuit, self._rows[:count])
        answers, sums, counters = self._reply
        return Reply(
            answers[:count].copy(), None if sums is None else sums[:count].copy(), counters
        )

    def learn(self, lines: Signals, labels: Array, queue: Queue) -> Stamps:
        """Show the frames in order, each as soon as the machine is free."""
        count = len(lines)
        self.lines.rows[:count], self._labels[:count] = lines.rows, labels
        self._work_ahead(count)
        stamps = Stamps.for_arrivals(np.zeros(count, np.int64))
        self._stream(self._circuit, queue, stamps, 0, True)
        queue.renumber()
        return stamps

    def _work_ahead(self, count: int) -> None:
        if self.hardware.fixed:
            if count != self._count:
                self._count, self._ends = count, (self.lines[:count], self._inputs[:count])
            self.hardware.work_ahead(*self._ends)


class QuickAnswers:
    """Answers small arrays of frames. Whatever else it is given, it leaves to `answer_all`."""

    def __init__(self) -> None:
        self._busy = threading.Lock()
        self._hardware: Hardware | None = None
        self._registers: Array | None = None

    def reply(self, hardware: Hardware, frames: Any, *, sums: bool = False) -> Reply | None:
        """A network's always has its sums. None also for frames that are to be refused."""
        if not self._busy.acquire(blocking=False):
            return None
        try:
            if hardware is not self._hardware or hardware.core.answering is not self._registers:
                self._attach(hardware)
            numbers = self._numbers(frames)
            if numbers is None:
                return None
            return self._answer(hardware, numbers, sums or self._is_network)
        except (InputError, NotFiniteError):
            return None
        finally:
            self._busy.release()

    def _attach(self, hardware: Hardware) -> None:
        intake, sensor = hardware.intake, hardware.program.sensor
        self._hardware, self._registers = hardware, hardware.core.answering
        self._engines: dict[bool, StandingEngine] = {}
        self._shapes = intake.layout.shape, (math.prod(intake.layout.shape),)
        self._is_network = bool(hardware.network)
        self._raw = replace(intake.layout, white=None)  # as an array's values are
        work = hardware.work + intake.bytes_per_frame
        is_plain = not (sensor.window or hardware.program.changes_for_answers)
        self._most = is_plain * min(_MOST_FRAMES, _MOST_WORK // work)
        self._has_only_converters = not (
            intake.retina.code == "direct"
            or intake.width != intake.retina.lines
            or intake.layout.words
            or any(getattr(sensor, key) for key in PHYSICS_KEYS)
        )

    def _numbers(self, frames: Any) -> Array | None:
        is_list = type(frames) is list
        if is_list and 0 < len(frames) <= self._most and type(frames[0]) in (list, np.ndarray):
            try:
                frames = np.array(frames)
            except ValueError:
                return None
        fits = (
            type(frames) is np.ndarray
            and frames.shape[1:] in self._shapes
            and 0 < len(frames) <= self._most
            and frames.dtype.kind in "fiub"
        )
        return frames if fits else None

    def _answer(self, hardware: Hardware, frames: Array, sums: bool) -> Reply:
        count, intake, engine = len(frames), hardware.intake, self._engines.get(sums)
        if engine and self._has_only_converters:
            intake.retina.convert(frames.reshape(count, -1), engine.lines.rows)
            return engine.answer_first(count)
        lines = Sensing(intake, self._raw, "answers").lines(Batch(frames))
        if not (engine and engine.takes(lines)):
            engine = self._engines[sums] = StandingEngine(hardware, lines, self._most, sums=sums)
        engine.lines.rows[:count] = lines.rows
        return engine.answer_first(count)
