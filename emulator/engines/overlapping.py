"""The event engine's pipeline: each frame is a process, which waits for the one ahead."""

from collections.abc import Callable
from typing import Any

import simpy

from emulator.engines.base import Process
from emulator.machine.schedule import Circuit
from hardware_models.kernels import bound, step_parts
from hardware_models.sequencers import Overlapped

OnSummed = Callable[[int, int, int], bool]


class Pipeline:
    """`on_summed(ticket, answered, finished)` returns true to flush the frames behind."""

    def __init__(self, env: simpy.Environment, circuit: Circuit, on_summed: OnSummed) -> None:
        assert isinstance(circuit.sequencer, Overlapped)
        self.env: Any = env
        self.state, self.on_summed, self.flushed = circuit.sequencer, on_summed, False
        self.latencies = self.state.latencies.tolist()
        # Views, as Python reads their items many times quicker.
        self._free, self._stalled = self.state.free.data, self.state.stalled.data
        self._labels = self.state.labels.data
        self.parts = circuit.forward, circuit.update
        self.steps = [bound(step_parts, parts, 0, 0) for parts in self.parts]
        self._vacated = [
            env.timeout(max(0, free - self.env.now)) for free in self.state.free[:-1].tolist()
        ]

    @property
    def has_room(self) -> simpy.Event:
        return self._vacated[0]

    def enter(self, row: int, ticket: int) -> simpy.Process:
        """Call when `has_room` has happened. The process ends when the frame is summed."""
        ahead, self._vacated = self._vacated, [self.env.event() for _ in self._vacated]
        process: simpy.Process = self.env.process(self._frame(row, ticket, ahead, self._vacated))
        return process

    def _frame(self, row: int, ticket: int, ahead: list[Any], vacated: list[Any]) -> Process:
        env, free, stalled = self.env, self._free, self._stalled
        now = env.now
        for stage, latency in enumerate(self.latencies):
            done = now + latency
            yield ahead[stage + 1]
            now = free[stage] = max(done, env.now)
            stalled[stage] += now - done
            _happen(vacated[stage], now)
        if self.flushed:
            _happen(vacated[-1], now)
            return
        answered = now + self.steps[0](self.parts[0], row, now)
        finished = answered + self.steps[1](self.parts[1], row, answered)
        self.flushed = self.on_summed(ticket, answered, finished)
        holds = self.state.waits and self._labels[row] >= 0
        free[-2], free[-1] = finished if holds else now + self.state.interval, finished
        _happen(vacated[-1], free[-2])


def _happen(event: Any, cycle: int) -> None:
    """Like `succeed`, but later."""
    event._ok, event._value = True, None
    event.env.schedule(event, delay=cycle - event.env.now)
