"""Parts that compute nothing: a delay, and a probe that copies a bus."""

from typing import NamedTuple

from hardware_models.vectors import Array


class Delay(NamedTuple):
    """Takes the time of stages whose output is already in place."""

    cycles: int

    def step(self, frame: int, cycle: int) -> int:
        return self.cycles


class Probe(NamedTuple):
    """Copies `bus` to the frame's row of `trace`, in no time."""

    bus: Array
    trace: Array

    def step(self, frame: int, cycle: int) -> int:
        for line in range(self.trace.shape[1]):
            self.trace[frame, line] = self.bus[line]
        return 0
