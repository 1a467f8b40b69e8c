"""The keys of a program. docs/programs.md is generated from the descriptions here."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from emulator.program.devices import Device
from emulator.program.faults import ANSWERING, Faults
from emulator.program.fields import (
    Column,
    Frequency,
    Int64,
    Label,
    Section,
    Share,
    between,
    expecting,
)
from emulator.program.kinds import PERCEPTRON_RULES, require_known
from emulator.program.layers import Grid, Layer, Signals, inputs_assumed_by, resolved
from emulator.program.sensing import PHYSICS_KEYS, FrontEnd, Scene, Sensor, Stimuli, Table

Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


class Clock(Section):
    frequency: Frequency = Field(default="100 MHz", description="The core clock.")
    technology: str = Field(
        default="cmos-45nm",
        description="What the gates are made of: `cmos-45nm`, `ice40`, `relays-1960`, or a file "
        "ending in `.toml`.",
    )
    adders: Literal["ripple", "prefix"] | None = Field(
        default=None, description="Their kind, for delay and area. Default: the technology's."
    )


class Retina(Section):
    shape: (
        Annotated[list[Annotated[int, between(1, 2**24)]], Field(min_length=1, max_length=3)] | None
    ) = Field(
        default=None,
        description="`[rows, columns]` of cells; pictures are scaled to it. Default: the data's.",
    )
    code: Literal["level", "thermometer", "direct"] | None = Field(
        default=None,
        description="How a cell drives its lines. Default: `thermometer` for a perceptron's tables "
        "and logs, else `level`.",
    )
    bits: Annotated[int, between(1, 16)] | None = Field(
        default=None,
        description="Each converter's width. Default: 4 for tables and logs, else 1; with "
        "`[[layers]]`, 12 and 8.",
    )
    range: (
        Annotated[Pair | list[Pair], expecting("[low, high], or one such pair for each column")]
        | None
    ) = Field(
        default=None,
        description="`[low, high]` of the converters, or a pair for each column. "
        "Default: measured at the first training.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("bits", "range"):
            if self.code == "direct" and getattr(self, key) is not None:
                raise ValueError(
                    f'retina.{key} belongs to a converter, and code = "direct" has none'
                )
        for low, high in self.range_pairs:
            if not (low < high and math.isfinite(high - low)):
                raise ValueError(f"retina.range must rise from low to high, got [{low}, {high}]")
        return self

    @property
    def range_pairs(self) -> list[list[float]]:
        pairs = [pair for pair in self.range or [] if isinstance(pair, list)]
        return pairs or ([self.range] if self.range else [])  # type: ignore[list-item]


class Association(Section):
    """Optional: without it, the retina drives the weight registers."""

    units: Annotated[int, between(1, 2**23)] = Field(default=512, description="How many A-units.")
    excitatory: Annotated[int, between(0, 2**16)] = Field(
        default=5, description="Wires that add to a unit's sum."
    )
    inhibitory: Annotated[int, between(0, 2**16)] = Field(
        default=5, description="Wires that take from it."
    )
    threshold: Int64 = Field(default=1, description="A unit fires when its sum is at least this.")
    window: Grid | None = Field(
        default=None,
        description="`[rows, columns]`: each unit's wires stay within a patch of this size, at a "
        "random place in the picture. Default: the whole retina.",
    )
    wiring: str | None = Field(
        default=None,
        description="A table with a row of line numbers (from 0) for each unit, the excitatory "
        "ones first. Default: distinct lines at random.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.excitatory + self.inhibitory == 0:
            raise ValueError("association.excitatory and association.inhibitory are both 0")
        if self.window and self.wiring:
            raise ValueError("association.wiring gives the wires itself: drop association.window")
        return self


class Decision(Section):
    weight_bits: Annotated[int, between(2, 32)] = Field(
        default=16, description="Each register's width."
    )
    lanes: Annotated[int, between(1, 2**25)] = Field(
        default=1, description="Registers of a row read, or written, in one cycle."
    )
    overflow: Literal["saturate", "wrap"] = Field(
        default="saturate", description="What a register or accumulator does past its range."
    )
    accumulator_bits: Annotated[int, between(2, 64)] | None = Field(
        default=None, description="The accumulator's width. Default: wide enough never to overflow."
    )
    tree_registers: Annotated[int, between(0, 32)] = Field(
        default=0,
        description="Rows of registers across the adder tree. Each adds a cycle to a sum's "
        "latency, and shortens the critical path.",
    )
    taps: Annotated[list[Annotated[int, Field(ge=0)]], Field(min_length=1)] | None = Field(
        default=None,
        description="With no A-units: the retina lines that have registers. Default: all.",
    )
    sources: Literal["all", "disjoint"] = Field(
        default="all",
        description="With `disjoint`, input i has one weight, toward R-unit i modulo their number.",
    )
    bias: Annotated[bool | Int64, expecting("a whole number, true or false")] = Field(
        default=True,
        description="The bias input's level. `true` is the largest input level (1 for `direct`); "
        "`false` leaves the input out.",
    )
    threshold: Annotated[
        Int64 | list[Int64], expecting("a whole number, or one for each R-unit")
    ] = Field(
        default=0,
        description="Taken from the sum before deciding; a list gives one for each R-unit.",
    )
    initial: Annotated[
        Literal["zeros", "random"] | list[Int64] | list[list[Int64]],
        expecting('"zeros", "random", a list of whole numbers, or such a list for each R-unit'),
    ] = Field(
        default="zeros",
        description='`"zeros"`, `"random"` (within ±8 steps), a row for all R-units, or a row for '
        "each. The bias weight is last.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bias is not False and self.bias == 0:
            raise ValueError("decision.bias must not be 0: give a level, or false to leave it out")
        return self


class Pipeline(Section):
    """Optional: with it, even empty, stages overlap. It drains at the end of each pass."""

    learning: Literal["wait", "stale"] = Field(
        default="wait",
        description="While learning, a sum waits for the frame before it to be decided and "
        "updated, which gives the same weights as no pipeline; or it goes ahead on stale weights.",
    )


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


class Recording(Section):
    frames_mib: Annotated[float, between(0, 2**20)] = Field(
        default=256,
        description="A run keeps this many MiB of lessons' frames, and as many of streams'; past "
        "that, only the corrected ones.",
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
    epochs: Annotated[int, between(0, 10**7)] = Field(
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


class Program(Section):
    description: str = Field(default="", description="One line on what the program is for.")
    seed: Annotated[int, between(0, 2**64 - 1)] = Field(
        default=0,
        description="Decides wiring, order, holdout and noise, each in a stream of its own.",
    )
    clock: Clock = Field(default_factory=Clock)
    sensor: Sensor = Field(default_factory=Sensor)
    table: Table = Field(default_factory=Table)
    stimuli: Stimuli | None = None
    scene: Scene | None = None
    front_end: FrontEnd | None = None
    retina: Retina = Field(default_factory=Retina)
    association: Association | None = None
    decision: Decision = Field(default_factory=Decision)
    device: Device | None = None
    faults: Faults = Field(default_factory=Faults)
    pipeline: Pipeline | None = None
    signals: Signals = Field(default_factory=Signals)
    layers: list[Layer] = Field(default=[], max_length=32)
    distortions: Distortions | None = None
    record: Recording = Field(default_factory=Recording)
    training: Training = Field(default_factory=Training)

    @model_validator(mode="before")
    @classmethod
    def _with_inputs_for_its_rules(cls, given: Any) -> Any:
        inputs = isinstance(given, dict) and inputs_assumed_by(given.get("layers"))
        if not (inputs and isinstance(signals := given.get("signals", {}), dict)):
            return given
        return given | {"signals": {"inputs": inputs} | signals}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in DATA_KEYS if self.value_of(key) is not None]
        if len(given) > 1:
            raise ValueError(f"{given[0]} and {given[1]} both give the training data: keep one")
        if self.pipeline and self.pipeline.learning == "stale" and self.training.until == "streak":
            raise ValueError(
                'training.until = "streak" proves nothing on stale weights: use "pass"'
            )
        if self.association and self.decision.taps:
            raise ValueError("decision.taps belongs to a machine with no [association]")
        self._check_layers()
        self._check_physics()
        if self.front_end and not isinstance(self.sensor.window, int):
            raise ValueError("front_end works on a log's windows: give sensor.window in samples")
        for key in PHYSICS_KEYS if self.retina.code == "direct" and not self.front_end else ():
            if getattr(self.sensor, key):
                raise ValueError(
                    f'sensor.{key} belongs to a converter, and code = "direct" has none'
                )
        return self

    def _check_layers(self) -> None:
        for dotted in _PERCEPTRON_KEYS if self.layers else _NETWORK_KEYS:
            *section, key = dotted.split(".")
            holder = getattr(self, section[0]) if section else self
            if holder.gives(key) and getattr(holder, key) is not None:
                raise ValueError(
                    f"{dotted} belongs to "
                    + ("the perceptron, not to [[layers]]" if self.layers else "[[layers]]")
                )
        if self.sensor.ahead and "values" not in self.targets:
            raise ValueError('sensor.ahead needs a layer with targets = "values"')
        if self.training.pocket and not self.has_classes:
            raise ValueError("training.pocket needs a machine that is taught classes")
        if "classes" in self.targets and self.takes_values_as_labels:
            raise ValueError('with classes too, name the columns in place of targets = "values"')

    def _check_physics(self) -> None:
        faults, bits = self.faults.given.keys(), self.decision.weight_bits
        if self.pipeline and (keys := self.physical_keys + ["faults"] * bool(faults)):
            raise ValueError(f"{keys[0]} cannot go with [pipeline]")
        for name in faults & {"dead_units", "cut_wires"} if not self.association else ():
            raise ValueError(f"faults.{name} belongs to a machine with [association]")
        if not self.device or isinstance(self.device.steps, str):
            return
        for name in faults & {"stuck_bits", "bit_flips"}:
            raise ValueError(
                f"faults.{name} belongs to digital registers; a [device] has worn_cells"
            )
        if self.decision.overflow == "wrap":
            raise ValueError(
                'decision.overflow cannot be "wrap" with [device], which has end stops'
            )
        if not bits - min(0, self.device.fraction_bits_on(bits)) <= bits <= 24:
            least = bits - self.device.fraction_bits_on(bits) if bits <= 24 else 2
            raise ValueError(
                f"decision.weight_bits must be from {least} to 24 for this device, got {bits}"
            )

    @property
    def physical_keys(self) -> list[str]:
        """Those that make a perceptron's learning more than w ± c·x on digital registers."""
        plain = {"training.rule": "reward-punishment", "training.system": "alpha"}
        plain |= {"decision.sources": "all"}
        keys = [key for key in ("device", *plain) if self.value_of(key) != plain.get(key)]
        return keys + [f"faults.{name}" for name in self.faults.in_learning]

    @property
    def changes_for_answers(self) -> bool:
        faults = self.faults.given.values()
        return bool(self.physical_keys) or any(each.at == ANSWERING for each in faults)

    @property
    def network(self) -> list[Layer]:
        """The layers, with nothing left to their neighbours."""
        return resolved(self.layers)

    @property
    def targets(self) -> list[str | list[str | int]]:
        return (
            [layer.targets for layer in self.network if layer.targets]
            if self.layers
            else ["classes"]
        )

    @property
    def has_classes(self) -> bool:
        """Whether it is taught them, and answers with one."""
        return "classes" in self.targets

    @property
    def has_values(self) -> bool:
        return any(each != "classes" for each in self.targets)

    @property
    def takes_values_as_labels(self) -> bool:
        return "values" in self.targets and not self.sensor.ahead

    @property
    def target_columns(self) -> list[str | int]:
        return [column for each in self.targets if isinstance(each, list) for column in each]

    def value_of(self, dotted: str) -> object:
        value: object = self
        for name in dotted.split("."):
            value = getattr(value, name, None)
        return value


_PERCEPTRON_KEYS = (
    *("association", "decision", "device", "faults", "pipeline"),
    *(
        f"training.{key}"
        for key in ("rule", "step", "margin", "reserve", "rivals", "until", "system")
    ),
)
_NETWORK_KEYS = ("signals", "training.schedule", "sensor.ahead")
DATA_KEYS = ("training.data", "training.examples", "stimuli")
PATH_KEYS = (
    *("training.data", "training.test", "training.labels"),
    *("association.wiring", "clock.technology", "device.steps"),
)
WIRING_KEYS = (
    *("retina", "association", "signals", "sensor.polarity", "sensor.ahead", "training.classes"),
    *(f"front_end.{key}" for key in ("bits", "rms", "peak", "bands")),
    *(f"decision.{key}" for key in ("weight_bits", "taps", "sources", "bias", "initial")),
)
