"""What the loader asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import simpy

from emulator.engines.tally import Tally
from emulator.machine.hardware import Hardware
from emulator.machine.schedule import Circuit, Ports
from hardware_models.counters import new_counters
from hardware_models.signals import Signals
from hardware_models.vectors import Array
from hardware_models.wires import Probe

Process = Generator[simpy.Event, Any, Any]


@dataclass(frozen=True)
class Reply:
    """A class number and, where asked for, each R-unit's d, for each frame."""

    answers: Array
    sums: Array | None
    counters: Array

    @classmethod
    def joined(cls, replies: list[Self]) -> Self:
        if len(replies) == 1:
            return replies[0]
        sums = [reply.sums for reply in replies if reply.sums is not None]
        return cls(
            np.concatenate([reply.answers for reply in replies]),
            np.concatenate(sums) if sums else None,
            np.sum([reply.counters for reply in replies], axis=0),
        )


class Engine(ABC):
    """An engine at work on one machine and one set of frames, given as the retina's lines."""

    def __init__(self, hardware: Hardware, lines: Signals) -> None:
        self.hardware, self.lines = hardware, lines

    @property
    @abstractmethod
    def quantum(self) -> int:
        """How many frames to show between looks at progress and Ctrl-C."""

    @abstractmethod
    def teach(self, env: simpy.Environment, order: Array, labels: Array, tally: Tally) -> Process:
        """Show the frames numbered in `order` until the tally converges; return how many."""

    def answer(self, *, live: bool = False, sums: bool = False) -> Reply:
        """Answer every frame, off the machine's clock and changing nothing in it."""
        frames, units = len(self.lines), self.hardware.decision.units
        trace = np.empty((frames, units), np.int64) if sums else None
        reply = Reply(np.empty(frames, np.int32), trace, new_counters())
        self._answer(reply, live)
        return reply

    @abstractmethod
    def _answer(self, reply: Reply, live: bool) -> None: ...

    def _teaching_ports(self, labels: Array) -> Ports:
        return Ports(np.empty(len(labels), np.int32), self.hardware.counters, labels)


def probed(circuit: Circuit, trace: Array | None) -> Circuit:
    """The circuit, copying its sums to `trace` at the end of its last stage."""
    if trace is None:
        return circuit
    *earlier, (stage, parts) = circuit.stages
    return Circuit([*earlier, (stage, (*parts, Probe(circuit.sums, trace)))], circuit.sums)
