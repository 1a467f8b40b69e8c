"""The shape of `run.json`."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from emulator.frames import Layout
from emulator.limits import MAX_CYCLES
from emulator.loader.results import Score, Stop
from emulator.machine.classes import Label
from hardware_models.retina import Code

Count = Annotated[int, Field(ge=0, le=MAX_CYCLES)]


class _Entry(BaseModel):
    model_config = ConfigDict(defer_build=True)


class SetEntry(_Entry):
    count: Annotated[int, Field(gt=0, lt=2**31)]
    digest: str | None


class EpisodeEntry(_Entry):
    kind: Literal["lesson", "stream", "poke"]
    program: Count
    first_pass: Count
    last_pass: Count


class BlockEntry(_Entry):
    episode: Count
    frame_set: Count | None
    first_frame: Count
    frames: Annotated[int, Field(ge=0, le=2**24)]
    first_cycle: Count
    end_cycle: Count
    shown: Count
    free: list[Count]
    arrays: list[
        Literal["checkpoint", "gaps", "units", "gains", "usual", "spent", "starts", "poke"]
    ]


class CourseEntry(_Entry):
    frame_set: Count
    first_pass: Count
    best_score: int


class LessonCounts(_Entry):
    """Any other is a count. `Lesson` itself refuses a name that is missing or unknown."""

    model_config = ConfigDict(extra="allow", allow_inf_nan=False)
    __pydantic_extra__: dict[str, Count]

    stop: Stop
    seconds: float
    classes: list[Label]
    curve: list[Count]
    notes: list[str]


class LessonEntry(_Entry):
    counts: LessonCounts
    train: Score | None
    test: Score | None


class Manifest(_Entry):
    name: str
    programs: list[dict[str, Any]]  # the first is the present one
    layout: Layout
    code: Code
    classes: list[Label]
    cycle: Count
    frame: Count
    passes: Count
    chunks: list[Annotated[int, Field(gt=0, lt=2**31)]]
    sets: list[SetEntry]
    episodes: list[EpisodeEntry]
    blocks: list[BlockEntry]
    course: CourseEntry | None
    lesson: LessonEntry | None
