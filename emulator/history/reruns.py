"""Showing a core its frames again, to change registers or to list or count writes."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from emulator.history.timetable import RerunTimetable, incoherent
from emulator.history.writes import WRITE, as_writes
from emulator.machine.core import Rerun
from emulator.machine.schedule import Ports
from hardware_models.counters import new_counters
from hardware_models.kernels import Part, kernel, step
from hardware_models.linking import linked
from hardware_models.vectors import Array
from hardware_models.write_log import WriteLog

_WRITES_AT_ONCE, _FRAMES_AT_ONCE, _INPUTS_AT_ONCE = 2**18, 2**13, 2**28


@kernel
def _rerun(
    parts: Part, passing: Part, is_landing: Array, count: Array, frames: Array, cycles: Array
) -> None:
    """`cycles` go in as the sums' starts, and come out as the frames' ends."""
    for row in range(len(frames)):
        count[0] = frames[row]
        cycles[row] += step(passing if is_landing[row] else parts, row, cycles[row])


def _core_of(table: RerunTimetable) -> Rerun:
    assert isinstance(table.hardware.core, Rerun)
    return table.hardware.core


def shown(
    table: RerunTimetable,
    frames: Array,
    registers: Array,
    log: WriteLog | None = None,
    is_landing: Array | None = None,
    *,
    learning: bool = True,
) -> tuple[Any, Ports]:
    """The core's assembly, as the last of the frames left it."""
    core, cycles = _core_of(table), table.summing[frames]
    is_landing = np.zeros(len(frames), bool) if is_landing is None else is_landing
    ports = Ports(np.empty(len(frames), np.int32), new_counters(), table.labels[frames])
    assembly = core.assemble(table.hardware.ahead(table.lines(frames)), ports, registers, log)
    paired = zip(core.stages, assembly.stages, strict=True)
    parts = linked(part for stage, each in paired if learning or not stage.learns for part in each)
    # A network's first part counts the frame in.
    numbers = table.block.first_frame + frames - bool(table.hardware.network)
    _rerun(parts, linked(assembly.passing), is_landing, assembly.frame, numbers, cycles)
    if learning and not ((cycles == table.finished[frames]) | is_landing).all():
        raise incoherent()
    return assembly, ports


def _pieces(table: RerunTimetable, chosen: Array, most: int = _FRAMES_AT_ONCE) -> Iterator[Array]:
    most = max(1, min(most, _FRAMES_AT_ONCE, _INPUTS_AT_ONCE // table.hardware.core.inputs))
    return (chosen[start : start + most] for start in range(0, len(chosen), most))


def _apply(table: RerunTimetable, requests: Array, registers: Array, log: WriteLog | None) -> Array:
    return shown(table, table.owners[requests], registers, log, table.is_landing[requests])[
        1
    ].counters


def apply_requests(table: RerunTimetable, chosen: Array, registers: Array) -> Array:
    counters = new_counters()
    for requests in _pieces(table, chosen):
        counters += _apply(table, requests, registers, None)
    return counters


def count_writes(table: RerunTimetable, chosen: Array, registers: Array, counts: Array) -> None:
    log = WriteLog.of(np.zeros_like(counts))
    for requests in _pieces(table, chosen):
        _apply(table, requests, registers, log)
    counts += log.chosen[:, :-1]


def list_writes(
    table: RerunTimetable, chosen: Array, registers: Array, units: Array | None, addresses: Array
) -> Iterator[Array]:
    """Apply the requests, and give their writes in order of cycle, unit and address."""
    core = _core_of(table)
    wanted = np.zeros((core.units, core.inputs), np.int64)
    wanted[np.ix_(np.arange(core.units) if units is None else units, addresses)] = 1
    each = max(1, int((wanted * core.exists()).sum())) * core.most_writes
    for requests in _pieces(table, chosen, _WRITES_AT_ONCE // each):
        log = WriteLog.of(wanted, len(requests) * each + len(core.faults))
        _apply(table, requests, registers, log)
        rows = log.rows[: log.used[0]]
        yield _named(core, rows[np.lexsort((rows[:, 2], rows[:, 0]))])


def _named(core: Rerun, rows: Array) -> Array:
    *numbers, cause = rows.T
    names = "cycle", "frame", "unit", "address", "old", "new", "asked"
    writes = as_writes(dict(zip(names, numbers, strict=True)))
    unit, _, old, new, asked = numbers[2:]
    for region in core.regions:
        own = (unit >= region.rows.start) & (unit < region.rows.stop)
        is_over = core.has_overflowed(region, old[own], asked[own], new[own])
        writes["layer"][own] = region.name
        writes["cause"][own] = np.char.encode(core.causes_in(region)).astype(WRITE["cause"])[
            cause[own]
        ]
        writes["overflow"][own] = np.where(
            is_over, b"wrapped" if region.word.wraps else b"saturated", b""
        )
    return writes
