"""A grid from standard input or another pipe, whose rows are passed on as soon as they come."""

import codecs
import io
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from emulator.errors import InputError
from emulator.limits import MAX_LINE_CHARACTERS, require_at_most
from emulator.program.sensing import Table
from emulator.sensors.tables.grid import SAMPLE_ROWS
from emulator.sensors.tables.heading import Heading, NoRowsError
from emulator.sensors.tables.text import TextGrid, encoding_of


class PipeGrid(TextGrid):
    """The layout is worked out from the lines that have come by the first row of data."""

    once = True

    def __init__(self, name: str, pipe: Any, keys: Table, expected_names: Sequence[str]) -> None:
        self.name, self.encoding = name, keys.encoding
        self._head: list[str] = []
        self._rest = self._arriving(pipe)
        for lines in self._rest:
            self._head += lines
            self._look_at(self._head[: 4 * SAMPLE_ROWS], keys)
            try:
                Heading.of(self, keys, expected_names)
                return
            except NoRowsError:
                if len(self._head) > SAMPLE_ROWS:
                    break
        raise InputError(f"{name}: no rows of data")

    def _blocks(self) -> Iterator[str]:
        return map("".join, itertools.chain([self._head], self._rest))

    def _arriving(self, pipe: Any) -> Iterator[list[str]]:
        data, unfinished = pipe.read1(2**20), ""
        self.encoding = self.encoding or encoding_of(self.name, data)
        with self._decoding():
            decoder = io.IncrementalNewlineDecoder(
                codecs.getincrementaldecoder(self.encoding)(), True
            )
            while data:
                lines = io.StringIO(unfinished + decoder.decode(data)).readlines()
                unfinished = lines.pop() if lines and not lines[-1].endswith("\n") else ""
                require_at_most(
                    len(unfinished), MAX_LINE_CHARACTERS, f"{self.name}: characters in a line"
                )
                if lines:
                    yield lines
                data = pipe.read1(2**20)
            if unfinished := unfinished + decoder.decode(b"", final=True):
                yield [unfinished]
