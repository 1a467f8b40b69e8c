"""Numbers as people write them: either decimal mark, grouped thousands, a typographic minus."""

import functools
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from emulator.errors import InputError, quoted

_SPACES = " \u00a0\u202f\u2009'\u2019"
_NOT_FINITE = re.compile(r"[-+]?(nan|inf|infinity)|#(div/0!|value!|num!|ref!)", re.IGNORECASE)
_WITH_UNIT = re.compile(
    r"[-+(]?[$€£¥]\s?[-+]?[\d.,]+\)?|[-+]?[\d.,]+\s?[%$€£¥°]\w?|[-+]?\d+[.,]\d+\s?\S{1,5}"
)


@functools.cache
def _pattern(decimal: str, grouped: bool) -> re.Pattern[str]:
    mark, other = re.escape(decimal), ".,".replace(decimal, "") * grouped
    thousands = rf"[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}})+"
    return re.compile(rf"[-+−]?(?:(?:\d+|{thousands})(?:{mark}\d*)?|{mark}\d+)(?:[eE][-+−]?\d+)?")


@functools.cache
def _to_plain(decimal: str) -> dict[int, str | None]:
    return str.maketrans({**dict.fromkeys(".," + _SPACES), decimal: ".", "−": "-"})


def is_numeric(cell: str) -> bool:
    """Whether a cell is meant as a number, in any spelling, usable or not."""
    return bool(
        _pattern(".", True).fullmatch(cell)
        or _pattern(",", True).fullmatch(cell)
        or _NOT_FINITE.fullmatch(cell)
    )


def has_unit(cell: str) -> bool:
    return bool(_WITH_UNIT.fullmatch(cell))


@dataclass(frozen=True)
class Spelling:
    decimal: str
    grouped: bool  # whether the other mark may part thousands

    @classmethod
    def of(cls, cells: Iterable[str], decimal: str | None, separator: str | None) -> Self:
        """Settle the marks from a sample of numeric cells."""
        if decimal:
            return cls(decimal, grouped=True)
        marked = [cell for cell in cells if "," in cell or "." in cell]
        if separator != ";" and not any("," in cell for cell in marked):
            return cls(".", grouped=False)
        readings = [
            [mark for mark in ".," if _pattern(mark, True).fullmatch(cell)] for cell in marked
        ]
        certain = [marks[0] for marks in readings if len(marks) == 1]
        if certain:
            mark = max(".,", key=certain.count)
            return cls(mark, any(".,".replace(mark, "") in cell for cell in marked))
        for cell, marks in zip(marked, readings, strict=True):
            if marks:
                raise InputError(
                    f"{quoted(cell)} may be in thousands or have three decimals: set "
                    'table.decimal to "." or ","'
                )
        return cls(".", grouped=False)

    def plain(self, cell: str) -> str | None:
        """The cell as Python spells numbers, or None if it is not a number."""
        return (
            cell.translate(_to_plain(self.decimal))
            if _pattern(self.decimal, self.grouped).fullmatch(cell)
            else None
        )

    def parse(self, cell: str) -> float | None:
        plain = self.plain(cell)
        return number if plain and math.isfinite(number := float(plain)) else None
