"""A grid from delimited text."""

import contextlib
import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import IO

import chardet
import numpy as np

from emulator.errors import InputError
from emulator.limits import MAX_COLUMNS, MAX_LINE_CHARACTERS, require_at_most
from emulator.program.sensing import Table
from emulator.sensors.array_files import open_bytes
from emulator.sensors.damage import refusing_damage
from emulator.sensors.tables.grid import LEAST_SAMPLE_ROWS, SAMPLE_ROWS, Chunk, Grid, Row, sample_of
from emulator.sensors.tables.numbers import is_numeric
from hardware_models.vectors import Array

_SEPARATORS = "\t;|, "  # the first wins where several fit as well
_CHUNK_CHARACTERS = 2**20
_SWAP_MARKS = str.maketrans(".,", ",.")


class TextChunk(Chunk):
    def __init__(self, name: str, text: str, first_row: int, separator: str) -> None:
        self.name, self.text, self.first_row, self.separator = name, text, first_row, separator

    def rows(self) -> Iterator[Row]:
        lines: Iterable[str] = io.StringIO(self.text)
        if self.separator == " ":
            lines = [line.replace("\t", " ").strip() for line in lines]
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        number = self.first_row
        try:
            for cells in reader:
                yield Row(number, cells)
                number = self.first_row + reader.line_num
        except csv.Error as error:
            raise InputError(f"{self.name}, row {number}: {error}; is a quote left open?") from None

    def in_bulk(self, is_number: Sequence[bool], decimal: str) -> tuple[Array, Array, Array] | None:
        text = self.text if decimal == "." else self.text.translate(_SWAP_MARKS)
        lines = text.removesuffix("\n").split("\n")
        runs = [(kind, len(list(run))) for kind, run in itertools.groupby(is_number)]
        fields = np.dtype([("", "f8" if kind else "O", (length,)) for kind, length in runs])
        separator = None if self.separator == " " else self.separator
        if (decimal == "," and separator == ",") or not lines[0].strip():
            return None
        try:
            parsed = np.loadtxt(lines, fields, None, separator, quotechar='"', ndmin=1)
        except ValueError:
            return None
        parts = [parsed[name] for name in fields.names or ()]
        numbers, others = (
            np.hstack(
                [np.empty((len(parsed), 0), kind), *(part for part in parts if part.dtype == kind)]
            )
            for kind in (np.float64, object)
        )
        if len(parsed) != len(lines) or not np.isfinite(numbers).all():
            return None
        if any(
            ' "' in cell for cell in others[0]
        ):  # NumPy, unlike csv, misses a quote after a space
            return None
        if decimal == ",":
            others = np.frompyfunc(lambda cell: cell.translate(_SWAP_MARKS), 1, 1)(others)
        return self.first_row + np.arange(len(lines)), numbers, others


class TextGrid(Grid):
    def __init__(self, path: Path, keys: Table) -> None:
        self.path, self.name, self.encoding = path, path.name, keys.encoding
        with contextlib.closing(self._blocks()) as blocks:  # type: ignore[type-var]
            head, size = [], 0
            for line in itertools.chain.from_iterable(map(io.StringIO, blocks)):
                head.append(line)
                size += len(line.strip())
                if len(head) > SAMPLE_ROWS * (1 if size else 1000) or (
                    size > 2**18 and len(head) > LEAST_SAMPLE_ROWS
                ):
                    break
        self._look_at(head, keys)

    def _look_at(self, head: list[str], keys: Table) -> None:
        self.separator = keys.separator or _separator_of(self.name, head)
        require_at_most(
            max((line.count(self.separator) for line in head), default=0),
            MAX_COLUMNS,
            f"{self.name}: columns",
        )
        self.sample = sample_of(TextChunk(self.name, "".join(head), 1, self.separator).rows())

    def chunks(self, first_row: int) -> Iterator[Chunk]:
        assert self.separator
        number = 1
        for text in self._blocks():
            lines, skipped = text.count("\n"), max(0, first_row - number)
            if skipped <= lines and (rest := text.split("\n", skipped)[-1]):
                yield TextChunk(self.name, rest, number + skipped, self.separator)
            number += lines

    def _blocks(self) -> Iterator[str]:
        """Whole lines, about a megabyte at a time, never parted inside quotes."""
        with self._open() as file:
            while text := file.read(_CHUNK_CHARACTERS):
                pieces, quotes, size = [text], text.count('"') if '"' in text else 0, 0
                while (quotes % 2 and size < _CHUNK_CHARACTERS) or not pieces[-1].endswith("\n"):
                    line = file.readline(MAX_LINE_CHARACTERS + 1)
                    require_at_most(
                        len(line), MAX_LINE_CHARACTERS, f"{self.name}: characters in a line"
                    )
                    if not line:
                        break
                    pieces.append(line)
                    quotes, size = quotes + line.count('"'), size + len(line)
                yield "".join(pieces).rstrip("\x1a")

    def lines(self) -> Iterator[str]:
        return itertools.chain.from_iterable(map(io.StringIO, self._blocks()))

    @contextlib.contextmanager
    def _open(self) -> Iterator[IO[str]]:
        with self._decoding(), open_bytes(self.path) as raw:
            self.encoding = self.encoding or encoding_of(self.name, raw.read(2**18))
            raw.seek(0)
            with io.TextIOWrapper(raw, self.encoding) as file:
                yield file

    def _decoding(self) -> contextlib.AbstractContextManager[None]:
        def refusal(error: Exception) -> InputError:
            if isinstance(error, UnicodeError | LookupError):
                return InputError(
                    f"{self.name}: not text in {self.encoding} ({error}): set table.encoding"
                )
            return InputError(f"{self.name}: damaged ({error})")

        return refusing_damage(refusal, LookupError)


def encoding_of(name: str, head: bytes) -> str:
    found = chardet.detect(head, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    if found is None:
        raise InputError(f"{name}: not text, nor a kind of data file that is known by its ending")
    return "utf-8" if found == "ascii" else found


def _separator_of(name: str, head: list[str]) -> str:
    """The one that gives most rows the same number of cells, and most cells that are numbers."""
    lines = [line for line in head if line.strip()][:LEAST_SAMPLE_ROWS]
    lines = lines[len(lines) // 2 :] if len(lines) > 3 else lines  # titles come first

    def fit(separator: str) -> tuple[float, bool]:
        try:
            rows = [row.cells for row in TextChunk(name, "".join(lines), 1, separator).rows()]
        except InputError:
            return -1, False
        width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        full = [row for row in rows if len(row) == width]
        cells = [cell.strip() for row in full for cell in row[:64]]
        whole = [
            cell
            for cell in cells
            if not any(other in cell for other in "\t;|,") or is_numeric(cell)
        ]
        if width == 1:  # no separator is right only for a column of plain numbers
            return 2.0 * all(is_numeric(cell) and "," not in cell for cell in cells[-8:]), False
        numeric = sum(map(is_numeric, cells)) / max(1, len(cells))
        weight = 0.5 if separator == " " else 1  # words in a cell are parted by spaces too
        return weight * len(full) / len(rows) * (numeric + len(whole) / max(1, len(cells))), True

    present = [separator for separator in _SEPARATORS if any(separator in line for line in lines)]
    return max(present, key=fit) if present else ","
