"""The burst engine: SimPy grants a quantum, and one compiled loop runs its frames."""

import simpy

from emulator.engines.base import Engine, Process, Reply
from emulator.engines.queue import (
    FREE,
    NEVER,
    NOW,
    SERVED,
    WAITING,
    Queue,
    Stamps,
    admit,
    is_stalled,
    release,
    take,
)
from emulator.engines.tally import Tally, note
from emulator.machine.schedule import Circuit
from hardware_models.kernels import Part, kernel, step_each
from hardware_models.vectors import Array
from hardware_models.wires import Delay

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
def _answer(forward: Parts, rows: Array, cycle: int) -> None:
    for row in rows:
        step_each(forward, int(row), cycle)


@kernel
def _stream(
    forward: Parts, update: Parts, queue: Queue, stamps: Stamps, row: int, drain: bool
) -> None:
    state, rows = queue.state, len(stamps.arrived)
    while True:
        horizon = (
            max(state[NOW], stamps.arrived[row]) if row < rows else NEVER if drain else state[NOW]
        )
        if state[WAITING] and (state[FREE] <= horizon or is_stalled(queue)):
            served, cycle = take(queue, stamps)
            answered = cycle + step_each(forward, served, cycle)
            release(queue, stamps, answered, answered + step_each(update, served, answered))
        elif row < rows:
            admit(queue, stamps, row)
            row += 1
        else:
            return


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

    def _answer(self, circuit: Circuit, rows: Array) -> None:
        _answer(circuit.forward, rows, self.hardware.cycle)

    def _stream(
        self, circuit: Circuit, queue: Queue, stamps: Stamps, first_new: int, drain: bool
    ) -> None:
        _stream(circuit.forward, circuit.update, queue, stamps, first_new, drain)

    def stream(
        self,
        queue: Queue,
        stamps: Stamps,
        first_new: int,
        labels: Array | None,
        *,
        drain: bool,
        sums: bool,
    ) -> Reply:
        if labels is not None:
            return super().stream(queue, stamps, first_new, labels, drain=drain, sums=sums)
        # With no learning the timing doesn't depend on the frames, so only those that get a turn
        # need answers, and all cores can work on them.
        latency = sum(stage.latency for stage in self.hardware.stages if stage.phase == "forward")
        _stream((Delay(latency),), (), queue, stamps, first_new, drain)
        rows, reply = stamps.rows[: queue.state[SERVED]], self._blank_reply(sums)
        if 4 * len(rows) > 3 * len(self.lines):  # picking them out would cost more than it saves
            self._answer_rows(self.hardware.ahead(self.lines), rows, reply, live=False)
            return reply
        served = BurstEngine(self.hardware, self.lines[rows]).answer(sums=sums)
        reply.answers[rows], reply.counters[:] = served.answers, served.counters
        if reply.sums is not None:
            reply.sums[rows] = served.sums
        return reply
