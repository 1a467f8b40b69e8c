"""A device's measured steps: rows of conductance, set step and reset step."""

import re
from pathlib import Path

from emulator.errors import InputError, listed
from emulator.program.sensing import Table
from emulator.sensors.array_files import is_array_file
from emulator.sensors.opening import open_grid
from emulator.sensors.own_data import read_numbers
from emulator.sensors.tables.heading import Heading
from emulator.sensors.tables.roles import Wanted
from emulator.sensors.tables.source import TableSource
from hardware_models.vectors import Array

_SET, _RESET = {"set", "potentiation", "ltp", "up"}, {"reset", "depression", "ltd", "down"}
_CONDUCTANCE, _RESISTANCE = {"conductance", "g"}, {"resistance", "r", "ohm", "ohms"}
_WANTED = "expected three columns: conductance, set step, reset step"


def read_steps(path: Path) -> Array:
    """Columns go by their names where those tell all three, and else by their places."""
    if is_array_file(path):
        return _of_three(path, read_numbers(path))
    grid = open_grid(path, Table())
    names = Heading.of(grid, Table(), ()).names
    roles = list(map(_role_of, names))
    if all(roles.count(role) == 1 for role in range(3)):
        others: list[str | int] = [place for place, role in enumerate(roles, 1) if role is None]
    elif _words_of(names[0]) & _RESISTANCE or any(
        role and role != place for place, role in enumerate(roles)
    ):
        raise InputError(f"{path.name}: {_WANTED}, got {listed(names)}")
    else:
        others, roles = [], [0, 1, 2]
    source = TableSource(grid, Table(ignore=others), Wanted(labelled=False, takes_words=False))
    rows = _of_three(path, source.read_all().frames)
    for (noun, reason), entry in source.left_out.items():
        if noun == "row":
            raise InputError(f"{path.name}, {entry.names[0]}: cannot use a row {reason}")
    kept = [role for role in roles if role is not None]
    return rows[:, [kept.index(role) for role in range(3)]]


def _words_of(name: str) -> set[str]:
    spaced = re.sub("(?<=[a-z])(?=[A-Z])", " ", name)
    return set(re.findall("[a-z]+", spaced.lower()))


def _role_of(name: str) -> int | None:
    """A step's name may mention conductance too."""
    words = _words_of(name)
    return 2 if words & _RESET else 1 if words & _SET else 0 if words & _CONDUCTANCE else None


def _of_three(path: Path, rows: Array) -> Array:
    if rows.shape[1:] != (3,):
        raise InputError(f"{path.name}: {_WANTED}")
    return rows.astype(float)
