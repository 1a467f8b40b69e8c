"""A course: one set of examples, and how far the machine has got through it."""

import hashlib
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from emulator.engines.tally import CONVERGED, COUNTS, PASSES, POSITION, SPOILT, STREAK, Tally
from emulator.history.record import FrameSet
from hardware_models.vectors import Array


@dataclass
class Course:
    """A further lesson on the same examples goes on from here, as if it had never stopped."""

    examples: FrameSet
    first_pass: int  # in the machine's life; it numbers the shuffles
    tally: Tally
    seen: set[bytes] = field(default_factory=set)  # digests of the states at the passes' ends
    best_score: int = -1  # right answers from the pocket

    @classmethod
    def begin(cls, examples: FrameSet, first_pass: int, shown: int = 0) -> Self:
        counts = np.zeros(len(COUNTS), np.int64)
        counts[PASSES], counts[POSITION] = divmod(shown, examples.count)
        curve, passed_at = (
            np.zeros(counts[PASSES] + 1, np.int64),
            np.zeros(examples.count, np.int64),
        )
        return cls(examples, first_pass, Tally(counts, curve, passed_at, False))

    def copy(self) -> Self:
        arrays = (array.copy() for array in self.tally[:3])
        return replace(self, tally=Tally(*arrays, self.tally.until_streak), seen=set(self.seen))  # type: ignore[call-arg,arg-type]

    @property
    def passes(self) -> int:
        return int(self.tally.counts[PASSES])

    @property
    def position(self) -> int:
        return int(self.tally.counts[POSITION])

    @property
    def passes_begun(self) -> int:
        return self.passes + (self.position > 0)

    def prepare(self, epochs: int, *, until_streak: bool) -> None:
        """Make room for a lesson of `epochs` passes."""
        curve = np.zeros(self.passes + epochs + 1, np.int64)
        curve[: self.passes_begun] = self.tally.curve[: self.passes_begun]
        self.tally = self.tally._replace(curve=curve, until_streak=until_streak)
        if self.tally.counts[CONVERGED]:
            self.forget_streak()

    def disturb(self) -> None:
        """Weights or rule were changed from outside: what was seen so far proves nothing."""
        self.forget_streak()
        self.tally.counts[SPOILT] = self.position > 0
        self.seen.clear()
        self.best_score = -1

    def revisits(self, registers: Array) -> bool:
        """Remember a state, and say whether it has occurred before."""
        before = len(self.seen)
        self.seen.add(hashlib.sha256(registers.data).digest())
        return len(self.seen) == before

    def forget_streak(self) -> None:
        self.tally.counts[[CONVERGED, STREAK]] = 0
        self.tally.passed_at[:] = 0
