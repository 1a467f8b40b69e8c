"""The burst engine: SimPy grants a quantum, and one compiled loop runs its frames."""

from collections.abc import Callable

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
    take,
)
from emulator.engines.tally import POSITION, Tally, note
from emulator.machine.schedule import Circuit, Parts
from hardware_models.bank_adapters import Journal
from hardware_models.kernels import bound, inlined, kernel, step, step_each
from hardware_models.sequencers import Sequencer, admit_next
from hardware_models.vectors import Array
from hardware_models.wires import Delay

_CALLS_TO_BIND = 16


@inlined
def _show(
    sequencer: Sequencer, forward: Parts, update: Parts, row: int, cycle: int
) -> tuple[int, int, int]:
    """The cycles at which a frame is answered and finished, and from which the next may enter."""
    summing = cycle + step(sequencer, row, cycle)
    answered = summing + step_each(forward, row, summing)
    finished = answered + step_each(update, row, answered)
    return answered, finished, admit_next(sequencer, row, finished)


@kernel
def _teach(
    sequencer: Sequencer,
    forward: Parts,
    update: Parts,
    tally: Tally,
    rows: Array,
    order: Array,
    cycle: int,
) -> tuple[int, int]:
    for shown in range(len(order)):
        answered, finished, cycle = _show(sequencer, forward, update, rows[shown], cycle)
        if note(tally, order[shown], finished > answered):
            return shown + 1, finished
        cycle = cycle if tally.counts[POSITION] else finished  # a pipeline drains after each pass
    return len(order), cycle


@kernel
def _answer(forward: Parts, rows: Array, cycle: int) -> None:
    for row in rows:
        step_each(forward, int(row), cycle)


@kernel
def _stream(
    sequencer: Sequencer,
    forward: Parts,
    update: Parts,
    queue: Queue,
    stamps: Stamps,
    row: int,
    drain: bool,
) -> None:
    state, rows = queue.state, len(stamps.arrived)
    while True:
        horizon = (
            max(state[NOW], stamps.arrived[row]) if row < rows else NEVER if drain else state[NOW]
        )
        if state[WAITING] and (state[FREE] <= horizon or is_stalled(queue)):
            served, cycle, turn = take(queue, stamps)
            stamps.answered[turn], stamps.finished[turn], state[FREE] = _show(
                sequencer, forward, update, served, cycle
            )
        elif row < rows:
            admit(queue, stamps, row)
            row += 1
        else:
            return


class BurstEngine(Engine):
    work_per_quantum = 4 * 10**8
    work_per_frame = 1000
    is_compiled = True
    _calls = 0
    _loop: Callable[..., tuple[int, int]] | None = None

    def _teach(
        self, env: simpy.Environment, circuit: Circuit, rows: Array, examples: Array, tally: Tally
    ) -> Process:
        parts = circuit.sequencer, circuit.forward, circuit.update
        arguments = *parts, tally, rows, examples, int(env.now)
        self._calls += circuit is self._kept_circuit
        if self._calls == _CALLS_TO_BIND:  # short passes would spend longer on looking up types
            self._loop = bound(_teach, *arguments)
        shown, end = (self._loop or _teach)(*arguments)
        yield env.timeout(end - env.now)
        return shown

    def _answer(self, circuit: Circuit, rows: Array) -> None:
        _answer(circuit.forward, rows, self.hardware.cycle)

    def _stream(
        self, circuit: Circuit, queue: Queue, stamps: Stamps, first_new: int, drain: bool
    ) -> None:
        _stream(circuit.sequencer, circuit.forward, circuit.update, queue, stamps, first_new, drain)

    def stream(
        self,
        queue: Queue,
        stamps: Stamps,
        first_new: int,
        labels: Array | None,
        journal: Journal | None,
        *,
        drain: bool,
        sums: bool,
    ) -> Reply:
        answering = [stage for stage in self.hardware.core.stages if not stage.learns]
        is_timed = (
            any(stage.least for stage in answering) or self.hardware.program.changes_for_answers
        )
        if labels is not None or is_timed:
            return super().stream(queue, stamps, first_new, labels, journal, drain=drain, sums=sums)
        # With no learning the timing doesn't depend on the frames, so only those that get a turn
        # need answers, and all cores can work on them.
        latency = sum(stage.latency for stage in answering)
        _stream(
            self.hardware.sequencer(None), (Delay(latency),), (), queue, stamps, first_new, drain
        )
        rows, reply = stamps.rows[: queue.state[SERVED]], self._blank_reply(sums)
        if 4 * len(rows) > 3 * len(self.lines):  # picking them out would cost more than it saves
            self._answer_rows(self.hardware.ahead(self.lines), rows, reply, live=False)
            return reply
        served = BurstEngine(self.hardware, self.lines[rows]).answer(sums=sums)
        reply.answers[rows], reply.counters[:] = served.answers, served.counters
        if reply.sums is not None:
            reply.sums[rows] = served.sums
        return reply
