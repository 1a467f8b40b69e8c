"""The event engine: each stage is a SimPy process, which hands the frame on at a clock edge."""

import itertools
from typing import Any

import simpy
from simpy.events import NORMAL, EventPriority

from emulator.engines.base import Engine, Process
from emulator.engines.overlapping import Pipeline
from emulator.engines.queue import (
    FREE,
    NOW,
    WAITING,
    Queue,
    Stamps,
    admit,
    is_stalled,
    take,
)
from emulator.engines.tally import POSITION, Tally, note
from emulator.machine.schedule import Circuit, Stage
from hardware_models.kernels import Part, bound, kernel, step_parts
from hardware_models.sequencers import Overlapped
from hardware_models.vectors import Array


@kernel
def _note(tally: Tally, example: int, corrected: bool) -> bool:
    return note(tally, example, corrected)


class Wire(simpy.Event):
    """Carries a frame's row number, and the cycles since its answer, to one receiver.

    It is an event that can happen again and again, which saves making one for each stage of each
    frame. The receiver waits with `yield wire.listen()`.
    """

    def listen(self) -> "Wire":
        self.callbacks = []
        return self

    def send(self, row: int, cycles: int, learning: int = 0) -> None:
        self._ok, self._value = True, (row, learning)
        self.env.schedule(self, delay=cycles)


class _Unheard(Wire):
    def send(self, row: int, cycles: int, learning: int = 0) -> None:
        self.env.timeout(cycles)


def _stage(stage: Stage, parts: tuple[Part, ...], source: Wire, sink: Wire) -> Process:
    env: Any = source.env
    step, learns = parts and bound(step_parts, parts, 0, 0), stage.learns
    while True:
        row, learning = yield source.listen()
        cycles = step(parts, row, env.now) if step else stage.latency
        sink.send(row, cycles, learning + cycles if learns else 0)


def start_stages(env: simpy.Environment, circuit: Circuit) -> tuple[Wire, Wire]:
    """A process for each stage, chained; the wire into the first and the wire out of the last."""
    wires = [Wire(env) for _ in range(len(circuit.stages) + 1)]
    for (stage, parts), ends in zip(circuit.stages, itertools.pairwise(wires), strict=True):
        env.process(_stage(stage, parts, *ends))
    return wires[0], wires[-1]


def time_stages(circuit: Circuit, frames: int) -> list[int]:
    """The most cycles that any of the first frames is seen to spend in each stage."""
    env: Any = simpy.Environment()
    sources, most = [Wire(env) for _ in circuit.stages], [0] * len(circuit.stages)
    for (stage, parts), source in zip(circuit.stages, sources, strict=True):
        env.process(_stage(stage, parts, source, _Unheard(env)))
    for row, (place, source) in itertools.product(range(frames), enumerate(sources)):
        start = env.now
        source.send(row, 0)
        env.run()
        most[place] = max(most[place], env.now - start)
    return most


class _Arrival(simpy.Event):
    """Happens after everything else that is due in its cycle."""

    def __init__(self, env: simpy.Environment, cycle: int) -> None:
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, EventPriority(NORMAL + 1), max(0, cycle - env.now))


class _Line:
    """The sensor and the machine's intake, as two processes with the queue between them."""

    def __init__(self, circuit: Circuit, queue: Queue, stamps: Stamps) -> None:
        self.env: Any = simpy.Environment(int(queue.state[NOW]))
        self.queue, self.stamps = queue, stamps
        self.has_frame, self.has_room = self.env.event(), self.env.event()
        self.is_open = True
        if isinstance(circuit.sequencer, Overlapped):
            self.pipeline: Pipeline | None = Pipeline(self.env, circuit, self._stamp)
        else:
            self.pipeline, (self.first, self.last) = None, start_stages(self.env, circuit)

    def sensor(self, first_new: int, drain: bool) -> Process:
        for row in range(first_new, len(self.stamps.arrived)):
            yield _Arrival(self.env, int(self.stamps.arrived[row]))
            admit(self.queue, self.stamps, row)
            _ring(self.has_frame)
            if is_stalled(self.queue):
                self.has_room = self.env.event()
                yield self.has_room
        yield _Arrival(self.env, self.env.now)
        self.is_open = drain

    def intake(self) -> Process:
        env, state = self.env, self.queue.state
        yield env.timeout(max(0, int(state[FREE]) - env.now))
        while self.is_open:
            if not state[WAITING]:
                self.has_frame = env.event()
                yield self.has_frame
            row, start, turn = map(int, take(self.queue, self.stamps))
            assert start == env.now
            _ring(self.has_room)
            if self.pipeline:
                self.pipeline.enter(row, turn)
                yield self.pipeline.has_room
            else:
                self.first.send(row, 0)
                _, cycles = yield self.last.listen()
                self._stamp(turn, env.now - cycles, env.now)
            state[FREE] = env.now

    def _stamp(self, turn: int, answered: int, finished: int) -> bool:
        self.stamps.answered[turn], self.stamps.finished[turn] = answered, finished
        return False


def _teach_overlapped(
    cycle: int, circuit: Circuit, rows: Array, examples: Array, tally: Tally
) -> tuple[int, int]:
    """On a clock of its own, as its last frames end after the next may enter."""
    env, noted, shown, end = simpy.Environment(cycle), bound(_note, tally, 0, False), 0, 0

    def on_summed(example: int, answered: int, finished: int) -> bool:
        nonlocal shown, end
        shown, end = shown + 1, finished
        return bool(noted(tally, example, finished > answered))

    def teacher(position: int) -> Process:
        for row, example in zip(rows.tolist(), examples.tolist(), strict=True):
            frame, position = pipeline.enter(row, example), (position + 1) % len(tally.passed_at)
            yield pipeline.has_room if position else frame
            if not (position or pipeline.flushed):
                yield env.timeout(end - env.now)  # it drains after each pass
            if pipeline.flushed:
                break
        return env.now

    pipeline = Pipeline(env, circuit, on_summed)
    teaching = env.process(teacher(int(tally.counts[POSITION])))
    env.run()
    return shown, end if pipeline.flushed else int(teaching.value)  # type: ignore[arg-type]


def _ring(bell: simpy.Event) -> None:
    if not bell.triggered:
        bell.succeed()


class EventEngine(Engine):
    work_per_quantum = 10**8
    work_per_frame = 20_000
    is_compiled = False
    _running: tuple[simpy.Environment, Circuit, Wire, Wire] | None = None

    def _teach(
        self, env: simpy.Environment, circuit: Circuit, rows: Array, examples: Array, tally: Tally
    ) -> Process:
        if isinstance(circuit.sequencer, Overlapped):
            shown, end = _teach_overlapped(int(env.now), circuit, rows, examples, tally)
            yield env.timeout(end - env.now)
            return shown
        if not self._running or self._running[0] is not env or self._running[1] is not circuit:
            self._running = env, circuit, *start_stages(env, circuit)
        first, last = self._running[2:]
        converged = bound(_note, tally, 0, False)
        for shown, (row, example) in enumerate(
            zip(rows.tolist(), examples.tolist(), strict=True), 1
        ):
            first.send(row, 0)
            _, updating = yield last.listen()
            if converged(tally, example, updating > 0):
                return shown
        return len(rows)

    def _answer(self, circuit: Circuit, rows: Array) -> None:
        env = simpy.Environment(self.hardware.cycle)
        first, last = start_stages(env, circuit)

        def sensor() -> Process:
            for row in rows.tolist():
                first.send(row, 0)
                yield last.listen()

        env.run(env.process(sensor()))

    def _stream(
        self, circuit: Circuit, queue: Queue, stamps: Stamps, first_new: int, drain: bool
    ) -> None:
        line = _Line(circuit, queue, stamps)
        line.env.process(line.intake())
        line.env.process(line.sensor(first_new, drain))
        line.env.run()
