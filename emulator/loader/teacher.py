"""The teacher: shows a course's examples, pass after pass, until there is a reason to stop."""

from collections.abc import Callable

import numpy as np
import simpy

from emulator.engines.base import Engine, Process
from emulator.engines.tally import CONVERGED, CORRECTIONS
from emulator.history.record import Episode, Record, order_of
from emulator.history.recorder import Recorder
from emulator.loader.course import Course
from emulator.loader.interrupts import deferred_interrupt
from emulator.loader.results import Progress, Stop
from hardware_models.vectors import Array

OnProgress = Callable[[Progress], None]


class Teacher:
    def __init__(
        self,
        engine: Engine,
        course: Course,
        labels: Array,
        record: Record,
        epochs: int,
        on_progress: OnProgress | None,
    ) -> None:
        self.engine, self.course, self.labels, self.on_progress = (
            engine,
            course,
            labels,
            on_progress,
        )
        self.hardware = hardware = engine.hardware
        self.keys = hardware.program.training
        self.can_cycle = hardware.core.repeats and not (
            self.keys.shuffle or hardware.intake.distortions
        )
        self.order = order_of(hardware.program, len(labels), course.first_pass)
        course.prepare(epochs, until_streak=self.keys.until == "streak")
        self.first_pass, self.last_pass = course.passes, course.passes + epochs
        self.most_frames = max(0, epochs * len(labels) - course.position)
        self.first_frame = hardware.frame
        self.first_correction = int(course.tally.counts[CORRECTIONS])
        self.quantum = max(1, min(engine.quantum, self.most_frames))
        episode = Episode("lesson", hardware.program, course.first_pass, self.last_pass)
        self.recorder = Recorder(
            record,
            hardware,
            episode,
            self.quantum,
            course.examples,
            course.passes * len(labels) + course.position,
        )

    @property
    def frames(self) -> int:
        return self.hardware.frame - self.first_frame

    @property
    def corrections(self) -> int:
        return int(self.course.tally.counts[CORRECTIONS]) - self.first_correction

    @property
    def epochs(self) -> int:
        return self.course.passes_begun - self.first_pass

    def run(self) -> Stop:
        env = simpy.Environment(self.hardware.cycle)
        self.engine.feed.prepare(in_order=not self.keys.shuffle and not self.course.position)
        with deferred_interrupt() as pressed:
            try:
                stop: Stop = env.run(env.process(self._teach(env, self.quantum, pressed.is_set)))  # type: ignore[assignment]
            finally:
                self.hardware.drain()
                self.recorder.close()
        return stop

    def _teach(
        self, env: simpy.Environment, quantum: int, interrupted: Callable[[], bool]
    ) -> Process:
        course, hardware = self.course, self.hardware
        if self.can_cycle and course.position == 0:
            course.revisits(hardware.core.registers)
        while course.passes < self.last_pass:
            order = self.order(course.passes, self._passes_at_once(quantum))
            for start in range(course.position, len(order), quantum):
                if interrupted():
                    return "interrupted"
                examples = order[start : start + quantum]
                shown = yield from self.engine.teach(
                    env, examples, self.labels, course.tally, self.recorder.journal
                )
                hardware.cycle, hardware.frame = (
                    max(int(env.now), int(hardware.free[-1])),
                    hardware.frame + shown,
                )
                self.recorder.advance(int(env.now))
                hardware.passes = course.first_pass + course.passes_begun
                if self.on_progress:
                    self.on_progress(
                        Progress(self.frames, self.most_frames, self.epochs, self.corrections)
                    )
                if course.tally.counts[CONVERGED]:
                    break
            if stop := self._end_pass():
                return "interrupted" if interrupted() else stop
        return "interrupted" if interrupted() else "epoch-limit"

    def _passes_at_once(self, quantum: int) -> int:
        """Short passes share a quantum, unless something must look at each one's end."""
        if self.keys.pocket or self.can_cycle:
            return 1
        course = self.course
        likely_needed = max(8, course.passes)  # shuffles made past convergence are wasted
        return max(
            1, min(quantum // len(self.labels), self.last_pass - course.passes, likely_needed)
        )

    def _end_pass(self) -> Stop | None:
        course, layer = self.course, self.hardware.core
        layer.settle(self.hardware.counters)
        if self.keys.pocket:
            score = int(np.count_nonzero(self.engine.answer(live=True).answers == self.labels))
            if score > course.best_score:
                course.best_score = score
                layer.fill_pocket()
        if course.tally.counts[CONVERGED]:
            if layer.is_in_last_phase(self.hardware.frame - len(self.labels)):
                return "converged"
            course.forget_streak()
        return "cycling" if self.can_cycle and course.revisits(layer.registers) else None
