"""The keys of faults."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from emulator.program.fields import Duration, Section, Share, between, expecting

ANSWERING = "answering"


def _has_unit(given: object) -> object:
    if not isinstance(given, str):
        raise ValueError("a bare number is a cycle, and must be whole")
    return given


_Index = Annotated[int, between(0, 2**31 - 1)]
_Time = Annotated[int, between(0, 2**62)] | Annotated[Duration, AfterValidator(_has_unit)]
_A_TIME = 'a cycle, or a time such as "5 ms"'
Time = Annotated[_Time, expecting(_A_TIME)]


class Fault(Section):
    share: Share = Field(default=0, description="Of the places, drawn at random.")
    places: Annotated[
        list[_Index | list[_Index]], expecting("a list of places, in whole numbers")
    ] = Field(default=[], description="Chosen ones, besides.")
    at: Annotated[
        Literal["answering"] | _Time | list[_Time],
        expecting(f'{_A_TIME}, one such for each place, or "answering"'),
    ] = Field(
        default=0,
        description="When they fail: a cycle or a time, or one for each of `places`. With "
        '`"answering"` the machine learns whole, and is tested and answers with the fault.',
    )
    until: Time | None = Field(
        default=None, description="With it, each fails at a random time from `at` to this."
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if isinstance(self.at, list) and (self.share or len(self.at) != len(self.places)):
            raise ValueError("a list in a fault's `at` needs a time for each place, and no share")
        if self.until is not None and (self.at == ANSWERING or isinstance(self.at, list)):
            raise ValueError("a fault's `until` needs one time in `at`")
        return self


class StuckBits(Fault):
    value: Literal[0, 1, "random"] = Field(default="random", description="What they are stuck at.")


class WornCells(Fault):
    endurance: Annotated[int, between(0, 2**31 - 1)] | None = Field(
        default=None, description="Every cell wears out after so many writes."
    )
    spread: Annotated[float, between(0, 10)] = Field(
        default=0, description="Standard deviation of the logarithm of that, between cells."
    )


class Teacher(Section):
    share: Share = Field(default=0, description="Of showings, on which another class is named.")
    at: Time = Field(default=0, description="From this cycle or time.")
    until: Time | None = Field(default=None, description="Up to this one.")


class Faults(Section):
    """Optional: a table for each kind of [fault](devices.md#faults) in a perceptron."""

    stuck_bits: StuckBits | None = None
    bit_flips: Fault | None = None
    worn_cells: WornCells | None = None
    dead_units: Fault | None = None
    cut_wires: Fault | None = None
    teacher: Teacher | None = None

    @property
    def given(self) -> dict[str, Fault | Teacher]:
        return {name: fault for name, fault in self if fault is not None}

    @property
    def in_learning(self) -> dict[str, Fault | Teacher]:
        return {name: fault for name, fault in self.given.items() if fault.at != ANSWERING}

    @property
    def go_by_seconds(self) -> bool:
        times = [
            each.at if isinstance(each.at, list) else [each.at, each.until]
            for each in self.in_learning.values()
        ]
        return any(isinstance(time, str) for each in times for time in each)
