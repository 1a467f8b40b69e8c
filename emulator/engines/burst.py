"""The burst engine: SimPy grants a quantum, and one compiled loop runs its frames."""

from functools import cached_property

import numpy as np
import simpy

from emulator.engines.base import Engine, Process, Reply, probed
from emulator.engines.tally import Tally, note
from emulator.machine.schedule import Ports
from emulator.threads import in_blocks
from hardware_models.counters import new_counters
from hardware_models.kernels import Part, kernel, step_each
from hardware_models.signals import Signals
from hardware_models.vectors import Array

Parts = tuple[Part, ...]
KEPT_BYTES = 2**30  # the fixed layers' outputs are kept between passes up to this size
_BLOCK_BYTES = 2**25
_WORK_PER_QUANTUM = 4 * 10**8  # up to about 0.1 s


@kernel
def _teach(
    forward: Parts, update: Parts, tally: Tally, rows: Array, order: Array, cycle: int
) -> tuple[int, int]:
    for shown in range(len(order)):
        cycle += step_each(forward, rows[shown], cycle)
        updating = step_each(update, rows[shown], cycle)
        cycle += updating
        if note(tally, order[shown], updating > 0):
            return shown + 1, cycle
    return len(order), cycle


@kernel
def _answer(forward: Parts, start: int, stop: int, cycle: int) -> None:
    for row in range(start, stop):
        step_each(forward, row, cycle)


class BurstEngine(Engine):
    _wired: tuple[Parts, Parts] | None = None

    @cached_property
    def quantum(self) -> int:
        frames = max(1, _WORK_PER_QUANTUM // (self.hardware.work + 1000))
        return frames if self._kept is not None else min(frames, self._block)

    def teach(self, env: simpy.Environment, order: Array, labels: Array, tally: Tally) -> Process:
        if self._kept is None:
            parts = self._wire(self.hardware.ahead(self.lines[order]), labels[order])
            rows = np.arange(len(order))
        else:
            parts = self._wired = self._wired or self._wire(self._kept, labels)
            rows = order
        shown, end = _teach(*parts, tally, rows, order, int(env.now))
        yield env.timeout(end - env.now)
        return shown

    def _wire(self, inputs: Signals, labels: Array) -> tuple[Parts, Parts]:
        circuit = self.hardware.connect_after_fixed(inputs, self._teaching_ports(labels), live=True)
        return circuit.parts("forward"), circuit.parts("update")

    def _answer(self, reply: Reply, live: bool) -> None:
        if self._kept is not None:
            self._answer_rows(self._kept, slice(None), reply, live)
            return
        for start in range(0, len(self.lines), self._block):
            rows = slice(start, start + self._block)
            self._answer_rows(self.hardware.ahead(self.lines[rows]), rows, reply, live)

    def _answer_rows(self, inputs: Signals, rows: slice, reply: Reply, live: bool) -> None:
        def block(start: int, stop: int) -> Array:
            ports = Ports(reply.answers[rows], new_counters())
            circuit = self.hardware.connect_after_fixed(inputs, ports, live=live)
            circuit = probed(circuit, None if reply.sums is None else reply.sums[rows])
            _answer(circuit.parts("forward"), start, stop, self.hardware.cycle)
            return ports.counters

        for counters in in_blocks(block, len(inputs), self.hardware.decision.work):
            reply.counters[:] += counters

    @cached_property
    def _bytes_each(self) -> int:
        return sum(layer.units // 8 + 8 for layer in self.hardware.fixed)

    @property
    def _block(self) -> int:
        return max(64, _BLOCK_BYTES // self._bytes_each)

    @cached_property
    def _kept(self) -> Signals | None:
        fits = len(self.lines) * self._bytes_each <= KEPT_BYTES
        return self.hardware.ahead(self.lines) if fits else None
