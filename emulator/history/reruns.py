"""Showing a network its corrected frames again, to change registers or list or count writes."""

from collections.abc import Iterator

import numpy as np

from emulator.history.timetable import Timetable, incoherent
from emulator.history.writes import as_writes
from emulator.machine.network import Assembly
from emulator.machine.schedule import Ports
from hardware_models.counters import new_counters
from hardware_models.fixed_point_bank import WriteLog
from hardware_models.kernels import Part, kernel, step
from hardware_models.linking import linked
from hardware_models.vectors import Array

_WRITES_AT_ONCE, _FRAMES_AT_ONCE = 2**18, 2**13
_MOST_WRITES_EACH = 3  # to one register for one frame: two trials and their undoing


@kernel
def _rerun(parts: Part, count: Array, frames: Array, cycles: Array) -> None:
    """`cycles` go in as the sums' starts, and come out as the frames' ends."""
    for row in range(len(frames)):
        count[0] = frames[row] - 1
        cycles[row] += step(parts, row, cycles[row])


def _shown(
    table: Timetable, frames: Array, registers: Array, log: WriteLog | None, *, learning: bool
) -> tuple[Assembly, Ports]:
    network = table.hardware.network
    assert network
    ports = Ports(np.empty(len(frames), np.int32), new_counters(), table.labels[frames])
    assembly = network.assemble(table.lines(frames), ports, registers, log)
    paired, cycles = zip(network.stages, assembly.stages, strict=True), table.summing[frames]
    parts = linked(part for stage, each in paired if learning or not stage.learns for part in each)
    _rerun(parts, assembly.frame, table.block.first_frame + frames, cycles)
    if learning and not np.array_equal(cycles, table.finished[frames]):
        raise incoherent()
    return assembly, ports


def answered_again(table: Timetable, frame: int, registers: Array) -> tuple[Assembly, Ports]:
    """The buffers, as the frame's decision found them."""
    return _shown(table, np.array([frame]), registers, None, learning=False)


def _pieces(table: Timetable, chosen: Array, most: int = _FRAMES_AT_ONCE) -> Iterator[Array]:
    return (table.owners[chosen[start : start + most]] for start in range(0, len(chosen), most))


def apply_requests(table: Timetable, chosen: Array, registers: Array) -> Array:
    counters = new_counters()
    for frames in _pieces(table, chosen):
        counters += _shown(table, frames, registers, None, learning=True)[1].counters
    return counters


def count_writes(table: Timetable, chosen: Array, registers: Array, counts: Array) -> None:
    for frames in _pieces(table, chosen):
        _shown(table, frames, registers, WriteLog.of(counts), learning=True)


def list_writes(
    table: Timetable, chosen: Array, registers: Array, units: Array | None, addresses: Array
) -> Iterator[Array]:
    """Apply the requests, and give their writes in order of cycle, unit and address."""
    network = table.hardware.network
    assert network
    wanted = np.zeros((network.units, network.inputs), np.int64)
    wanted[np.ix_(np.arange(network.units) if units is None else units, addresses)] = 1
    each = max(1, int((wanted * network.exists()).sum())) * (
        _MOST_WRITES_EACH if network.trials else 1
    )
    plans, most = network.plans, min(_FRAMES_AT_ONCE, max(1, _WRITES_AT_ONCE // each))
    layer_of = np.repeat(np.arange(len(plans)), [plan.units for plan in plans])
    names = np.array([plan.name for plan in plans], "S")
    causes = np.array([[plan.keys.rule, "recruit", "undo"] for plan in plans], "S")
    overflows = np.array(["wrapped" if plan.word.wraps else "saturated" for plan in plans], "S")
    for frames in _pieces(table, chosen, most):
        log = WriteLog.of(wanted, len(frames) * each)
        _shown(table, frames, registers, log, learning=True)
        rows = log.rows[: log.used[0]]
        cycle, frame, unit, address, old, new, asked, cause = rows[
            np.argsort(rows[:, 0], kind="stable")
        ].T
        layer = layer_of[unit]
        yield as_writes(
            {"cycle": cycle, "frame": frame, "layer": names[layer], "unit": unit}
            | {"address": address, "old": old, "new": new, "asked": asked}
            | {"cause": causes[layer, cause]}
            | {"overflow": np.where(old + asked == new, b"", overflows[layer])}
        )
