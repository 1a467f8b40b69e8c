"""What a bank asks of a device. Positions are in nominal pulses, from where the weight is 0."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from hardware_models.kernels import by_part
from hardware_models.vectors import Array


class Lot(NamedTuple):
    """The devices of one machine, for which a law is to be made."""

    keys: Any  # the program's [device]
    options: dict[str, float]
    low: float  # the end stops
    high: float
    normal: Callable[[str], Array]  # a seeded standard normal number for each cell, by its use


class Law(Protocol):
    def moved(
        self, position: float, memory: float, pulses: int, cell: int, luck: Any
    ) -> tuple[float, float]:
        """The position after some pulses, down if negative, and a number to keep until the next.

        `luck` is a key for `noise.quick_normal`. The bank holds the result within the end stops.
        """
        ...

    def aged(self, position: float, seconds: float, cell: int) -> float:
        """The position so long after the last pulse."""
        ...


@by_part
def moved(
    law: Law, position: float, memory: float, pulses: int, cell: int, luck: Any
) -> tuple[float, float]:
    return law.moved(position, memory, pulses, cell, luck)


@by_part
def aged(law: Law, position: float, seconds: float, cell: int) -> float:
    return law.aged(position, seconds, cell)
