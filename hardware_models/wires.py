"""Parts that compute nothing: they wait, watch or count."""

from typing import NamedTuple

from hardware_models.kernels import Part, step_each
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


class FrameCounter(NamedTuple):
    frame: Array

    def step(self, frame: int, cycle: int) -> int:
        self.frame[0] += 1
        return 0


class Timed(NamedTuple):
    """A stage's parts. Its cycles are added to `busy` and, if that has room, listed in `log`."""

    parts: tuple[Part, ...]
    busy: Array
    log: Array
    used: Array

    def step(self, frame: int, cycle: int) -> int:
        spent = step_each(self.parts, frame, cycle)
        self.busy[0] += spent
        if len(self.log):
            self.log[self.used[0]] = spent
            self.used[0] += 1
        return spent
