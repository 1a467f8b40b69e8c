"""Where a table's data begin, and what its columns are called and hold."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from emulator.errors import InputError, quoted
from emulator.program.sensing import Table
from emulator.sensors.tables.grid import Grid, Row
from emulator.sensors.tables.numbers import has_unit, is_numeric

LABEL_NAMES = (
    "label",
    "class",
    "target",
    "y",
    "species",
    "kind",
    "category",
    "diagnosis",
    "outcome",
)
_COMMENT = re.compile(r"#(?!N/A$|[A-Z/0]+[!?]$)")  # and not a spreadsheet's error, as #DIV/0! is


class NoRowsError(InputError):
    """Nothing that has been read so far is a row of data."""


def loose_name(name: str) -> str:
    return " ".join(name.casefold().replace("_", " ").split())


def missing_marks(keys: Table) -> set[str]:
    return {"", *(mark.strip().casefold() for mark in keys.missing)}


@dataclass(frozen=True)
class Heading:
    names: list[str]  # "column 1" and so on, where the file gives none
    header: Row | None
    body: list[Row]  # the sample's rows of data
    is_numeric: list[bool]

    @classmethod
    def of(cls, grid: Grid, keys: Table, expected_names: Sequence[str]) -> Self:
        """`expected_names` are names that only a header would hold."""
        if not grid.sample:
            raise NoRowsError(f"{grid.name}: no rows of data")
        judge = _Judge(grid.sample, keys, expected_names)
        first = judge.first_data_row()
        above = [row for row in grid.sample[:first] if len(row.cells) >= judge.least_cells]
        header = max(above, key=lambda row: sum(map(bool, row.cells)), default=None)
        if header and judge.width > 2 and 2 * sum(map(bool, header.cells)) < judge.width:
            header = None  # a title, padded with separators
        if header is None and keys.header is None and first < len(grid.sample):
            _refuse_if_unclear(grid, first, judge)
        if header is None and keys.header:
            header, first = grid.sample[first], first + 1
        if keys.header is False and header:
            first = grid.sample.index(header)
            header = None
        if first >= len(grid.sample):
            raise NoRowsError(f"{grid.name}: no rows of data")
        return cls(_names(header, judge.width), header, grid.sample[first:], judge.numeric)

    def is_unnamed(self, column: int) -> bool:
        return not self.header or not any(self.header.cells[column : column + 1])

    def cells_of(self, column: int) -> list[str]:
        return [row.cells[column] for row in self.body if column < len(row.cells)]


class _Judge:
    """Tells rows of data from what stands above them, by what the rows below them hold."""

    def __init__(self, sample: list[Row], keys: Table, expected_names: Sequence[str]) -> None:
        self.sample, self.missing = sample, missing_marks(keys)
        self.expected = {loose_name(name) for name in expected_names if not is_numeric(name)}
        self.header_names = self.expected | {*LABEL_NAMES}
        lower = sample[len(sample) // 2 :]
        lower = [row for row in lower if any(map(is_numeric, row.cells))] or lower
        self.width = Counter(len(row.cells) for row in lower).most_common(1)[0][0]
        full = [row.cells for row in sample if len(row.cells) == self.width]
        self.columns = list(zip(*full, strict=True))
        self.numeric = [self._holds_numbers(column[len(column) // 2 :]) for column in self.columns]
        self.least_cells = max(
            (i + 1 for i, column in enumerate(self.columns) if any(column)), default=1
        )

    def _holds_numbers(self, cells: Sequence[str]) -> bool:
        present = [cell for cell in cells if cell.casefold() not in self.missing][-64:]
        return 2 * sum(is_numeric(cell) or has_unit(cell) for cell in present) >= len(present)

    def first_data_row(self) -> int:
        return next(
            (i for i, row in enumerate(self.sample) if self._is_data(row.cells)), len(self.sample)
        )

    def _is_data(self, cells: Sequence[str]) -> bool:
        if _COMMENT.match(cells[0]) and self.columns[0].count(cells[0]) < 2:
            return False
        if len(cells) != self.width:  # a damaged first row must be refused, not passed over
            numbers = sum(map(is_numeric, cells))
            recurs = any(
                cell and not is_numeric(cell) and any(column.count(cell) for column in self.columns)
                for cell in cells
            )
            return 2 * numbers > max(2, len(cells)) or (numbers > 0 and recurs)
        present = [(i, cell) for i, cell in enumerate(cells) if cell.casefold() not in self.missing]
        words = [(i, cell) for i, cell in present if not (is_numeric(cell) or has_unit(cell))]
        rare = [(i, cell) for i, cell in words if self.columns[i].count(cell) == 1]
        if any(
            loose_name(cell) in self.header_names and (len(cell) > 1 or self.numeric[i])
            for i, cell in rare
        ):
            return False
        if self._counts_columns(cells) and (rare or not words):
            return False
        misplaced = sum(self.numeric[i] for i, _ in words)
        numbers = len(present) - len(words)
        if numbers:
            return numbers >= misplaced
        if misplaced:
            return False
        if not any(self.numeric):  # all words: a header's don't come again below
            return bool(self.expected) or 2 * len(rare) < len(words)
        return not rare

    def _counts_columns(self, cells: Sequence[str]) -> bool:
        """Whether a row is 0, 1, 2 and so on, as pandas heads unnamed columns."""
        digits = [cell for cell in cells if is_numeric(cell)]
        counts = len(digits) > 2 and digits == [str(i) for i in range(len(digits))]
        return counts and any("." in cell or "," in cell for cell in self.sample[-1].cells)


def _refuse_if_unclear(grid: Grid, first: int, judge: _Judge) -> None:
    row = grid.sample[first]
    if (
        first
        and grid.separator == ","
        and judge.width == 2
        and len(grid.sample[first - 1].cells) == 1
    ):
        wholes = all(
            cell.lstrip("-").isdigit() for each in grid.sample[first:] for cell in each.cells
        )
        if wholes:
            raise InputError(
                f"{grid.name}, row {row.number}: {quoted(','.join(row.cells))} may be two numbers "
                "or one "
                'with a decimal comma: set table.separator to "," or ";"'
            )
    pairs = list(zip(row.cells, judge.columns, strict=False))
    numbers = [float(cell) for cell, _ in pairs if cell.replace(".", "", 1).isdecimal()]
    rises = len(numbers) > 2 and all(low < high for low, high in itertools.pairwise(numbers))
    unique = [
        cell
        for cell, column in pairs
        if not is_numeric(cell) and column.count(cell) == 1 and 4 * len({*column}) < len(column)
    ]
    if rises and unique:
        raise InputError(
            f"{grid.name}, row {row.number}: this may be a header or a row of data, as "
            f"{quoted(unique[0])} "
            "is in no other row: set table.header to true or false"
        )


def _names(header: Row | None, width: int) -> list[str]:
    given = [*(header.cells if header else ()), *[""] * width][:width]
    given[0] = given[0].removeprefix("# ")
    names = [name or f"column {number}" for number, name in enumerate(given, 1)]
    repeats = Counter(names)
    return [
        name if repeats[name] == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)
    ]
