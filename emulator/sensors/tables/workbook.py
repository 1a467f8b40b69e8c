"""A grid from a spreadsheet's workbook."""

import os
import pickle
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emulator import extras
from emulator.errors import InputError, listed, quoted
from emulator.limits import MAX_SPARSE_CELLS, MAX_WORKBOOK_BYTES, free_memory, require_at_most
from emulator.program.sensing import Table
from emulator.sensors.damage import refusing_damage
from emulator.sensors.tables.grid import Chunk, Grid, Row, sample_of
from hardware_models.vectors import Array

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_CHUNK_CELLS = 2**18
_BYTES_A_CELL = 64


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


def _size_of(path: Path) -> int:
    if not zipfile.is_zipfile(path):
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


def _read_apart(path: Path, wanted: str | None) -> dict[str, Any]:
    """The reply of `sheet_reader.py`, which gets only the memory that a file of this size needs."""

    def damaged(reason: object) -> InputError:
        return InputError(f"{path.name}: damaged, or not a workbook ({reason})")

    with refusing_damage(damaged):
        size = _size_of(path)
    require_at_most(size, MAX_WORKBOOK_BYTES, f"{path.name}: bytes in a workbook")
    most_cells = max(size, MAX_SPARSE_CELLS)
    most_bytes = min(_BYTES_A_CELL * most_cells, free_memory())
    reader = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("sheet_reader.py")],
        input=pickle.dumps((str(path), wanted, most_cells, most_bytes)),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if reader.returncode:
        complaint = reader.stderr.decode(errors="replace").strip()
        if complaint and not re.search("MemoryError|memory allocation|Cell limit", complaint):
            raise damaged(complaint.splitlines()[-1])
        raise InputError(
            f"{path.name}: a sheet spans more than the limit of {most_cells:,} cells, or than "
            "memory holds: clear any stray cell far from the table, or save it as CSV"
        )
    reply: dict[str, Any] = pickle.loads(reader.stdout)
    return reply


class WorkbookGrid(Grid):
    def __init__(self, path: Path, keys: Table) -> None:
        self.name = path.name
        extras.require("python_calamine", f"reading {path.name}")
        sheet = _read_apart(path, keys.sheet)
        if keys.sheet is not None and keys.sheet not in sheet["names"]:
            raise InputError(
                f"{self.name}: table.sheet is {quoted(keys.sheet)}, and the sheets are "
                f"{listed(sheet['names'])}"
            )
        self._first, self._cells, self.other_sheets = (
            sheet["first"],
            sheet["cells"],
            sheet["others"],
        )
        self.sample = sample_of(_Rows(self._first, self._cells).rows())

    def chunks(self, first_row: int) -> Iterator[Chunk]:
        size = max(1, _CHUNK_CELLS // len(self._cells[0]))
        for start in range(first_row - self._first, len(self._cells), size):
            yield _Rows(self._first + start, self._cells[start : start + size])
