"""What a lesson and a test report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, Self, final

import numpy as np

from emulator.engines.base import Reply
from emulator.machine.classes import Label
from hardware_models.counters import by_name
from hardware_models.vectors import Array

Stop = Literal["converged", "cycling", "epoch-limit", "interrupted"]


@final
@dataclass(frozen=True)
class Score:
    """How the machine answered labelled frames."""

    frames: int
    accuracy: float
    confusion: list[list[int]] = field(
        repr=False
    )  # a row for each true class, a column for each answer
    outside_range: int
    accumulator_overflows: int
    ties: int

    @classmethod
    def of(cls, reply: Reply, labels: Array, classes: int, outside: int) -> Self | None:
        cells = np.bincount(
            (labels + 1) * classes + reply.answers, minlength=(classes + 1) * classes
        )
        confusion = cells[classes:].reshape(classes, classes)  # the first row had no label
        frames, counters = int(confusion.sum()), by_name(reply.counters)
        if not frames:
            return None
        accuracy = int(confusion.trace()) / frames
        return cls(
            frames,
            accuracy,
            confusion.tolist(),
            outside,
            counters["accumulator_overflows"],
            counters["ties"],
        )


Scorer = Callable[[], Score | None]


@dataclass(frozen=True)
class Lesson:
    """One call of `train`. Counts are of its training frames alone."""

    stop: Stop
    epochs: int
    frames: int
    corrections: int
    cycles: int
    seconds: float  # emulated
    classes: list[Label]
    writes: int
    weight_overflows: int
    accumulator_overflows: int
    ties: int
    curve: list[int] = field(repr=False)  # corrections in each pass
    notes: list[str]  # what was left out of the data, and why
    _scorers: tuple[Scorer, Scorer] = field(repr=False, compare=False)

    @cached_property
    def train(self) -> Score | None:
        """Worked out when first read, on the weights that the lesson left. None after Ctrl-C."""
        return self._scorers[0]()

    @cached_property
    def test(self) -> Score | None:
        return self._scorers[1]()

    @property
    def train_accuracy(self) -> float | None:
        return self.train and self.train.accuracy

    @property
    def test_accuracy(self) -> float | None:
        return self.test and self.test.accuracy

    @property
    def confusion(self) -> list[list[int]] | None:
        """Of the test frames or, with none, of the training frames."""
        score = self.test or self.train
        return score and score.confusion


@dataclass(frozen=True)
class Progress:
    """A lesson so far."""

    frames: int
    most_frames: int
    epoch: int  # from 1
    corrections: int


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a lesson between frames. The machine is whole, and can be saved or go on."""

    def __init__(self, lesson: Lesson) -> None:
        super().__init__()
        self.lesson = lesson
