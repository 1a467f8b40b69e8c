"""Stages: what a frame passes through, in order, and the parts at work in each."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from hardware_models.bank_adapters import Journal
from hardware_models.kernels import Part
from hardware_models.linking import linked
from hardware_models.sequencers import Sequencer
from hardware_models.vectors import Array
from hardware_models.wires import Probe

Parts = tuple[Part, ...]
Phase = Literal["forward", "settle", "backward", "update"]


@dataclass(frozen=True)
class Stage:
    name: str
    phase: Phase
    latency: int  # cycles from a frame's start here to its result
    interval: int  # cycles from one start to the earliest next
    banks: tuple[str, ...] = ()  # the state arrays that it reads or, in an update, writes
    least: int | None = None  # where the data decide its cycles, and `latency` is the most

    @property
    def learns(self) -> bool:
        """Whether it comes after the answer, and only on a correction."""
        return self.phase in ("backward", "update")


@dataclass(frozen=True)
class Circuit:
    """A machine's parts, connected to some frames. Threads need a circuit each.

    A stage with no parts has had its outputs worked out ahead, and only takes its time.
    """

    stages: list[tuple[Stage, tuple[Part, ...]]]
    sums: Array  # the results for the frame in hand, each class's d first
    sequencer: Sequencer
    is_linked: bool = False  # whether its parts are compiled one by one

    @cached_property
    def forward(self) -> tuple[Part, ...]:
        """From the start of the sum, to which the sequencer takes a frame."""
        return self._parts(learns=False)

    @cached_property
    def update(self) -> tuple[Part, ...]:
        return self._parts(learns=True)

    def probed(self, trace: Array | None) -> "Circuit":
        """The circuit, copying its sums to `trace` when it has decided."""
        if trace is None:
            return self
        last = [stage for stage, _ in self.stages if not stage.learns][-1]
        probe = (Probe(self.sums, trace),)
        return replace(
            self, stages=[(stage, parts + probe * (stage is last)) for stage, parts in self.stages]
        )

    def _parts(self, *, learns: bool) -> tuple[Part, ...]:
        found = [part for stage, parts in self.stages if stage.learns == learns for part in parts]
        return (linked(found),) if self.is_linked else tuple(found)


@dataclass(frozen=True)
class Ports:
    """Where a circuit finds its teacher and leaves its results; a row for each frame."""

    answers: Array
    counters: Array
    labels: Array | None = None  # without them the machine only answers
    journal: Journal | None = None
    busy: Array | None = None  # a network adds each of its stages' cycles here
    first_frame: int = 0  # in the machine's life or, off the clock, in their source
    standing_at: int | None = None  # the cycle at which time stands, for answers off the clock
