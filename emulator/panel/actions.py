"""What the page may ask for. Anything else is refused before it reaches a machine."""

from typing import Annotated

from pydantic import Field

from emulator.analyses.debugger import Stride
from emulator.program.fields import Int64, Section, between

Place = Annotated[int, between(0, 2**31)]
Text = Annotated[str, Field(max_length=1000)]


class Look(Section):
    pass


class Step(Section):
    by: Stride
    count: Annotated[int, between(-(10**6), 10**6)] = 1


class Goto(Section):
    cycle: Int64


class Draw(Section):
    cells: str | list[Annotated[float, between(-1e15, 1e15)]]


class Example(Section):
    pass


class Teach(Section):
    label: Place | None = None  # a class's number
    targets: list[float] | None = None


class Choose(Section):
    """With both, a register; with a unit alone, an A-unit; with neither, nothing."""

    unit: Place | None = None
    address: Place | None = None


class Poke(Section):
    unit: Place
    address: Place
    value: Int64


class Restart(Section):
    settings: dict[Text, Text | bool] = Field(default={}, max_length=1000)


class Open(Section):
    number: Place  # in the list that the page was given


ACTIONS: dict[str, type[Section]] = {
    each.__name__.lower(): each
    for each in (Look, Step, Goto, Draw, Example, Teach, Choose, Poke, Restart, Open)
}
