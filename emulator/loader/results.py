"""What a lesson and a test report."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, final

import numpy as np

from emulator.display import Displayed
from emulator.loader.measures import Measures
from emulator.loader.votes import Votes
from emulator.machine.classes import Classes, Label
from hardware_models.counters import ACCUMULATOR_OVERFLOWS, TIES
from hardware_models.vectors import Array

Stop = Literal["converged", "cycling", "epoch-limit", "interrupted"]


@final
@dataclass(frozen=True)
class Score:
    """How the machine answered labelled frames."""

    frames: int
    accuracy: float | None  # None where no classes are taught
    confusion: list[list[int]] = field(
        repr=False
    )  # a row for each true class, a column for each answer
    outside_range: int
    accumulator_overflows: int
    ties: int
    recordings: int  # or stretches of one label, where a recording's label changes
    recording_accuracy: float | None
    measures: dict[str, float] = field(default_factory=dict)  # a network's

    @classmethod
    def of(
        cls, confusion: Array, counters: Array, outside: int, votes: Votes, measures: Measures
    ) -> Self | None:
        frames = int(confusion.sum())
        if not (frames or measures.frames):
            return None
        overflows, ties = counters[[ACCUMULATOR_OVERFLOWS, TIES]].tolist()
        return cls(
            frames or measures.frames,
            int(confusion.trace()) / frames if frames else None,
            confusion.tolist(),
            outside,
            overflows,
            ties,
            *votes.score(),
            measures.results(),
        )


def confusion_of(labels: Array, answers: Array, known: Classes) -> Array:
    if not known.are_taught:
        return np.zeros((0, 0), np.int64)
    classes = len(known)
    cells = np.bincount((labels + 1) * classes + answers, minlength=(classes + 1) * classes)
    return cells[classes:].reshape(classes, classes)  # the first row had no label


class RecordingAnswer(NamedTuple):
    """The answer from summing over a recording's frames, or over one stretch of one label."""

    name: str
    frames: int
    answer: Label
    label: Label | None


def recording_answers(votes: Votes, classes: Classes, names: list[str]) -> list[RecordingAnswer]:
    labels = [*classes.labels, None]
    return [
        RecordingAnswer(
            names[vote.recording], vote.frames, classes.labels[vote.answer], labels[vote.label]
        )
        for vote in votes.all()
    ]


Scorer = Callable[[], Score | None]


@dataclass(frozen=True, repr=False)
class Lesson(Displayed):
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
    lost_updates: int = 0  # changes to a weight that rounded to nothing
    pulses: int = 0  # to devices

    @cached_property
    def train(self) -> Score | None:
        """Worked out when first read, on the weights that the lesson left. None after Ctrl-C."""
        return self._scorers[0]()

    @cached_property
    def test(self) -> Score | None:
        return self._scorers[1]()

    def counts(self) -> dict[str, Any]:
        """Everything but the scores."""
        return {each.name: getattr(self, each.name) for each in fields(self) if each.compare}

    @property
    def train_accuracy(self) -> float | None:
        return self.train and self.train.accuracy

    @property
    def test_accuracy(self) -> float | None:
        return self.test and self.test.accuracy

    @property
    def measures(self) -> dict[str, float]:
        """A network's, on the test frames or, with none, the training frames."""
        score = self.test or self.train
        return score.measures if score else {}

    @property
    def confusion(self) -> list[list[int]] | None:
        """Of the test frames or, with none, of the training frames."""
        score = self.test or self.train
        return (score and score.confusion) or None


@dataclass(frozen=True)
class Progress:
    """A lesson so far."""

    frames: int
    most_frames: int
    epoch: int  # from 1
    corrections: int


class Interrupted(KeyboardInterrupt):
    """Ctrl-C ended a lesson or a stream between frames. The machine can be saved, or go on."""

    def __init__(self, result: Any) -> None:
        super().__init__()
        self.result = result  # what the call would have returned, as far as it had got
