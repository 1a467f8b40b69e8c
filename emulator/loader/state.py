"""Everything that a run consists of."""

from dataclasses import dataclass, field, replace
from typing import Self

from emulator.history.record import FrameSet, Record
from emulator.loader.course import Course
from emulator.loader.examples import Examples
from emulator.loader.results import Lesson
from emulator.machine.hardware import Hardware
from emulator.program.schema import Program

_RULE_KEYS = (
    "decision",
    "pipeline",
    "layers",
    "distortions",
    "device",
    "seed",
    *(
        f"training.{key}"
        for key in (
            "step",
            "rule",
            "system",
            "batch",
            "slope",
            "options",
            "margin",
            "reserve",
            "rivals",
            "shuffle",
            "until",
            "pocket",
            "schedule",
        )
    ),
)


@dataclass
class Run:
    hardware: Hardware
    record: Record = field(default_factory=Record)
    course: Course | None = None
    lesson: Lesson | None = None  # the latest
    tested_on: Examples | None = None  # in that lesson; they are not saved

    def copy(self) -> Self:
        course = self.course.copy() if self.course else None
        return replace(
            self, hardware=self.hardware.copy(), record=self.record.copy(), course=course
        )

    def disturb(self) -> None:
        """The weights were changed other than by the course."""
        if self.course:
            self.course.disturb()

    def reprogram(self, program: Program) -> None:
        old, self.hardware = self.hardware.program, self.hardware.reprogrammed(program)
        if any(old.value_of(key) != program.value_of(key) for key in _RULE_KEYS):
            self.disturb()
        if not program.training.pocket:
            self.hardware.core.pocket = None

    def course_for(self, examples: FrameSet) -> Course:
        """The course under way if these are its examples, else a new one."""
        old = self.course and self.course.examples
        if self.course and old and old.count == examples.count and old.digest == examples.digest:
            old.rows, old.places = examples.rows, None  # a run file may have kept only some
            return self.course
        if old and old.places is None:
            old.put_aside(self.record.spool)
        self.course = Course.begin(examples, self.hardware.passes)
        return self.course
