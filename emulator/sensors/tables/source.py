"""Frames from a table's rows."""

import contextlib
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from emulator.errors import InputError, quoted
from emulator.frames import Batch, is_none
from emulator.program.sensing import Sensor, Table
from emulator.sensors.source import Source
from emulator.sensors.tables.grid import Chunk, Grid, Row, as_text
from emulator.sensors.tables.heading import Heading, missing_marks
from emulator.sensors.tables.numbers import Spelling, is_numeric
from emulator.sensors.tables.roles import Roles, Wanted
from emulator.sensors.tables.times import Clock, UnreadableTimeError
from hardware_models.vectors import Array


class TableSource(Source):
    """A row with a missing input is left out; one with a missing label has the label None."""

    typed_by_hand = True
    no_labels = "the table has no label column"

    def __init__(
        self, grid: Grid, keys: Table, wanted: Wanted, sensor: Sensor | None = None
    ) -> None:
        self.name, self.grid, self.missing = grid.name, grid, missing_marks(keys)
        self.heading = heading = Heading.of(grid, keys, wanted.names())
        with self.blamed():
            self.roles = roles = Roles.of(heading, keys, wanted)
            timed = [] if roles.time is None else [roles.time]
            sample = (
                cell
                for column in roles.numbers + roles.targets + timed
                for cell in heading.cells_of(column)
            )
            self.spelling = Spelling.of(sample, keys.decimal, grid.separator)
            self._clocks = {
                column: Clock(
                    heading.names[column],
                    heading.cells_of(column),
                    self.spelling,
                    sensor or Sensor(),
                )
                for column in timed
            }
        super().__init__(grid.name, roles.layout)
        self.once = grid.once
        self._numeric = sorted(
            {*roles.numbers, *roles.targets}
            | {column for column, clock in self._clocks.items() if clock.takes_floats}
        )
        self._is_number = np.isin(range(len(heading.names)), self._numeric).tolist()
        self._other = [column for column, is_number in enumerate(self._is_number) if not is_number]
        self._marks_numbers = any(self.spelling.parse(mark) is not None for mark in self.missing)

    def _batches(self) -> Iterator[Batch]:
        self._gap_pending = False
        for column, reason in self.roles.left_out.items():
            self.leave_out("column", reason, quoted(self.heading.names[column]))
        for sheet in self.grid.other_sheets:
            self.leave_out("sheet", "(table.sheet chooses)", quoted(sheet))
        for chunk in self.grid.chunks(self.heading.body[0].number):
            bulk = (
                None
                if self._marks_numbers
                else chunk.in_bulk(self._is_number, self.spelling.decimal)
            )
            yield self._batch(*(bulk or self._cell_by_cell(chunk)))

    def _cell_by_cell(self, chunk: Chunk) -> tuple[Array, Array, Array]:
        rows = [row for row in chunk.rows() if self._is_data(row)]
        width = len(self._is_number)
        cells = np.empty((len(rows), width), object)
        for place, row in enumerate(rows):
            cells[place] = (
                row.cells if len(row.cells) == width else [*row.cells, *[""] * width][:width]
            )
        numbers = np.array([row.number for row in rows], np.int64)
        values = np.empty((len(rows), len(self._numeric)))
        for place, column in enumerate(self._numeric):
            values[:, place] = self._numbers(cells[:, column], numbers, column)
        return numbers, values, cells[:, self._other]

    def _is_data(self, row: Row) -> bool:
        cells, header = row.cells, self.heading.header
        width = len(self._is_number)
        if (
            len(cells) == width
            and cells[0] != ""
            and cells[-1] != ""
            and not (header and cells[0] == header.cells[0])
            and width > 1
        ):
            return True
        texts = [as_text(cell) for cell in cells]
        if not any(texts) or (
            header and texts == header.cells
        ):  # files joined end to end repeat it
            return False
        if (
            width > 1
            and not any(texts[1:])
            and not is_numeric(texts[0])
            and (len(texts) < width or self._is_number[0])
        ):
            self.leave_out("row", "of text alone", f"row {row.number}")
            return False
        used = max(self.roles.numbers + self.roles.words + [self.roles.label or 0]) + 1
        if len(texts) < used or any(texts[width:]):
            raise InputError(
                f"{self.name}, row {row.number}: expected {width} cells, got {len(texts)}"
            )
        return True

    def _numbers(self, cells: Array, rows: Array, column: int) -> Array | list[float]:
        if self.spelling.decimal == "." and not self._marks_numbers:
            with contextlib.suppress(TypeError, ValueError):
                values = cells.astype(np.float64)
                if np.isfinite(values).all():
                    return values
        return [self._number(cell, row, column) for cell, row in zip(cells, rows, strict=True)]

    def _number(self, cell: Any, row: int, column: int) -> float:
        text = as_text(cell)
        if text.casefold() in self.missing:
            return math.nan
        number = cell if isinstance(cell, float) else self.spelling.parse(text)
        if number is None:
            hint = (
                "; if that marks a missing cell, add it to table.missing"
                if text.casefold() == "nan"
                else ""
            )
            raise InputError(
                f"{self.where(row, column)}: expected a number, got {quoted(text)}{hint}"
            )
        return number

    def where(self, row: int, column: int) -> str:
        name = column + 1 if self.heading.is_unnamed(column) else quoted(self.heading.names[column])
        return f"{self.name}, row {row}, column {name}"

    def _batch(self, rows: Array, values: Array, others: Array) -> Batch:
        roles = self.roles

        def column_as(column: int, convert: Callable[[str], object]) -> Array:
            return self._converted(others[:, self._other.index(column)], convert)

        numeric = values
        if roles.numbers != self._numeric:
            values = values[:, np.searchsorted(self._numeric, roles.numbers)]
        words = [column_as(column, _as_word) for column in roles.words]
        batch = Batch(
            values,
            labels=None if roles.label is None else column_as(roles.label, as_label),
            targets=numeric[:, np.searchsorted(self._numeric, roles.targets)]
            if roles.targets
            else None,
            words=np.stack(words, 1) if words else None,
            groups=None if roles.group is None else column_as(roles.group, str),
            rows=rows,
        )
        inputs = roles.numbers + roles.words
        gaps = np.column_stack([np.isnan(values), *map(is_none, words)])
        for column, clock in self._clocks.items():
            cells = (
                numeric[:, self._numeric.index(column)]
                if clock.takes_floats
                else others[:, self._other.index(column)]
            )
            try:
                times, untimed = clock.nanoseconds(cells, self.missing)
            except UnreadableTimeError as error:
                where, cell = (
                    self.where(rows[error.place], column),
                    quoted(as_text(cells[error.place])),
                )
                raise InputError(f"{where}: expected a time like those above, got {cell}") from None
            batch = replace(batch, times=times)
            inputs, gaps = [*inputs, column], np.column_stack([gaps, untimed])
        if not (self._gap_pending or gaps.any()):
            return batch
        has_gap = np.asarray(gaps.any(1))
        for place in np.flatnonzero(has_gap):
            column_name = self.heading.names[inputs[gaps[place].argmax()]]
            self.leave_out("row", "with a missing cell", f"row {rows[place]} ({column_name})")
        follows_gap = np.append(self._gap_pending, has_gap)
        self._gap_pending = follows_gap[-1]
        return replace(batch, after_gap=follows_gap[:-1])[~has_gap]

    def _converted(self, cells: Array, convert: Callable[[str], object]) -> Array:
        given = cells.tolist()
        texts = {cell: as_text(cell) for cell in set(given)}
        values = {
            cell: None if text.casefold() in self.missing else convert(text)
            for cell, text in texts.items()
        }
        return np.fromiter(map(values.__getitem__, given), object, len(given))


def _as_word(text: str) -> str:
    return text.casefold() if len(text) > 1 else text


def as_label(text: str) -> str | int | float:
    """A number, if it would be written back as the same text."""
    for kind in (int, float):
        with contextlib.suppress(ValueError):
            if str(number := kind(text)) == text and abs(number) < 2**63:
                return number
    return text
