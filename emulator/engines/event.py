"""The event engine: each stage is a SimPy process, which hands the frame on at a clock edge."""

import itertools
from typing import Any

import simpy

from emulator.engines.base import Engine, Process
from emulator.engines.tally import Tally, note
from emulator.machine.schedule import Circuit, Stage
from hardware_models.kernels import Part, bound, kernel, step_each
from hardware_models.vectors import Array


@kernel
def _step(parts: tuple[Part, ...], row: int, cycle: int) -> int:
    return step_each(parts, row, cycle)


@kernel
def _note(tally: Tally, example: int, corrected: bool) -> bool:
    return note(tally, example, corrected)


class Wire(simpy.Event):
    """Carries a frame's row number, and the cycles that the sender spent on it, to one receiver.

    It is an event that can happen again and again, which saves making one for each stage of each
    frame. The receiver waits with `yield wire.listen()`.
    """

    def listen(self) -> "Wire":
        self.callbacks = []
        return self

    def send(self, row: int, cycles: int) -> None:
        self._ok, self._value = True, (row, cycles)
        self.env.schedule(self, delay=cycles)


def _stage(stage: Stage, parts: tuple[Part, ...], source: Wire, sink: Wire) -> Process:
    env: Any = source.env
    step = parts and bound(_step, parts, 0, 0)
    while True:
        row, _ = yield source.listen()
        sink.send(row, step(parts, row, env.now) if step else stage.latency)


def start_stages(env: simpy.Environment, circuit: Circuit) -> tuple[Wire, Wire]:
    """A process for each stage, chained; the wire into the first and the wire out of the last."""
    wires = [Wire(env) for _ in range(len(circuit.stages) + 1)]
    for (stage, parts), ends in zip(circuit.stages, itertools.pairwise(wires), strict=True):
        env.process(_stage(stage, parts, *ends))
    return wires[0], wires[-1]


class EventEngine(Engine):
    work_per_quantum = 10**8
    work_per_frame = 20_000
    is_compiled = False
    _running: tuple[simpy.Environment, Circuit, Wire, Wire] | None = None

    def _teach(
        self, env: simpy.Environment, circuit: Circuit, rows: Array, examples: Array, tally: Tally
    ) -> Process:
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

    def _answer(self, circuit: Circuit, start: int, stop: int) -> None:
        env = simpy.Environment(self.hardware.cycle)
        first, last = start_stages(env, circuit)

        def sensor() -> Process:
            for row in range(start, stop):
                first.send(row, 0)
                yield last.listen()

        env.run(env.process(sensor()))
