"""A grid of cells, from whatever kind of file."""

import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from hardware_models.vectors import Array

SAMPLE_ROWS = 1000
SAMPLE_CELLS = 20_000
LEAST_SAMPLE_ROWS = 40


class Row(NamedTuple):
    number: int  # from 1, as an editor or spreadsheet shows it
    cells: Sequence[Any]


class Chunk(ABC):
    @abstractmethod
    def rows(self) -> Iterator[Row]: ...

    def in_bulk(self, is_number: Sequence[bool], decimal: str) -> tuple[Array, Array, Array] | None:
        """Row numbers, numeric columns and other columns, if all is regular enough to be quick."""
        return None


class Grid(ABC):
    """`sample` is the first rows that are not blank, as stripped text."""

    name: str
    sample: list[Row]
    separator: str | None = None
    once = False  # whether it can be read only once
    other_sheets: Sequence[str] = ()

    @abstractmethod
    def chunks(self, first_row: int) -> Iterator[Chunk]: ...


def sample_of(rows: Iterator[Row]) -> list[Row]:
    sample: list[Row] = []
    cells = 0
    for row in rows:
        stripped = [as_text(cell) for cell in row.cells]
        if any(stripped):
            sample.append(Row(row.number, stripped))
            cells += len(stripped)
        if len(sample) >= (LEAST_SAMPLE_ROWS if cells > SAMPLE_CELLS else SAMPLE_ROWS):
            break
    return sample


def as_text(cell: object) -> str:
    """A workbook holds 3 as 3.0."""
    text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)
