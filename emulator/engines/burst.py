"""The burst engine: SimPy grants a quantum, and one compiled loop runs its frames."""

import simpy

from emulator.engines.base import Engine, Process
from emulator.engines.tally import Tally, note
from emulator.machine.schedule import Circuit
from hardware_models.kernels import Part, kernel, step_each
from hardware_models.vectors import Array

Parts = tuple[Part, ...]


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
    work_per_quantum = 4 * 10**8
    work_per_frame = 1000
    is_compiled = True

    def _teach(
        self, env: simpy.Environment, circuit: Circuit, rows: Array, examples: Array, tally: Tally
    ) -> Process:
        shown, end = _teach(circuit.forward, circuit.update, tally, rows, examples, int(env.now))
        yield env.timeout(end - env.now)
        return shown

    def _answer(self, circuit: Circuit, start: int, stop: int) -> None:
        _answer(circuit.forward, start, stop, self.hardware.cycle)
