"""Technologies: what each gate and operation costs. Every number says where it comes from."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from emulator.files import PathLike
from emulator.program.fields import Section
from emulator.program.reading import bundled_programs, read_toml, validated

Adders = Literal["ripple", "prefix"]


class Number(Section):
    value: Annotated[float, Field(ge=0, le=1e30)]
    source: str = ""
    assumed: str = ""

    @model_validator(mode="before")
    @classmethod
    def _take_bare(cls, given: Any) -> Any:
        return given if isinstance(given, dict | Number) else {"value": given}


class Table(Section):
    def values(self) -> dict[str, float]:
        return {name.rstrip("_"): number.value for name, number in self}


class Delays(Table):
    """In `unit` seconds. `wire` is for each unit of length, the square root of area's."""

    unit: Number
    register_: Number = Field(alias="register")
    memory: Number
    gate: Number
    xor: Number
    mux: Number
    carry: Number
    and_or: Number
    counter: Number
    buffer: Number
    wire: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.unit.value * self.register_.value >= 1e-30:
            raise ValueError("delay.unit and delay.register must be above zero")
        return self


class Areas(Table):
    """Each for one bit, but `control`. A fed register may share a cell with the gate before it."""

    register_: Number = Field(alias="register")
    fed_register: Number
    memory: Number
    gate: Number
    mux: Number
    adder: Number
    comparator: Number
    and_or: Number
    counter: Number
    control: Number


class Energies(Table):
    """In joules for one bit; a multiplier's, for one pair of bits."""

    register_: Number = Field(alias="register")
    memory: Number
    gate: Number
    adder: Number
    multiplier: Number


class Memories(Table):
    """A bank of no more than `least_bits`, or so many in each block, is made of registers.

    Past `reference_bits` its delay and energy grow with the square root of its size. With a
    `block_width`, it is made of blocks, which are counted apart from area.
    """

    least_bits: Number
    reference_bits: Number
    block_width: Number
    block_bits: Number


class Technology(Section):
    description: str = ""
    adders: Adders = "ripple"
    area_unit: str = "units"
    delay: Delays
    area: Areas
    energy: Energies
    memory: Memories

    def unsourced(self) -> list[str]:
        """The keys whose numbers are assumptions."""
        tables = {name: table for name, table in self if isinstance(table, Table)}
        return [
            f"{name}.{key.rstrip('_')}"
            for name, table in tables.items()
            for key, number in table
            if not number.source
        ]


def bundled_technologies() -> dict[str, Any]:
    return bundled_programs("technologies")


def read_technology(given: PathLike) -> Technology:
    bundled = bundled_technologies()
    path, tree = read_toml(bundled.get(str(given), given), "technology", bundled)
    return validated(path.name, Technology, tree)
