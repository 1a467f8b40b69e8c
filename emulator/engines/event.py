"""The event engine: each stage is a SimPy process, which hands the frame on at a clock edge."""

import itertools
from typing import Any

import simpy

from emulator.engines.base import Engine, Process, Reply, probed
from emulator.engines.tally import Tally, note
from emulator.machine.schedule import Circuit, Ports
from hardware_models.kernels import Part, kernel, step_each
from hardware_models.vectors import Array

_WORK_PER_QUANTUM = 2 * 10**7


@kernel
def _step(parts: tuple[Part, ...], row: int, cycle: int) -> int:
    return step_each(parts, row, cycle)


@kernel
def _note(tally: Tally, example: int, corrected: bool) -> bool:
    return note(tally, example, corrected)


class _Edge(simpy.Event):
    def trigger_in(self, cycles: int, value: Any) -> None:
        """Like a timeout, but on an event that its receiver already waits for."""
        self._ok, self._value = True, value
        self.env.schedule(self, delay=cycles)


class Wire:
    """Carries a frame's row number, and the cycles that the sender spent on it, to one receiver."""

    def __init__(self, env: simpy.Environment) -> None:
        self.env = env
        self.edge = _Edge(env)

    def send(self, row: int, cycles: int) -> None:
        edge, self.edge = self.edge, _Edge(self.env)
        edge.trigger_in(cycles, (row, cycles))


def _stage(parts: tuple[Part, ...], source: Wire, sink: Wire, edge: _Edge) -> Process:
    env = source.env
    while True:
        row, _ = yield edge
        edge = source.edge
        sink.send(row, _step(parts, row, env.now))  # type: ignore[arg-type]


def start_stages(env: simpy.Environment, circuit: Circuit) -> tuple[Wire, Wire]:
    """A process for each stage, chained; the wire into the first and the wire out of the last."""
    wires = [Wire(env) for _ in range(len(circuit.stages) + 1)]
    for (_, parts), (source, sink) in zip(circuit.stages, itertools.pairwise(wires), strict=True):
        env.process(_stage(parts, source, sink, source.edge))
    return wires[0], wires[-1]


class EventEngine(Engine):
    @property
    def quantum(self) -> int:
        return max(1, _WORK_PER_QUANTUM // (self.hardware.work + 10_000))

    def teach(self, env: simpy.Environment, order: Array, labels: Array, tally: Tally) -> Process:
        ports = self._teaching_ports(labels[order])
        first, last = start_stages(env, self.hardware.connect(self.lines[order], ports, live=True))
        for row, example in enumerate(order.tolist()):
            first.send(row, 0)
            _, updating = yield last.edge
            if _note(tally, example, updating > 0):
                return row + 1
        return len(order)

    def _answer(self, reply: Reply, live: bool) -> None:
        env = simpy.Environment(self.hardware.cycle)
        for start in range(0, len(self.lines), self.quantum):
            rows = slice(start, start + self.quantum)
            ports = Ports(reply.answers[rows], reply.counters)
            circuit = self.hardware.connect(self.lines[rows], ports, live=live)
            first, last = start_stages(
                env, probed(circuit, None if reply.sums is None else reply.sums[rows])
            )
            for row in range(len(ports.answers)):
                first.send(row, 0)
                env.run(last.edge)
