"""The keys that describe where frames come from."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from emulator.program.fields import Column, Duration, Frequency, Section, Share, between, expecting
from emulator.program.quantities import seconds

Figures = Literal["letters", "shapes", "bars"]
PHYSICS_KEYS = ("read_noise", "dead", "stuck", "gain_spread", "lag")
_KEYS_OF_ARRIVALS = {"jitter": "jittered", "burst": "bursty", "duty": "bursty"}


class Sensor(Section):
    rate: Frequency = Field(
        default="30 Hz", description="Frames a second, on average, for a source with no timestamps."
    )
    arrivals: Literal["periodic", "jittered", "poisson", "bursty"] = Field(
        default="periodic", description="How those frames are spaced."
    )
    jitter: Share = Field(
        default=0.5, description="`jittered`: each frame is late by up to this share of a period."
    )
    burst: Annotated[int, between(1, 10**6)] = Field(
        default=8, description="`bursty`: frames in a burst."
    )
    duty: Share = Field(
        default=0.1, description="`bursty`: the spacing within a burst, as a share of the period."
    )
    timestamps: bool = Field(
        default=True, description="Whether a source's own timestamps take the place of `rate`."
    )
    queue: Annotated[int, between(0, 10**6)] = Field(
        default=4, description="How many frames may wait beside those being worked on."
    )
    when_full: Literal["drop-newest", "drop-oldest", "stall"] = Field(
        default="drop-newest", description="What an arrival does to a full queue."
    )
    deadline: Duration | None = Field(
        default=None, description="Answers later than this are counted."
    )
    prefix: Annotated[int, between(1, 10**7)] = Field(
        default=1000,
        description="Frames on which an untrained machine measures a source that can be read "
        "only once.",
    )

    time: (
        Annotated[Literal[False] | Column, expecting("a column's name or number, or false")] | None
    ) = Field(
        default=None,
        description="A table's time column, or `false` for none. Default: a rising column named "
        "`time`, `timestamp` or the like.",
    )
    time_unit: Literal["s", "ms", "us", "ns", "d"] | None = Field(
        default=None,
        description="Of times given as numbers. Default: as the column's name ends, as in "
        "`time_ms`, else `s`.",
    )
    time_format: str | None = Field(
        default=None, description="Of times given as dates, for `strptime`. Default: worked out."
    )
    window: (
        Annotated[
            Annotated[int, between(1, 10**8)] | Duration,
            expecting('a count, or a time such as "10 ms"'),
        ]
        | None
    ) = Field(
        default=None,
        description="Samples of a log in a frame. For an event camera, events in a frame, or a "
        "time; there the default is 10 ms.",
    )
    hop: Annotated[int, between(1, 10**8)] | None = Field(
        default=None, description="Samples from one frame's start to the next. Default: `window`."
    )
    ahead: Annotated[int, between(1, 10**6)] | None = Field(
        default=None,
        description="To forecast a log: a window's targets are the sample so many after its last.",
    )
    sample_rate: Frequency | None = Field(
        default=None,
        description="Of a log with no time column; it gives the frames their timestamps.",
    )
    polarity: Literal["keep", "merge"] = Field(
        default="keep", description="Whether OFF and ON events get a cell each or share one."
    )
    resolution: (
        Annotated[list[Annotated[int, between(1, 65_535)]], Field(min_length=2, max_length=2)]
        | None
    ) = Field(
        default=None,
        description="An event camera's `[width, height]`, where the recording doesn't say.",
    )

    read_noise: Annotated[float, between(0, 100)] = Field(
        default=0,
        description="Standard deviation of Gaussian noise, as a share of the converter's range.",
    )
    dead: Share = Field(
        default=0, description="The share of cells that always read the range's low end."
    )
    stuck: Share = Field(default=0, description="The share that always read its high end.")
    gain_spread: Annotated[float, between(0, 100)] = Field(
        default=0, description="Standard deviation of the cells' gains, about 1."
    )
    lag: Duration | None = Field(
        default=None, description="The cells' time constant. It acts in streams only."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key, arrivals in _KEYS_OF_ARRIVALS.items():
            if self.gives(key) and self.arrivals != arrivals:
                raise ValueError(f'sensor.{key} belongs to sensor.arrivals = "{arrivals}"')
        for key in ("hop", "ahead", "sample_rate"):
            if getattr(self, key) and not isinstance(self.window, int):
                raise ValueError(
                    f"sensor.{key} belongs to a log, and needs sensor.window in samples"
                )
        if self.window and not isinstance(self.window, int) and seconds(self.window) * 10**6 % 1:
            raise ValueError(f"sensor.window must be whole microseconds, got {self.window}")
        if self.dead + self.stuck > 1:
            raise ValueError("sensor.dead and sensor.stuck add up to more than all the cells")
        return self


class Table(Section):
    """How tables are read. Each is worked out from the file where it is not given."""

    separator: Annotated[str, Field(min_length=1, max_length=1)] | None = Field(
        default=None, description='The character between cells; `" "` stands for any run of spaces.'
    )
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")
    header: bool | None = Field(default=None, description="Whether a row names the columns.")
    encoding: str | None = Field(default=None, description='Such as `"utf-8"` or `"cp1251"`.')
    sheet: str | None = Field(
        default=None, description="A workbook's sheet. Default: the first with a table on it."
    )
    missing: list[str] = Field(
        default=["NA", "N/A", "#N/A", "null", "?", "-"],
        description="What marks a missing cell, in any letter case, besides an empty one.",
    )
    ignore: list[Column] = Field(default=[], description="Columns that are not inputs.")
    text: list[Column] = Field(
        default=[], description="Columns to read as words, even if they look like numbers."
    )


class FrontEnd(Section):
    """Optional: turns each channel of a log's window into a few integers, for the retina."""

    bits: Annotated[int, between(2, 16)] = Field(
        default=12, description="The sample converter's width."
    )
    rms: bool = Field(
        default=True, description="Whether to give the root mean square about the mean."
    )
    peak: bool = Field(
        default=True, description="Whether to give the largest distance from the mean."
    )
    bands: Annotated[int, between(0, 8192)] = Field(
        default=8,
        description="How many frequency bands, of equal width up to half the sample rate.",
    )
    lanes: Annotated[int, between(1, 2**16)] = Field(
        default=1, description="Samples, or butterflies, in a cycle."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.rms or self.peak or self.bands):
            raise ValueError("front_end gives nothing: set one of rms, peak and bands")
        return self


class Stimuli(Section):
    """Optional: generated pictures or points, in place of `training.data`."""

    kind: Literal[Figures, "points"] = Field(
        default="letters",
        description="`letters`, `shapes` or `bars`, among which `training.classes` chooses; or "
        "`points`, with random labels and random whole coordinates within ±1,000.",
    )
    count: Annotated[int, between(2, 10**7)] = Field(
        default=1000, description="How many to train on."
    )
    test: Annotated[int, between(0, 10**7)] = Field(
        default=250,
        description="How many more to test on; any that equals a training picture is left out.",
    )
    shift: Annotated[float, between(0, 1000)] = Field(
        default=1, description="Largest shift each way, in cells."
    )
    rotation: Annotated[float, between(0, 180)] = Field(
        default=10, description="Largest turn each way, in degrees."
    )
    noise: Share = Field(default=0.02, description="The share of cells that are inverted.")

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("shift", "rotation", "noise"):
            if self.kind == "points" and self.gives(key):
                raise ValueError(f'stimuli.{key} belongs to pictures, not to kind = "points"')
        return self


class Scene(Section):
    """Optional: one figure after another, moving and turning. `stream RUN scene` shows it."""

    kind: Figures | None = Field(
        default=None, description="Default: as in `[stimuli]`, else `shapes`."
    )
    frames: Annotated[int, between(1, 10**12)] = Field(
        default=1000, description="How many frames in all."
    )
    dwell: Annotated[int, between(1, 10**12)] = Field(
        default=25, description="Frames for which each figure stays."
    )
    speed: Annotated[float, between(0, 10**12)] = Field(default=5, description="Cells a second.")
    spin: Annotated[float, between(0, 10**12)] = Field(default=30, description="Degrees a second.")
    shift: Annotated[float, between(0, 1000)] = Field(
        default=1, description="Cells from the centre at which a figure bounces back."
    )
    rotation: Annotated[float, between(0, 180)] = Field(
        default=10, description="Degrees at which it turns back; at 180 it goes round."
    )
    noise: Share = Field(default=0.02, description="The share of cells that are inverted.")
    change_at: Duration | None = Field(
        default=None, description="From this time on, each figure has the next class's label."
    )
