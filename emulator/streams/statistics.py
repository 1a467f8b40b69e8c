"""A stream's figures, gathered in memory that does not grow with its length."""

import math
from typing import NamedTuple

import numpy as np

from emulator.engines.queue import Stamps
from hardware_models.kernels import inlined, kernel
from hardware_models.vectors import Array

PERCENTILES = (50, 90, 95, 99, 99.9)
_EXACT_BITS = 16  # larger latencies are binned, to one part in 2**15
_BUCKETS = 1024
FIELDS = ("cycle", "offered", "peak_queue", "processed", "worst_latency", "labelled", "right")
_CYCLE, _OFFERED, _DEPTH, _PROCESSED, _WORST, _LABELLED, _RIGHT = range(len(FIELDS))


class _Sums(NamedTuple):
    timeline: Array  # (buckets, FIELDS); a bucket is 2**shift frames
    histogram: Array
    confusion: Array


@inlined
def _bin_of(latency: int) -> int:
    dropped_bits = 0
    while latency >> dropped_bits >= 1 << _EXACT_BITS:
        dropped_bits += 1
    return (dropped_bits << _EXACT_BITS - 1) + (latency >> dropped_bits)


def _start_of_bin(number: int) -> int:
    dropped_bits = max(0, (number >> _EXACT_BITS - 1) - 1)
    return (number - (dropped_bits << _EXACT_BITS - 1)) << dropped_bits


@kernel
def _worst_latency(stamps: Stamps, served: int) -> int:
    worst = 0
    for turn in range(served):
        worst = max(worst, stamps.answered[turn] - stamps.arrived[np.uint64(stamps.rows[turn])])
    return worst


@kernel
def _count(
    sums: _Sums,
    shift: int,
    stamps: Stamps,
    first_new: int,
    served: int,
    frames: Array,
    labels: Array,
    answers: Array,
    deadline: int,
) -> tuple[float, int, int, int]:
    timeline = sums.timeline
    for row in range(first_new, len(frames)):
        bucket = np.uint64(frames[row] >> shift)
        if timeline[bucket, _OFFERED] == 0:
            timeline[bucket, _CYCLE] = stamps.arrived[row]
        timeline[bucket, _OFFERED] += 1
        timeline[bucket, _DEPTH] = max(timeline[bucket, _DEPTH], stamps.depth[row])
    total, least, missed, busy = 0.0, 2**63 - 1, 0, 0
    for turn in range(served):
        row = np.uint64(stamps.rows[turn])  # type: ignore[assignment]
        latency, bucket = (
            stamps.answered[turn] - stamps.arrived[row],
            np.uint64(frames[row] >> shift),
        )
        total, least, missed = total + latency, min(least, latency), missed + (latency > deadline)
        busy += stamps.finished[turn] > stamps.answered[turn]
        sums.histogram[np.uint64(_bin_of(latency))] += 1
        timeline[bucket, _PROCESSED] += 1
        timeline[bucket, _WORST] = max(timeline[bucket, _WORST], latency)
        if labels[row] >= 0:
            sums.confusion[labels[row], answers[row]] += 1
            timeline[bucket, _LABELLED] += 1
            timeline[bucket, _RIGHT] += labels[row] == answers[row]
    return total, least, missed, busy


class Statistics:
    def __init__(self, classes: int, deadline: int | None) -> None:
        histogram = np.zeros(0, np.int64)
        self._sums = _Sums(
            np.zeros((_BUCKETS, len(FIELDS)), np.int64),
            histogram,
            np.zeros((classes, classes), np.int64),
        )
        self._shift, self._deadline = 0, 2**63 - 1 if deadline is None else min(deadline, 2**63 - 1)
        self._total, self._least = 0, 2**63 - 1
        self.missed = self.corrections = 0

    def add(
        self,
        stamps: Stamps,
        first_new: int,
        served: int,
        frames: Array,
        labels: Array,
        answers: Array,
    ) -> None:
        """`frames` numbers the rows in the whole stream."""
        while len(frames) and frames[-1] >> self._shift >= _BUCKETS:
            if self._sums.timeline[1, _OFFERED]:
                self._halve()
            self._shift += 1
        lacking = _bin_of(_worst_latency(stamps, served)) + 1 - len(self._sums.histogram)
        if lacking > 0:
            self._sums = self._sums._replace(histogram=np.pad(self._sums.histogram, (0, lacking)))
        total, least, missed, corrections = _count(
            self._sums,
            self._shift,
            stamps,
            first_new,
            served,
            frames,
            labels,
            answers,
            self._deadline,
        )
        self._total, self._least = self._total + int(total), min(self._least, least)
        self.missed, self.corrections = self.missed + missed, self.corrections + corrections

    @property
    def timeline(self) -> dict[str, Array]:
        """Up to 1,024 runs of frames of one length: the first's arrival, then counts and peaks."""
        used = self._sums.timeline[self._sums.timeline[:, _OFFERED] > 0]
        return dict(zip(FIELDS, used.T, strict=True))

    @property
    def confusion(self) -> Array:
        return self._sums.confusion

    def latency(self) -> dict[str, float]:
        """In cycles. Percentiles are by nearest rank."""
        count, worst = (
            int(self._sums.timeline[:, _PROCESSED].sum()),
            int(self._sums.timeline[:, _WORST].max()),
        )
        if not count:
            return {}
        first = _bin_of(self._least)
        below = np.cumsum(self._sums.histogram[first : _bin_of(worst) + 1])
        ranks = {f"p{each}": math.ceil(round(each * count / 100, 6)) for each in PERCENTILES}
        percentiles = {
            name: max(self._least, _start_of_bin(first + int(below.searchsorted(rank))))
            for name, rank in ranks.items()
        }
        return {"min": self._least, "mean": self._total / count, **percentiles, "max": worst}

    def _halve(self) -> None:
        timeline = self._sums.timeline
        pairs = timeline.reshape(-1, 2, len(FIELDS))
        merged = pairs.sum(1)
        merged[:, _CYCLE] = pairs[:, 0, _CYCLE]
        merged[:, [_DEPTH, _WORST]] = pairs[:, :, [_DEPTH, _WORST]].max(1)
        timeline[: len(merged)], timeline[len(merged) :] = merged, 0
