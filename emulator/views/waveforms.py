"""Waveforms: a Value Change Dump, and a GTKWave layout for it."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from operator import attrgetter
from pathlib import Path
from typing import IO, Any

import numpy as np
from vcd import VCDWriter
from vcd.gtkw import GTKWSave

from emulator.api import History, Machine
from emulator.errors import InputError, counted, quoted
from emulator.files import PathLike, replacing
from emulator.history.waves import Value, Waves, Wire
from emulator.history.wirings import waves_of
from emulator.program.quantities import hertz

_ALL_REGISTERS, _BUSIEST_REGISTERS, _MOST_REGISTERS = 256, 16, 2**16
_TICKS_WHEN_IDLE = 16
_CLOCK, _CYCLE = Wire("control", "clk"), Wire("control", "cycle", 64, "unsigned")
_SHOWN_AS = {"bits": "hex", "unsigned": "dec", "signed": "signed", "text": "ascii"}
_TOP = "machine"


class _Counted:
    """`tell` would be slow, and a pipe has none."""

    def __init__(self, file: IO[str]) -> None:
        self.file, self.size, self.flush = file, 0, file.flush

    def write(self, text: str) -> None:
        self.size += self.file.write(text)


def write_vcd(
    machine: Machine,
    path: PathLike,
    *,
    start: int = 0,
    end: int | None = None,
    registers: Sequence[tuple[int, int]] | None = None,
    max_mib: float = 100,
) -> list[str]:
    """Write cycles `start` to `end`, and a `.gtkw` layout; return notes on what is left out.

    `registers` are (unit, address) pairs. Default: all of a small machine, else the busiest.
    """
    history, path, notes = machine.history, Path(path), []
    end = history.cycles - 1 if end is None else min(end, history.cycles - 1)
    if not 0 <= start <= end:
        raise InputError(f"no cycles to draw from {start:,}: the run has {history.cycles:,}")
    if path.suffix == ".gtkw":
        raise InputError(f"{path}: that is the layout's name; end the waveform's in .vcd")
    if registers is None:
        registers = _default_registers(history, start, end)
        if len(registers) < history.hardware.core.exists().sum():
            notes.append(
                f"The waveform has {len(registers)} of the registers; others can be chosen"
            )
    if len(registers) > _MOST_REGISTERS:
        raise InputError(f"a waveform holds up to {_MOST_REGISTERS:,} registers: choose fewer")
    for unit, address in registers:
        history.hardware.core.require_register(unit, address)
    waves = waves_of(history, registers)
    with replacing(path, "w") as file:
        reached = _dump(waves, _Counted(file), start, end, max_mib * 2**20)
        remarks = []
        if reached <= end:
            remarks.append(
                f"The waveform is cut before cycle {reached:,}, at the cap of {max_mib:g} MiB: "
                "raise it, or start from there"
            )
        if waves.frames_not_kept:
            remarks.append(
                f"{counted(waves.frames_not_kept, 'frame')} with no correction did not fit in "
                "record.frames_mib: their retina, sums and answers are x"
            )
        file.writelines(f"$comment {remark} $end\n" for remark in remarks)
    if path.is_file():
        with replacing(path.with_suffix(".gtkw"), "w") as file:
            _layout(waves, file, path.name, start)
    return notes + remarks


def _default_registers(history: History, start: int, end: int) -> list[tuple[int, int]]:
    exists = history.hardware.core.exists()
    if exists.sum() <= _ALL_REGISTERS:
        return [(unit, address) for unit, address in np.argwhere(exists).tolist()]
    counts = history.write_counts(start, min(end, start + 10**6)) + exists
    busiest = np.sort(np.argsort(-counts, None, kind="stable")[:_BUSIEST_REGISTERS])
    return [divmod(place, history.shape[1]) for place in busiest.tolist()]


def _timescale(history: History) -> tuple[str, Fraction]:
    """The coarsest unit in which edges are whole or else finely rounded; and half a cycle in it."""
    half = 1 / hertz(history.hardware.program.clock.frequency) / 2
    for name in ("s", "ms", "us", "ns", "ps"):
        if half.denominator == 1 or half >= 1000:
            return f"1 {name}", half
        half *= 1000
    return "1 fs", max(half, Fraction(1))


def _dump(waves: Waves, file: Any, start: int, end: int, most_bytes: float) -> int:
    """Return the first cycle that is not in the file."""
    unit, half = _timescale(waves.history)
    numerator, denominator = half.as_integer_ratio()
    labels = waves.history.hardware.classes.labels[:1000]
    legend = ", ".join(f"{number} = {quoted(label)}" for number, label in enumerate(labels))
    # No label may end the comment, or pass for a keyword.
    comment = "Classes: " + legend.encode("ascii", "backslashreplace").decode().replace(
        "$", r"\x24"
    )
    first = 2 * start * numerator // denominator
    with VCDWriter(file, unit, date="", comment=comment, init_timestamp=first) as writer:
        variables = {
            wire: writer.register_var((_TOP, wire.group), wire.name, "wire", wire.bits)
            for wire in (_CLOCK, _CYCLE, *waves.wires)
        }
        clock, counter, cycle, is_idle = variables[_CLOCK], variables[_CYCLE], start, False
        # The cycle after the window is there for the results of its last.
        for due, changes in itertools.chain(waves.changes(start, end + 1), [(end + 2, {})]):
            last_tick = cycle + _TICKS_WHEN_IDLE if is_idle else due  # idle cycles cost nothing
            for tick in range(cycle, min(due, last_tick)):
                rise = 2 * tick * numerator
                writer.change(clock, rise // denominator, 1)
                writer.change(counter, rise // denominator, tick)
                writer.change(clock, (rise + numerator) // denominator, 0)
                if file.size > most_bytes and tick < end:
                    return tick + 1
            cycle = due
            for wire, value in changes.items():
                writer.change(variables[wire], 2 * due * numerator // denominator, _raw(value))
            is_idle = changes[waves.stage] == "idle" if waves.stage in changes else is_idle
        writer.flush(2 * (end + 2) * numerator // denominator)
    return end + 1


def _raw(value: Value) -> int | str:
    if value is None:
        return "x"
    return int.from_bytes(value.encode()) if isinstance(value, str) else value


def _layout(waves: Waves, file: IO[str], dump_name: str, start: int) -> None:
    half, layout = _timescale(waves.history)[1], GTKWSave(file)
    if dump_name.isprintable():
        layout.dumpfile(dump_name, abspath=False)
    layout.timestart(int(2 * start * half))
    layout.zoom_markers(-(float(np.log2(float(half))) + 1.5))
    layout.signals_width(220)
    for group, wires in itertools.groupby([_CLOCK, _CYCLE, *waves.wires], attrgetter("group")):
        with layout.group(group):
            for wire in wires:
                span = f"[{wire.bits - 1}:0]" * (wire.bits > 1)
                layout.trace(f"{_TOP}.{group}.{wire.name}{span}", datafmt=_SHOWN_AS[wire.kind])
