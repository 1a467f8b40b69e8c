"""Applying a journal's requests again: to change the registers, to list writes or to count them."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from emulator.history.timetable import PerceptronTimetable
from hardware_models.counters import new_counters
from hardware_models.input_bus import InputBus
from hardware_models.kernels import kernel, step
from hardware_models.vectors import Array
from hardware_models.weight_bank import Bank, apply

# `asked` is the change that was asked for; `overflow` is "", "saturated" or "wrapped".
WRITE = np.dtype(
    [
        ("cycle", "i8"),
        ("frame", "i8"),
        ("layer", "S16"),
        ("unit", "i4"),
        ("address", "i4"),
        ("old", "i4"),
        ("new", "i4"),
        ("asked", "i8"),
        ("cause", "S11"),
        ("overflow", "S9"),
    ]
)
_WRITES_AT_ONCE = 2**18
_INPUTS_AT_ONCE = 2**27


class _Listing(NamedTuple):
    """Lists request, address, old, new and asked for each write to one of `addresses`."""

    registers: Array
    addresses: Array
    out: Array
    counts: Array  # of writes and of requests
    bank: Bank

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        out, first = self.out, self.counts[0]
        end = first
        for address in self.addresses:
            out[0, end], out[1, end] = self.counts[1], address
            out[2, end], out[4, end] = self.registers[unit, address], gain * x[address]
            end += x[address] != 0
        apply(self.bank, unit, gain, x, cycle)
        for write in range(first, end):
            out[3, write] = self.registers[unit, out[1, write]]
        self.counts[0], self.counts[1] = end, self.counts[1] + 1
        return 0


class _Counting(NamedTuple):
    counts: Array

    def apply(self, unit: int, gain: int, x: Array, cycle: int) -> int:
        row = self.counts[unit]
        for address in range(len(row)):
            row[address] += x[address] != 0
        return 0


@kernel
def _apply_all(
    bus: InputBus, bank: Bank, rows: Array, units: Array, gains: Array, cycles: Array
) -> None:
    for request in range(len(rows)):
        if request == 0 or rows[request] != rows[request - 1]:
            step(bus, rows[request], cycles[request])
        apply(bank, units[request], gains[request], bus.x, cycles[request])


def _pieces(table: PerceptronTimetable, chosen: Array, most: int) -> Iterator[Array]:
    """`chosen` requests, about `most` at a time; a correction's stay together."""
    most, owners, start = (
        max(1, min(most, _INPUTS_AT_ONCE // table.hardware.decision.inputs)),
        table.owners[chosen],
        0,
    )
    while start < len(chosen):
        stop = int(owners.searchsorted(owners[min(start + most, len(chosen)) - 1], "right"))
        yield chosen[start:stop]
        start = stop


def _run(table: PerceptronTimetable, requests: Array, registers: Array, wrap: Any) -> Array:
    frames, rows = np.unique(table.owners[requests], return_inverse=True)
    inputs, layer = table.hardware.ahead(table.lines(frames)), table.hardware.decision
    counters = new_counters()
    bank = wrap(layer.bank(registers, inputs.peak, counters))
    _apply_all(
        layer.bus(inputs),
        bank,
        rows,
        table.units[requests],
        table.gains[requests],
        table.cycles[requests],
    )
    return counters


def apply_requests(table: PerceptronTimetable, chosen: Array, registers: Array) -> Array:
    counters = new_counters()
    for requests in _pieces(table, chosen, len(chosen)):
        counters += _run(table, requests, registers, lambda bank: bank)
    return counters


def count_writes(
    table: PerceptronTimetable, chosen: Array, registers: Array, counts: Array
) -> None:
    for requests in _pieces(table, chosen, len(chosen)):
        _run(table, requests, registers, lambda _: _Counting(counts))


def list_writes(
    table: PerceptronTimetable,
    chosen: Array,
    registers: Array,
    units: Array | None,
    addresses: Array,
) -> Iterator[Array]:
    """Apply the requests, and give their writes in order of cycle, unit and address."""
    layer = table.hardware.decision
    chosen = chosen if units is None else chosen[np.isin(table.units[chosen], units)]
    for requests in _pieces(table, chosen, _WRITES_AT_ONCE // max(1, len(addresses))):
        out, counts = (
            np.empty((5, len(requests) * len(addresses) + 1), np.int64),
            np.zeros(2, np.int64),
        )
        _run(
            table,
            requests,
            registers,
            partial(_Listing, registers, addresses, out, counts),
        )
        cycles = (
            table.cycles[requests][out[0, : counts[0]]] + out[1, : counts[0]] // layer.keys.lanes
        )
        in_order = np.argsort(cycles, kind="stable")
        which, address, old, new, asked = out.take(in_order, 1)
        which = requests[which]
        columns = {
            "cycle": cycles[in_order],
            "frame": table.block.first_frame + table.owners[which],
            "layer": layer.name,
            "unit": table.units[which],
            "address": address,
            "old": old,
            "new": new,
            "asked": asked,
            "cause": np.where(table.gains[which] > 0, b"reward", b"punish"),
            "overflow": np.where(
                old + asked == new, b"", b"wrapped" if layer.word.wraps else b"saturated"
            ),
        }
        yield as_writes(columns)


def as_writes(columns: dict[str, Any]) -> Array:
    writes = np.empty(len(columns["cycle"]), WRITE)
    for name, column in columns.items():
        writes[name] = column
    return writes


def with_text(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same record, with str in place of bytes."""
    return np.dtype([(name, dtype[name].str.replace("|S", "U")) for name in dtype.names or ()])
