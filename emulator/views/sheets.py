"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import IO

from emulator.errors import printable
from emulator.loader.measures import value_names
from emulator.machine.hardware import Hardware
from hardware_models.vectors import Array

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


def answer_columns(
    hardware: Hardware, answers: Array, values: Array | None
) -> dict[str, Iterable[object]]:
    """The class or winning unit, if the machine gives one; then any values."""
    network, columns = hardware.network, dict[str, Iterable[object]]()
    if not network or network.heads[0].kind != "values":
        cells = {label: as_cell(label) for label in hardware.classes.labels}
        given = answers.tolist()
        columns["answer"] = map(cells.get, given) if hardware.classes.are_taught else given
    if values is not None:
        names = (f"{name} (value)" if name == "answer" else name for name in value_names(hardware))
        columns |= zip(names, values.T.tolist(), strict=True)
    return columns
