"""The keys of the perceptron's parts, from the retina to the decision."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from emulator.program.fields import (
    Int64,
    Section,
    between,
    expecting,
)
from emulator.program.layers import Grid

Pair = Annotated[list[float], Field(min_length=2, max_length=2)]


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
