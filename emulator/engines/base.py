"""What the loader asks of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Generator
from typing import Any, NamedTuple, Self

import numpy as np
import simpy

from emulator.engines.feed import Feed
from emulator.engines.queue import Queue, Stamps
from emulator.engines.tally import CONVERGED, Tally
from emulator.machine.hardware import Hardware
from emulator.machine.schedule import Circuit, Ports
from emulator.threads import in_blocks
from hardware_models.bank_adapters import Journal
from hardware_models.counters import new_counters
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_SHARED_FRAMES = 1024
Process = Generator[simpy.Event, Any, Any]


class Reply(NamedTuple):
    """A class number and, where asked for, the core's results, for each frame."""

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

    # With `Hardware.work`, these size a quantum to a tenth of a second or less.
    work_per_quantum: int
    work_per_frame: int
    is_compiled: bool  # only then do threads help

    def __init__(self, hardware: Hardware, lines: Signals) -> None:
        self.hardware, self.lines = hardware, lines
        self.feed = Feed(hardware, lines)
        self._kept_circuit: Circuit | None = None

    @classmethod
    def quantum_for(cls, hardware: Hardware) -> int:
        """How many frames to show between looks at progress and Ctrl-C."""
        frames = max(1, cls.work_per_quantum // (hardware.work + cls.work_per_frame))
        # A large plugboard is quick for its work, and needs many frames to share among threads.
        is_large = cls.is_compiled and hardware.association and frames < _SHARED_FRAMES
        return min(_SHARED_FRAMES, 12 * frames) if is_large else frames

    @property
    def quantum(self) -> int:
        frames = self.quantum_for(self.hardware)
        return frames if self.feed.keeps else min(frames, self.feed.block)

    def teach(
        self, env: simpy.Environment, order: Array, labels: Array, tally: Tally, journal: Journal
    ) -> Process:
        """Show the frames numbered in `order` until the tally converges; return how many."""
        shown, circuit, repeats = 0, self._kept_circuit, self.feed.repeats
        for inputs, rows, examples in self.feed.showing(order):
            if circuit is None:
                ports = Ports(
                    np.empty(len(inputs), np.int32),
                    self.hardware.counters,
                    labels if repeats else labels[order],
                    journal,
                    first_frame=self.hardware.frame,
                )
                circuit = self.hardware.connect(inputs, ports, live=True)
                self._kept_circuit = circuit if repeats else None
            shown += yield from self._teach(env, circuit, rows, examples, tally)
            if tally.counts[CONVERGED]:
                break
        return shown

    def answer(self, *, live: bool = False, sums: bool = False, first: int = 0) -> Reply:
        """Answer every frame, off the machine's clock and changing nothing in it.

        `first` is how many of their source came before them.
        """
        reply = self._blank_reply(sums)
        for block, inputs in self.feed.in_blocks():
            part = Reply(
                reply.answers[block],
                None if reply.sums is None else reply.sums[block],
                reply.counters,
            )
            self._answer_rows(
                inputs,
                np.arange(len(inputs), dtype=np.int32),
                part,
                live,
                first + (block.start or 0),
            )
        return reply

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
        """Offer the frames from row `first_new` on; those before it wait in the queue already.

        Frames are started up to the last arrival's cycle or, with `drain`, until none waits. With
        `labels` the machine learns. The reply is set only for the rows that were served.
        """
        reply = self._blank_reply(sums)
        ports = Ports(
            reply.answers, reply.counters, labels, journal, self.hardware.busy, self.hardware.frame
        )
        circuit = self.hardware.connect(
            self.hardware.ahead(self.lines), ports, live=labels is not None
        )
        self._stream(circuit.probed(reply.sums), queue, stamps, first_new, drain)
        return reply

    def _blank_reply(self, sums: bool) -> Reply:
        frames, units = len(self.lines), self.hardware.core.results
        trace = np.empty((frames, units), np.int64) if sums else None
        return Reply(np.empty(frames, np.int32), trace, new_counters())

    def _answer_rows(
        self, inputs: Signals, rows: Array, reply: Reply, live: bool, first: int = 0
    ) -> None:
        def share(start: int, stop: int) -> Array:
            ports = Ports(
                reply.answers, new_counters(), first_frame=first, standing_at=self.hardware.cycle
            )
            self._answer(
                self.hardware.connect(inputs, ports, live=live).probed(reply.sums), rows[start:stop]
            )
            return ports.counters

        work = self.hardware.core.work + self.work_per_frame
        for counters in (
            in_blocks(share, len(rows), work) if self.is_compiled else [share(0, len(rows))]
        ):
            reply.counters[:] += counters

    @abstractmethod
    def _teach(
        self, env: simpy.Environment, circuit: Circuit, rows: Array, examples: Array, tally: Tally
    ) -> Process: ...

    @abstractmethod
    def _answer(self, circuit: Circuit, rows: Array) -> None: ...

    @abstractmethod
    def _stream(
        self, circuit: Circuit, queue: Queue, stamps: Stamps, first_new: int, drain: bool
    ) -> None: ...
