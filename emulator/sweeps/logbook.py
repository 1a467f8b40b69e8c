"""The results file, which is also what an interrupted sweep goes on from.

A row is added as each point ends. Its last cell holds the point's fingerprint and a checksum of its
other cells, so a row is reused only for the very program, data and emulator that made it.
"""

import contextlib
import csv
import io
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from emulator.cells import Sheet, as_cell
from emulator.errors import InputError, counted
from emulator.files import replacing, require_writable
from emulator.loader.interrupts import uninterrupted
from emulator.sweeps.inputs import digest_of
from emulator.sweeps.plans import Plan, Point
from emulator.sweeps.points import TEXTS, Result
from emulator.sweeps.results import Sweep, columns_for, row_of
from emulator.sweeps.values import as_text

_MARK = "fingerprint"
_LONGEST_HEADER = 2**16  # bytes


def cell_of(value: Any) -> str:
    text = as_text(value)
    return text if isinstance(value, int | float) else str(as_cell(text))


def _checksum(cells: Mapping[str, str]) -> str:
    return digest_of({name: cell for name, cell in cells.items() if cell})[:8]


def header_of(path: Path) -> list[str]:
    """Empty where there is nothing to lose."""
    require_writable(path)
    if not path.exists():
        return []
    if not path.is_file():
        raise InputError(f"{path}: must be an ordinary file")
    with path.open("rb") as file:
        line = file.readline(_LONGEST_HEADER).decode("utf-8-sig", "replace")
    return line.strip().split(",") if line else []


class Logbook:
    def __init__(self, path: Path, plan: Plan, *, restart: bool) -> None:
        plan.require_apart(path)
        self.path, self.plan, self.results = path, plan, dict[str, Result]()
        if (header := header_of(path)) and not {"seed", "status", _MARK} <= {*header}:
            raise InputError(
                f"{path}: is not a sweep's results, so it is left alone; choose another name"
            )
        self._as_left = self._state()
        self._columns: list[str] = []  # of the file, once this sweep has written it
        if header and not restart:
            self._read()

    def add(self, point: Point) -> None:
        """Write down the result that the point now has in `results`."""
        result = self.results[point.fingerprint]
        if not result.keys() <= {*self._columns}:
            if result["status"] == "ok":
                self.write()
            return
        with self._changing(), self.path.open("a", encoding="utf-8", newline="") as file:
            csv.writer(file, lineterminator="\n").writerow(self._cells(point).values())

    def write(self) -> None:
        """All that is known, in the plan's order. Failures alone are not worth an older file."""
        if not Sweep(self.plan, self.results).has_results:
            return
        self._columns = columns_for(self.plan, self.results.values())
        rows = (self._cells(each) for each in self.plan.points if each.fingerprint in self.results)
        with self._changing(), replacing(self.path, "w") as file:
            Sheet(file, [*self._columns, _MARK]).add(*zip(*map(dict.values, rows), strict=True))

    def _cells(self, point: Point) -> dict[str, str]:
        row = row_of(point, self.results[point.fingerprint])
        cells = {
            str(as_cell(name)): cell_of(row[name]) if name in row else "" for name in self._columns
        }
        return cells | {_MARK: f"{point.fingerprint}-{_checksum(cells)}"}

    def _state(self) -> tuple[int, int] | None:
        status = self.path.stat() if self.path.exists() else None
        return status and (status.st_ino, status.st_size)

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        if self._state() != self._as_left:
            raise InputError(f"{self.path}: something else changed it during the sweep")
        with uninterrupted():
            try:
                yield
            finally:
                self._as_left = self._state()

    def _read(self) -> None:
        # A last line with no end was cut short, so its point is run again.
        text = self.path.read_bytes().decode("utf-8-sig", "replace").rpartition("\n")[0]
        csv.field_size_limit(max(len(text), csv.field_size_limit()))
        try:
            found = dict(self._finished(csv.DictReader(io.StringIO(text, newline=""), restval="")))
        except csv.Error:
            raise self._refusal("is damaged") from None
        if others := found.keys() - {point.fingerprint for point in self.plan.points}:
            raise self._refusal(
                f"holds {counted(len(others), 'result')} of other settings or seeds, or of another "
                "program, data or version of neurocomputer"
            )
        self.results |= found

    def _finished(self, rows: Iterable[dict[str, str]]) -> Iterable[tuple[str, Result]]:
        for number, row in enumerate(rows, 2):
            fingerprint, _, checksum = row.pop(_MARK, "").partition("-")
            if None in row or checksum != _checksum(row):
                raise self._refusal(f"row {number} was edited")
            if row["status"] == "ok":  # a failed point is tried again
                names = list(row)[list(row).index("seed") + 1 :]
                cells = {name: row[name] for name in names if row[name]}
                numbers = {name: json.loads(cells[name]) for name in cells if name not in TEXTS}
                yield fingerprint, cells | numbers

    def _refusal(self, reason: str) -> InputError:
        return InputError(
            f"{self.path}: {reason}; choose another name, or discard it with --restart"
        )
