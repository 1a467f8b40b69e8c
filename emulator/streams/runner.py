"""Running a stream: batches through the sensor, the queue and the machine."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from emulator.engines.base import Engine
from emulator.engines.queue import DROPPED, FREE, NOW, SERVED, STALLED, WAITING, Queue, Stamps
from emulator.frames import Batch
from emulator.history.record import Episode, Record
from emulator.history.recorder import Recorder
from emulator.limits import require_at_most
from emulator.loader.examples import class_numbers
from emulator.loader.interrupts import deferred_interrupt
from emulator.loader.measures import Measures, values_of
from emulator.loader.results import Score, recording_answers
from emulator.loader.votes import Votes
from emulator.machine.hardware import Hardware
from emulator.machine.intake import Sensing
from emulator.program.quantities import hertz, seconds, with_prefix
from emulator.sensors.arrivals import LAST_CYCLE, Arrivals
from emulator.sensors.source import Source
from emulator.streams.results import Occupancy, StreamReport, TimedAnswers
from emulator.streams.statistics import Statistics
from hardware_models.counters import (
    ACCUMULATOR_OVERFLOWS,
    LOST_UPDATES,
    WEIGHT_OVERFLOWS,
    new_counters,
)
from hardware_models.signals import Signals
from hardware_models.vectors import Array

OnAnswers = Callable[[TimedAnswers], None]


class _Offer(NamedTuple):
    """Frames that have reached the queue."""

    lines: Signals
    labels: Array
    arrived: Array
    frames: Array
    recordings: Array | None

    def chosen(self, rows: slice | Array) -> "_Offer":
        return _Offer(*(None if each is None else each[rows] for each in self))  # type: ignore[arg-type]

    def then(self, later: "_Offer") -> "_Offer":
        if not len(self.frames):
            return later
        arrays = (
            None if a is None or b is None else np.concatenate([a, b])
            for a, b in zip(self[1:], later[1:], strict=True)
        )
        return _Offer(Signals.joined([self.lines, later.lines]), *arrays)  # type: ignore[arg-type]


class Stream:
    """Only a stream with a record learns, and so runs on the machine's own clock and changes it."""

    def __init__(
        self,
        hardware: Hardware,
        source: Source,
        engine: type[Engine],
        record: Record | None,
        on_answers: OnAnswers | None,
    ) -> None:
        self.hardware, self.source, self.engine, self.on_answers = (
            hardware,
            source,
            engine,
            on_answers,
        )
        self.quantum = engine.quantum_for(hardware) * (1 if record else 2)  # answers take two cores
        most_served = self.quantum + hardware.program.sensor.queue
        self.recorder = record and Recorder(
            record, hardware, Episode("stream", hardware.program), most_served
        )
        self._end = hardware.cycle
        program, self.first_cycle = hardware.program, hardware.cycle
        self.keys, self.frequency = program.sensor, hertz(program.clock.frequency)
        self.arrivals, self.sensing = (
            Arrivals(program),
            Sensing(hardware.intake, source.layout, "stream"),
        )
        self.queue = Queue.empty(self.keys.queue, self.keys.when_full, self.first_cycle)
        deadline = self.keys.deadline and math.floor(seconds(self.keys.deadline) * self.frequency)
        self.statistics = Statistics(
            len(hardware.classes) * hardware.classes.are_taught,
            None if self.keys.deadline is None else int(deadline or 0),
        )
        self.votes, self.counters = Votes(hardware.core.class_units), new_counters()
        self.measures = Measures(hardware)
        self.offered = 0
        self._waiting: _Offer | None = None
        self._depths = np.zeros(0, np.int32)

    def run(
        self, batches: Iterable[Batch], on_progress: Callable[[int], None] | None
    ) -> StreamReport:
        """A report that is `interrupted` after Ctrl-C; the machine is then between frames."""
        interrupted = False
        try:
            for batch in batches:
                self._offer(batch)
                if on_progress:
                    on_progress(self.offered)
            if self._waiting and len(self._waiting.frames):
                self._serve(self._waiting.chosen(slice(0)), drain=True)
        except KeyboardInterrupt:
            interrupted = True
        finally:
            if self.recorder:
                self.hardware.core.settle(self.counters)
                self.hardware.counters += self.counters
                self.recorder.close()
        return self._report(interrupted=interrupted)

    def _offer(self, batch: Batch) -> None:
        with self.source.blamed():
            arrived = self.arrivals.of(batch)
            require_at_most(self.first_cycle + int(arrived[-1]), LAST_CYCLE, "cycles in a run")
            labels, lines = class_numbers(self.hardware, batch), self.sensing.lines(batch, arrived)
            self.hardware.require_room_for(lines)
        numbers = np.arange(self.offered, self.offered + len(batch))
        offer = _Offer(lines, labels, arrived + self.first_cycle, numbers, batch.recordings)
        for start in range(0, len(batch), self.quantum):
            self._serve(offer.chosen(slice(start, start + self.quantum)), drain=False)

    def _serve(self, new: _Offer, *, drain: bool) -> None:
        offer = self._waiting.then(new) if self._waiting else new
        first_new, hardware = len(offer.frames) - len(new.frames), self.hardware
        stamps = Stamps.for_arrivals(offer.arrived)
        stamps.depth[:first_new] = self._depths
        with deferred_interrupt() as pressed:
            labels, journal = (
                (offer.labels, self.recorder.journal) if self.recorder else (None, None)
            )
            reply = self.engine(hardware, offer.lines).stream(
                self.queue,
                stamps,
                first_new,
                labels,
                journal,
                drain=drain,
                sums=offer.recordings is not None or bool(hardware.network),
            )
            served = int(self.queue.state[SERVED])
            rows = stamps.rows[:served]
            self.offered += len(new.frames)
            self.counters += reply.counters
            scored = offer.labels if hardware.classes.are_taught else np.full_like(offer.labels, -1)
            self.statistics.add(stamps, first_new, served, offer.frames, scored, reply.answers)
            results = reply.sums[rows] if hardware.network and reply.sums is not None else None
            if results is not None:
                self.measures.add(offer.lines[rows], reply.answers[rows], results)
            if offer.recordings is not None and reply.sums is not None:
                self.votes.add(offer.recordings[rows], offer.labels[rows], reply.sums[rows])
            self._end = int(stamps.finished[served - 1]) if served else self._end
            if self.recorder and served:
                hardware.core.pocket = None  # it would no longer be the best of anything
                hardware.cycle, hardware.frame = self._end, hardware.frame + served
                corrected = stamps.finished[:served] > stamps.answered[:served]
                corrected |= hardware.core.replays_all
                self.recorder.streamed(
                    offer.lines[rows], offer.labels[rows], stamps.started[:served].copy(), corrected
                )
                self.recorder.advance(int(self.queue.state[FREE]))
            waiting = self.queue.renumber()
            self._waiting, self._depths = offer.chosen(waiting), stamps.depth[waiting]
        if self.on_answers and served:
            self.on_answers(
                self._timed(offer.chosen(rows), stamps, served, reply.answers[rows], results)
            )
        if pressed.is_set():
            raise KeyboardInterrupt

    def _timed(
        self, offer: _Offer, stamps: Stamps, served: int, answers: Array, results: Array | None
    ) -> TimedAnswers:
        classes, answered = self.hardware.classes, stamps.answered[:served]
        return TimedAnswers(
            frames=offer.frames,
            answers=classes.labels_of(answers),
            values=values_of(self.hardware, results),
            labels=np.array([*classes.labels, None], object)[offer.labels],
            arrived=offer.arrived - self.first_cycle,
            started=stamps.started[:served] - self.first_cycle,
            decided=answered - 1 - self.first_cycle,
            corrected=stamps.finished[:served] > answered,
            queue=stamps.depth[stamps.rows[:served]],
            lines=offer.lines,
            hardware=self.hardware,
            frequency=float(self.frequency),
        )

    def _report(self, *, interrupted: bool) -> StreamReport:
        state, statistics, timeline = (
            self.queue.state.tolist(),
            self.statistics,
            self.statistics.timeline,
        )
        timeline["cycle"] -= self.first_cycle
        processed, cycles = (
            int(timeline["processed"].sum()),
            max(self._end, state[NOW]) - self.first_cycle,
        )
        parts = {"sensor": Occupancy(0, state[STALLED], cycles - state[STALLED])}
        for number, stage in enumerate(self.hardware.stages):
            each = stage.interval if self.hardware.program.pipeline else stage.latency
            busy = each * (statistics.corrections if stage.learns else processed)
            if self.hardware.is_rerun and (stage.learns or stage.least):
                busy = int(self.hardware.busy[number - len(self.hardware.passive_stages)])
            stalled = (
                int(self.hardware.stalled[number])
                if number < len(self.hardware.passive_stages)
                else 0
            )
            parts[stage.name] = Occupancy(busy, stalled, cycles - busy - stalled)
        pushed_out = self.keys.when_full == "drop-oldest" and self.keys.queue
        reason = "pushed out of the queue by a newer frame" if pushed_out else "the queue was full"
        return StreamReport(
            offered=self.offered,
            processed=processed,
            dropped=state[DROPPED],
            in_flight=state[WAITING],
            drop_reasons={reason: state[DROPPED]} if state[DROPPED] else {},
            peak_queue=int(timeline["peak_queue"].max(initial=0)),
            latency_cycles=statistics.latency(),
            missed_deadlines=None if self.keys.deadline is None else statistics.missed,
            cycles=cycles,
            seconds=float(cycles / self.frequency),
            frequency=float(self.frequency),
            deadline=None if self.keys.deadline is None else float(seconds(self.keys.deadline)),
            parts=parts,
            corrections=statistics.corrections,
            weight_overflows=int(self.counters[WEIGHT_OVERFLOWS]),
            accumulator_overflows=int(self.counters[ACCUMULATOR_OVERFLOWS]),
            lost_updates=int(self.counters[LOST_UPDATES]),
            outside_range=self.sensing.outside,
            events=dict(self.source.events),
            pace="at their own timestamps"
            if self.arrivals.stamped
            else f"{self.keys.arrivals} at {with_prefix(hertz(self.keys.rate), 'Hz')}",
            interrupted=interrupted,
            score=Score.of(
                statistics.confusion, self.counters, self.sensing.outside, self.votes, self.measures
            ),
            recordings=recording_answers(
                self.votes, self.hardware.classes, self.source.recording_names
            ),
            notes=self.source.notes(),
            hardware=self.hardware,
            timeline=timeline,
        )
