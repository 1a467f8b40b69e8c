"""A grid from a spreadsheet's workbook."""

import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emulator import extras
from emulator.errors import InputError, listed, quoted
from emulator.limits import MAX_WORKBOOK_BYTES, require_at_most
from emulator.program.sensing import Table
from emulator.sensors.tables.grid import Chunk, Grid, Row, sample_of
from hardware_models.vectors import Array

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_CHUNK_CELLS = 2**18


class _Rows(Chunk):
    def __init__(self, first: int, cells: list[list[Any]]) -> None:
        self.first, self.cells = first, cells

    def rows(self) -> Iterator[Row]:
        return map(Row._make, enumerate(self.cells, self.first))

    def in_bulk(self, is_number: Sequence[bool], decimal: str) -> tuple[Array, Array, Array] | None:
        cells = np.array(self.cells, object)
        numbers = cells[:, is_number]
        if set(map(type, numbers.flat)) - {float, int}:
            return None
        return (
            self.first + np.arange(len(cells)),
            numbers.astype(np.float64),
            cells[:, ~np.array(is_number)],
        )


class WorkbookGrid(Grid):
    def __init__(self, path: Path, keys: Table) -> None:
        self.name = path.name
        calamine = extras.require("python_calamine", f"reading {path.name}")
        try:
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    size = sum(member.file_size for member in archive.infolist())
                require_at_most(size, MAX_WORKBOOK_BYTES, f"{path.name}: bytes in a workbook")
            with (
                path.open("rb") as file,
                calamine.CalamineWorkbook.from_filelike(file) as book,
            ):
                self._take_sheet(book, keys.sheet)
        except (calamine.CalamineError, zipfile.BadZipFile) as error:
            raise InputError(f"{path.name}: damaged, or not a workbook ({error})") from None
        self.sample = sample_of(_Rows(self._first, self._cells).rows())

    def _take_sheet(self, book: Any, wanted: str | None) -> None:
        names = book.sheet_names
        if wanted is not None and wanted not in names:
            raise InputError(
                f"{self.name}: table.sheet is {quoted(wanted)}, and the sheets are {listed(names)}"
            )
        self._first = 1
        self._cells: list[list[Any]] = []
        for name in names if wanted is None else [wanted]:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            cells = [] if sheet.start is None else sheet.to_python()
            is_table = len(cells) > 1 and len(cells[0]) > 1  # and not a page of notes
            if is_table or (cells and not self._cells):
                self._first, self._cells = sheet.start[0] + 1, cells
                self.other_sheets = names[names.index(name) + 1 :] if wanted is None else []
            if is_table:
                return

    def chunks(self, first_row: int) -> Iterator[Chunk]:
        size = max(1, _CHUNK_CELLS // len(self._cells[0]))
        for start in range(first_row - self._first, len(self._cells), size):
            yield _Rows(self._first + start, self._cells[start : start + size])
