"""A whole program, and the rules between its tables. docs/programs.md is made from it."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from emulator.program.devices import Device
from emulator.program.faults import ANSWERING, Faults
from emulator.program.fields import (
    Frequency,
    Section,
    between,
)
from emulator.program.layers import Layer, Signals, inputs_assumed_by, resolved
from emulator.program.perceptron import Association, Decision, Pipeline, Retina
from emulator.program.sensing import PHYSICS_KEYS, FrontEnd, Scene, Sensor, Stimuli, Table
from emulator.program.training import Distortions, Training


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


class Recording(Section):
    frames_mib: Annotated[float, between(0, 2**20)] = Field(
        default=256,
        description="A run keeps this many MiB of lessons' frames, and as many of streams'; past "
        "that, only the corrected ones.",
    )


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
