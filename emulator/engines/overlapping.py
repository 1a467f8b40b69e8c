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
        self.parts = circuit.forward, circuit.update
        self.steps = [bound(step_parts, parts, 0, 0) for parts in self.parts]
        self._vacated = [
            env.timeout(max(0, free - self.env.now)) for free in self.state.free[:-1].tolist()
        ]

    @property
    def has_room(self) -> simpy.Event:
        return self._vacated[0]

    def enter(self, row: int, ticket: int) -> simpy.Process:
        """Call when `has_room` has happened. The process ends when the frame is finished."""
        ahead, self._vacated = self._vacated, [self.env.event() for _ in self._vacated]
        process: simpy.Process = self.env.process(self._frame(row, ticket, ahead, self._vacated))
        return process

    def _frame(self, row: int, ticket: int, ahead: list[Any], vacated: list[Any]) -> Process:
        env, state = self.env, self.state
        for stage, latency in enumerate(self.latencies):
            yield env.timeout(latency)
            done = env.now
            yield ahead[stage + 1]
            state.free[stage] = env.now
            state.stalled[stage] += env.now - done
            vacated[stage].succeed()
        if self.flushed:
            vacated[-1].succeed()
            return
        start = env.now
        answered = start + self.steps[0](self.parts[0], row, start)
        finished = answered + self.steps[1](self.parts[1], row, answered)
        self.flushed = self.on_summed(ticket, answered, finished)
        holds = state.waits and state.labels[row] >= 0
        state.free[-2:] = finished if holds else start + state.interval, finished
        yield env.timeout(int(state.free[-2]) - start)
        vacated[-1].succeed()
        if finished > env.now:
            yield env.timeout(finished - env.now)
