"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

from emulator.errors import printable

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")  # noqa: RUF001
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?")


def as_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe, which marks it as text."""
    if not isinstance(value, str):
        return value
    return "'" * bool(_FORMULA.match(value) and not _NUMBER.fullmatch(value)) + printable(value)


class Sheet:
    def __init__(self, file: IO[str], header: Sequence[str]) -> None:
        self._writer = csv.writer(file, lineterminator="\n")
        self._writer.writerow(map(as_cell, header))

    def add(self, *columns: Iterable[object]) -> None:
        """Write columns side by side. Any that holds users' text has been through `as_cell`."""
        self._writer.writerows(zip(*columns, strict=True))
