"""The keys of a lesson."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from emulator.program.fields import (
    Column,
    Label,
    Section,
    Share,
    between,
)
from emulator.program.kinds import PERCEPTRON_RULES, require_known

MAX_EPOCHS = 10**7


class Distortions(Section):
    """Optional: each picture of a lesson is moved anew at each showing, by up to these amounts."""

    shift: Annotated[float, between(0, 1000)] = Field(default=1, description="Cells, each way.")
    rotation: Annotated[float, between(0, 180)] = Field(default=0, description="Degrees.")
    skew: Annotated[float, between(0, 60)] = Field(default=0, description="Degrees of slant.")
    zoom: Annotated[float, between(0, 0.9)] = Field(
        default=0, description="A share of its height, and another of its width."
    )
    warp: Annotated[float, between(0, 1000)] = Field(
        default=0, description="Cells, at each of 4×4 knots, with smooth change between them."
    )


class Training(Section):
    data: str | None = Field(default=None, description="A data file, relative to the program.")
    examples: list[list[Label]] | None = Field(
        default=None, description="Rows written in the program: the inputs, then the label."
    )
    labels: str | None = Field(
        default=None,
        description="A table of start, end and label (and file, for a folder) that labels the "
        "stretches of recordings.",
    )
    test: str | None = Field(default=None, description="A data file to test on.")
    label: Column | None = Field(
        default=None, description="A table's label column. Default: the last."
    )
    group: Column | None = Field(
        default=None, description="A column whose rows of one value a holdout keeps together."
    )
    holdout: Annotated[float, between(0, 0.99)] = Field(
        default=0, description="The share kept for testing: seeded, and stratified by class."
    )
    classes: list[Label] | None = Field(
        default=None, description="The classes in order. Default: those in the data, sorted."
    )
    rule: str = Field(
        default="reward-punishment",
        description="`reward-punishment` corrects errors; see also "
        "[`forced` and `manhattan`](devices.md#rules).",
    )
    system: Literal["alpha", "gamma"] = Field(
        default="alpha",
        description="With `gamma`, a unit's inactive inputs lose what its active ones gain.",
    )
    batch: Annotated[int, between(1, 10**6)] = Field(
        default=1, description="`manhattan`: frames from one update to the next."
    )
    slope: Annotated[float, between(1e-9, 1000)] = Field(
        default=0.1, description="`manhattan`: an output is tanh(slope · d)."
    )
    options: dict[str, float] = Field(
        default={}, description="For a [rule of your own](extending.md)."
    )
    step: Annotated[int, between(1, 2**31 - 1)] = Field(default=1, description="c, in w ± c·x.")
    margin: Annotated[int, between(0, 2**62)] = Field(
        default=0, description="m: a frame is corrected unless it wins by more than this."
    )
    reserve: Share = Field(
        default=0,
        description="With more than two classes: this share of the taught class's |d| is added "
        "to the margin.",
    )
    rivals: Literal["strongest", "all"] = Field(
        default="strongest", description="Which rivals are punished, with more than two classes."
    )
    epochs: Annotated[int, between(0, MAX_EPOCHS)] = Field(
        default=100, description="The most passes in a lesson."
    )
    schedule: Annotated[int, between(1, 2**40)] | None = Field(
        default=None,
        description="With `[[layers]]`: the frames over which rates anneal. Default: `epochs` "
        "passes over the first examples; 10,000 for a machine that first learns from a stream.",
    )
    shuffle: bool = Field(default=True, description="Whether each pass has a new order.")
    until: Literal["pass", "streak"] = Field(
        default="pass",
        description="Converge after a whole clean pass, or as soon as every example has passed "
        "since the last correction.",
    )
    pocket: bool = Field(
        default=False,
        description="Answer with the end-of-pass weights that did best on the training data.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_known("training", "rule", PERCEPTRON_RULES, self)
        return self
