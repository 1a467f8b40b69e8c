"""Sequencers: when a frame reaches the adders, and when the next may enter.

InTurn      the next frame enters when this one has been decided and any update is done
Overlapped  each stage before the adders holds one frame, and keeps it until the next stage takes
            it. The adders take a frame every `interval` cycles; with `waits`, not until the frame
            before it, if that had a teacher, has been decided and any update is done
Omitted     queues between stages
"""

from typing import NamedTuple, Protocol

from hardware_models.kernels import Part, by_part
from hardware_models.vectors import Array


class Sequencer(Part, Protocol):
    """`step` takes a frame from its entry to the start of its sum."""

    def admit_next(self, frame: int, finished: int) -> int:
        """Told when this frame will be finished, give the cycle from which the next may enter."""
        ...


@by_part
def admit_next(sequencer: Sequencer, frame: int, finished: int) -> int:
    return sequencer.admit_next(frame, finished)


class InTurn(NamedTuple):
    cycles: int

    def step(self, frame: int, cycle: int) -> int:
        return self.cycles

    def admit_next(self, frame: int, finished: int) -> int:
        return finished


class Overlapped(NamedTuple):
    """`free` has the cycle from which each early stage, the adders, and then all are free."""

    latencies: Array
    interval: int
    waits: bool
    labels: Array
    free: Array
    stalled: Array

    def step(self, frame: int, cycle: int) -> int:
        now = cycle
        for stage in range(len(self.latencies)):
            done = now + self.latencies[stage]
            self.free[stage] = now = max(done, self.free[stage + 1])
            self.stalled[stage] += now - done
        self.free[len(self.latencies)] = now + self.interval
        return now - cycle

    def admit_next(self, frame: int, finished: int) -> int:
        if self.waits and self.labels[frame] >= 0:
            self.free[len(self.latencies)] = finished
        self.free[len(self.latencies) + 1] = finished
        return int(self.free[0])
