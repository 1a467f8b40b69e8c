"""A list of writes, kept only while a run's history is shown again."""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.kernels import inlined
from hardware_models.vectors import Array


class WriteLog(NamedTuple):
    """Lists the writes to registers where `chosen` is not 0 or, with no room, counts them there.

    A row is cycle, frame, unit, address, old, new, asked and cause. An empty `chosen` turns it off.
    Its last column is past the registers, and says whether the unit has any that is chosen.
    """

    chosen: Array
    rows: Array
    used: Array

    @classmethod
    def of(cls, chosen: Array | None = None, room: int = 0) -> "WriteLog":
        chosen = np.zeros((0, 0), np.int64) if chosen is None else chosen
        marked = np.column_stack([chosen, chosen.any(1) if room else np.ones(len(chosen), bool)])
        return cls(marked, np.empty((room, 8), np.int64), np.zeros(1, np.int64))


@inlined
def note_write(
    log: WriteLog,
    cycle: int,
    frame: int,
    unit: int,
    address: int,
    old: Any,
    new: int,
    asked: int,
    cause: int,
) -> None:
    chosen, rows, used = log
    if not len(rows):
        chosen[unit, address] += 1
    elif chosen[unit, address] and used[0] < len(rows):
        row = rows[used[0]]
        row[0], row[1], row[2], row[3] = cycle, frame, unit, address
        row[4], row[5], row[6], row[7] = old, new, asked, cause
        used[0] += 1
