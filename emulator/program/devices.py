"""The keys of a physical weight."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from emulator.program.fields import Duration, Frequency, Section, Share, between, expecting
from emulator.program.kinds import DEVICES, require_known
from emulator.program.quantities import hertz, seconds

Spread = Annotated[float, between(0, 10)]
Conductance = Annotated[float, between(0, 10**12)]
_Row = Annotated[list[float], Field(min_length=3, max_length=3)]
_TICKS_A_DECAY, _TICKS_AN_ONSET = 1000, 20


class Device(Section):
    """Optional: the perceptron's weights are [physical devices](devices.md), ideal by default.

    `device = "NAME"`, or a path, takes the whole table from a file.
    """

    kind: str = Field(default="memristor", description="`memristor` or `potentiometer`.")
    levels: Annotated[int, between(2, 2**24)] | None = Field(
        default=None,
        description="Nominal pulses from one end stop to the other. Default: as `steps` imply, "
        "else enough to span the word.",
    )
    pulses: Annotated[int, between(1, 10**4)] = Field(
        default=1, description="How many pulses a change of 1 is."
    )
    pulse_time: Duration | None = Field(
        default=None, description="How long each takes. Default: no longer than its write cycle."
    )
    differential: bool = Field(
        default=False, description="Whether a weight is a pair of devices, pulsed opposite ways."
    )
    read_noise: Share = Field(
        default=0, description="Standard deviation of each read, as a share of a weight's range."
    )
    converter_bits: Annotated[int, between(1, 16)] | None = Field(
        default=None,
        description="Of the converter through which a weight is read. Default: the word's.",
    )
    age: Duration | None = Field(
        default=None, description="Tests and answers are made so long after the last lesson."
    )
    pulse_energy: Annotated[float, between(0, 10**6)] = Field(
        default=1e-12,
        description="Joules for one pulse to one device. The default is an assumption.",
    )
    read_energy: Annotated[float, between(0, 10**6)] = Field(
        default=1e-14, description="Joules to read one device. The default is an assumption."
    )
    response: Literal["constant", "soft-bounds"] = Field(
        default="constant",
        description="`memristor`: how a pulse's step depends on the conductance.",
    )
    steps: (
        Annotated[
            str | Annotated[list[_Row], Field(min_length=2, max_length=10**5)],
            expecting("a file's name, or two or more rows of conductance, set step and reset step"),
        ]
        | None
    ) = Field(
        default=None,
        description="`memristor`: measured rows of conductance, set step and reset step, in any "
        "one unit; or a table file of them. They take the place of `response`.",
    )
    conductance: Annotated[list[Conductance], Field(min_length=2, max_length=2)] | None = Field(
        default=None,
        description="`memristor`: `[lowest, highest]`. Default: that of `steps`, else `[0, 1]`.",
    )
    start: Conductance | None = Field(
        default=None, description="`memristor`: the conductance of a new pair. Default: the middle."
    )
    start_spread: Share = Field(
        default=0,
        description="`memristor`: standard deviation of a new device's "
        "conductance, as a share of its range.",
    )
    device_spread: Spread = Field(
        default=0,
        description="`memristor`: standard deviation of the step between devices, as a share.",
    )
    pulse_noise: Spread = Field(default=0, description="`memristor`: the same between pulses.")
    drift: Share = Field(default=0, description="`memristor`: the exponent of its drift.")
    drift_spread: Spread = Field(
        default=0, description="`memristor`: its standard deviation between devices, as a share."
    )
    drift_onset: Duration = Field(default="20 s", description="`memristor`: t₀ of its drift.")
    slew: Frequency | None = Field(
        default=None, description="`potentiometer`: pulses that its motor turns in a second."
    )
    backlash: Annotated[float, between(0, 2**24)] = Field(
        default=0, description="`potentiometer`: pulses that are lost when the motor reverses."
    )
    decay: Duration | None = Field(
        default=None, description="`potentiometer`: the time constant of its return to the centre."
    )
    tick: Duration | None = Field(
        default=None,
        description="How often ageing is worked out. Default: `decay` / 1,000, or "
        "`drift_onset` / 20.",
    )
    options: dict[str, float] = Field(
        default={}, description="For a [kind of your own](extending.md)."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        require_known("device", "kind", DEVICES, self)
        for one, other in (("slew", "pulse_time"), ("steps", "response")):
            if self.gives(one) and self.gives(other):
                raise ValueError(f"device.{one} takes the place of device.{other}: keep one")
        if self.start is not None and not self.differential:
            raise ValueError("device.start belongs to differential = true")
        if isinstance(self.steps, str):
            return self
        low, high = self.conductance_range
        if len({row[0] for row in self._rows}) < len(self._rows) or any(
            row[1] < 0 for row in self._rows
        ):
            raise ValueError("device.steps needs different conductances, and no set step below 0")
        if not 0 <= low < high:
            raise ValueError(f"device.conductance must rise from 0 or more, got [{low}, {high}]")
        if self.start is not None and not low <= self.start <= high:
            raise ValueError(f"device.start must be from {low:g} to {high:g}, got {self.start:g}")
        return self

    @property
    def _rows(self) -> list[list[float]]:
        return self.steps if isinstance(self.steps, list) else []

    @property
    def conductance_range(self) -> list[float]:
        places = [row[0] for row in self._rows] or [0, 1]
        return self.conductance or [min(places), max(places)]

    def levels_on(self, weight_bits: int) -> int:
        """A table's nominal pulse is the mean of its steps."""
        sizes, (low, high) = (
            [abs(step) for row in self._rows for step in row[1:]],
            self.conductance_range,
        )
        if self.levels or not any(sizes):
            return self.levels or ((1 << weight_bits) - 1) * self.pulses
        return max(2, round(min((high - low) * len(sizes) / sum(sizes), 2**24)))

    def fraction_bits_on(self, weight_bits: int) -> int:
        """The word's bits that the end stops leave over; negative if they don't fit."""
        reach = -(-self.levels_on(weight_bits) // (2 * self.pulses))
        return weight_bits - 1 - (reach - 1).bit_length()

    @property
    def pulse_seconds(self) -> float:
        return float(
            1 / hertz(self.slew)
            if self.slew
            else seconds(self.pulse_time)
            if self.pulse_time
            else 0
        )

    @property
    def decay_seconds(self) -> float:
        return float(seconds(self.decay)) if self.decay else 0

    @property
    def onset_seconds(self) -> float:
        return float(seconds(self.drift_onset))

    def tick_cycles(self, frequency: float) -> int:
        """0 for a device that doesn't age."""
        own = (
            self.decay_seconds / _TICKS_A_DECAY
            or bool(self.drift) * self.onset_seconds / _TICKS_AN_ONSET
        )
        return min(math.ceil(float(seconds(self.tick) if self.tick else own) * frequency), 2**62)
