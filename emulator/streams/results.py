"""What a stream reports, as it goes and at its end."""

from dataclasses import dataclass, field
from typing import NamedTuple

from emulator.display import Displayed
from emulator.loader.results import RecordingAnswer, Score
from emulator.machine.hardware import Hardware
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@dataclass(frozen=True)
class TimedAnswers:
    """Some processed frames, in order. Cycles count from the stream's start."""

    frames: Array  # each one's number among all that were offered
    answers: Array
    values: Array | None  # a network's real outputs
    labels: Array  # None where there is none
    arrived: Array
    started: Array
    decided: Array
    corrected: Array
    queue: Array  # frames waiting when this one had arrived
    lines: Signals = field(repr=False)  # what the retina held
    hardware: Hardware = field(repr=False)
    frequency: float

    @property
    def latency(self) -> Array:
        cycles: Array = self.decided + 1 - self.arrived
        return cycles


class Occupancy(NamedTuple):
    """Cycles, which add up to the stream's."""

    busy: int
    stalled: int
    idle: int


@dataclass(frozen=True, repr=False)
class StreamReport(Displayed):
    offered: int
    processed: int
    dropped: int
    in_flight: int  # 0 unless the stream was cut short
    drop_reasons: dict[str, int]
    peak_queue: int
    latency_cycles: dict[str, float]
    missed_deadlines: int | None
    cycles: int
    seconds: float
    frequency: float
    deadline: float | None  # seconds
    parts: dict[str, Occupancy]
    corrections: int
    weight_overflows: int
    accumulator_overflows: int
    lost_updates: int
    outside_range: int
    events: dict[str, int]  # an event camera's: binned and dropped
    pace: str  # in words: the source's own timestamps, or the schedule
    interrupted: bool
    score: Score | None  # of each answer as it was given, before any learning from it
    recordings: list[RecordingAnswer]
    notes: list[str]
    hardware: Hardware = field(repr=False, compare=False)
    timeline: dict[str, Array] = field(repr=False, compare=False)

    @property
    def accuracy(self) -> float | None:
        return self.score and self.score.accuracy

    @property
    def recording_accuracy(self) -> float | None:
        return self.score and self.score.recording_accuracy
