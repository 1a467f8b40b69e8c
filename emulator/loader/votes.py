"""One answer for a whole recording, from the sum of its frames' sums."""

from typing import NamedTuple

import numpy as np

from hardware_models.counters import new_counters
from hardware_models.decision import Comparator
from hardware_models.reinforcement import UNLABELLED
from hardware_models.vectors import Array


class Vote(NamedTuple):
    """A recording, or one stretch of it if its label changes. Classes are numbers."""

    recording: int
    label: int
    frames: int
    answer: int


class Votes:
    """Takes frames in order, a batch at a time."""

    def __init__(self, units: int) -> None:
        """The first `units` of a frame's results are its classes'."""
        self.units = units
        self._closed: list[Vote] = []
        self._open: tuple[tuple[int, int], int, Array] | None = None

    def add(self, recordings: Array, labels: Array, sums: Array) -> None:
        if not (sums := sums[:, : self.units]).size:
            return
        starts = np.flatnonzero(
            np.append(True, (np.diff(recordings) != 0) | (np.diff(labels) != 0))
        )
        sizes = np.diff(starts, append=len(sums)).tolist()
        for start, frames, total in zip(starts, sizes, np.add.reduceat(sums, starts), strict=True):
            key = int(recordings[start]), int(labels[start])
            if self._open and self._open[0] == key:
                frames, total = frames + self._open[1], total + self._open[2]
            else:
                self._closed += self._last()
            self._open = key, frames, total

    def all(self) -> list[Vote]:
        return self._closed + self._last()

    def score(self) -> tuple[int, float | None]:
        """How many have labels, and the share of those that are right."""
        verdicts = [vote.answer == vote.label for vote in self.all() if vote.label != UNLABELLED]
        return len(verdicts), sum(verdicts) / len(verdicts) if verdicts else None

    def _last(self) -> list[Vote]:
        if self._open is None:
            return []
        (recording, label), frames, total = self._open
        answer = np.zeros(1, np.int32)
        Comparator(total.copy(), np.zeros_like(total), answer, new_counters()).step(0, 0)
        return [Vote(recording, label, frames, int(answer[0]))]
