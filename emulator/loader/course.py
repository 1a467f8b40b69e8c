"""A course: one set of examples, and how far the machine has got through it."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from emulator.engines.tally import CONVERGED, COUNTS, PASSES, POSITION, STREAK, Tally
from emulator.machine.hardware import Hardware
from hardware_models import noise
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@dataclass
class Course:
    """A further lesson on the same examples goes on from here, as if it had never stopped."""

    lines: Signals
    labels: Array
    first_pass: int  # in the machine's life; it numbers the shuffles
    tally: Tally
    seen: set[bytes] = field(default_factory=set)  # digests of the states at the passes' ends
    best_score: int = -1  # right answers from the pocket

    @classmethod
    def begin(cls, hardware: Hardware, lines: Signals, labels: Array) -> Self:
        until_streak = hardware.program.training.until == "streak"
        counts, curve = np.zeros(len(COUNTS), np.int64), np.zeros(0, np.int64)
        tally = Tally(counts, curve, np.zeros(len(lines), np.int64), until_streak)
        return cls(lines, labels, hardware.passes, tally)

    def has_examples(self, lines: Signals, labels: Array) -> bool:
        return np.array_equal(self.labels, labels) and np.array_equal(self.lines.rows, lines.rows)

    @property
    def passes(self) -> int:
        return int(self.tally.counts[PASSES])

    @property
    def position(self) -> int:
        return int(self.tally.counts[POSITION])

    @property
    def passes_begun(self) -> int:
        return self.passes + (self.position > 0)

    def prepare(self, epochs: int) -> None:
        """Make room for a lesson of `epochs` passes."""
        counts, curve = self.tally.counts, np.zeros(self.passes + epochs + 1, np.int64)
        curve[: self.passes_begun] = self.tally.curve[: self.passes_begun]
        self.tally = self.tally._replace(curve=curve)
        if counts[CONVERGED]:
            counts[CONVERGED] = counts[STREAK] = 0
            self.tally.passed_at[:] = 0

    def order(self, key: np.uint64 | None, first: int, passes: int) -> Array:
        """The examples of `passes` passes from pass `first`; in their own order with no `key`."""
        if key is None:
            one_pass = np.arange(len(self.lines), dtype=np.int32)
            return one_pass if passes == 1 else np.tile(one_pass, passes)
        return noise.permutations(key, passes, len(self.lines), self.first_pass + first).ravel()

    def revisits(self, registers: Array) -> bool:
        """Remember a state, and say whether it has occurred before."""
        before = len(self.seen)
        self.seen.add(hashlib.sha256(registers.data).digest())
        return len(self.seen) == before
