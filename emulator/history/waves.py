"""What each wire carries in each cycle, for waveforms and timing diagrams.

What a cycle works out or writes is on the wires from the next, as with any register.
"""

import heapq
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

import numpy as np

from emulator.history.replay import History
from emulator.history.steps import Step, first_frame_unfinished_at, steps
from hardware_models.signals import Signals

Value = int | str | None  # None is unknown
Change = tuple[int, "Wire", Value]
_LEVELS_APART = 64  # a retina with more lines is one wide bus


class Wire(NamedTuple):
    group: str
    name: str
    bits: int = 1
    kind: Literal["bits", "unsigned", "signed", "text"] = "bits"


def _as_bus(levels: np.ndarray, bits: int) -> int:
    """Line 0 lowest."""
    planes = (levels.astype(np.int64)[:, None] >> np.arange(bits)) & 1
    return int.from_bytes(np.packbits(planes.astype(bool), bitorder="little").tobytes(), "little")


class Waves:
    def __init__(self, history: History, registers: Sequence[tuple[int, int]]) -> None:
        self.history, hardware = history, history.hardware
        layer, retina = hardware.decision, hardware.intake.retina
        is_direct = retina.code == "direct"
        names = [stage.name for stage in hardware.stages]
        self.stage = Wire("control", "stage", 8 * max(map(len, names)), "text")
        self.frame = Wire("control", "frame", max(2, history.frames.bit_length()), "unsigned")
        self.busy = {name: Wire("busy", name.replace(" ", "_")) for name in names}
        self._level_bits = 64 if is_direct else retina.top_level.bit_length()
        self.retina = [Wire("signals", "retina", retina.lines * self._level_bits)]
        if not retina.is_on_off and retina.lines <= _LEVELS_APART:
            kind: Literal["signed", "unsigned"] = "signed" if is_direct else "unsigned"
            self.retina = [
                Wire("signals", f"retina_{line}", self._level_bits, kind)
                for line in range(retina.lines)
            ]
        self.a_units = [Wire("signals", "a_units", each.units) for each in hardware.fixed]
        peak = 1 if hardware.fixed else retina.top_level
        bits = 64 if is_direct and not hardware.fixed else layer.worst_sum(peak).bit_length() + 1
        narrowed = {block.episode.program.decision.accumulator_bits for block in history.blocks}
        bits = max((each or bits for each in narrowed), default=bits)
        units = range(layer.units)
        self.accumulators = [Wire("accumulators", f"sum_{unit}", bits, "signed") for unit in units]
        self.answer = Wire(
            "decision", "answer", max(2, (len(hardware.classes) - 1).bit_length()), "unsigned"
        )
        self.answer_valid = Wire("decision", "answer_valid")
        self.label = self.answer._replace(name="label")
        self.strobes = [Wire("writes", f"write_{unit}") for unit in units]
        self.address = Wire("writes", "address", max(2, layer.inputs.bit_length()), "unsigned")
        self.registers = {
            (unit, address): Wire("registers", f"w_{unit}_{address}", layer.word.bits, "signed")
            for unit, address in registers
        }
        self.frames_not_kept = 0

    @property
    def pulses(self) -> list[Wire]:
        return [*self.busy.values(), self.answer_valid, *self.strobes]

    @property
    def wires(self) -> list[Wire]:
        return [
            *(self.stage, self.frame, *self.busy.values(), *self.retina, *self.a_units),
            *(*self.accumulators, self.answer, self.answer_valid, self.label),
            *(*self.strobes, self.address, *self.registers.values()),
        ]

    def changes(self, start: int, end: int) -> Iterator[tuple[int, dict[Wire, Value]]]:
        """Every wire in cycle `start`; then, for each cycle up to `end`, those that change."""
        self.history.require_cycle(start)
        weights = self.history.at(start - 1)
        held: dict[Wire, Value] = dict.fromkeys(self.wires) | dict.fromkeys(self.pulses, 0)
        held |= {wire: int(weights[place]) for place, wire in self.registers.items()}
        held[self.stage], pulses = "idle", Counter(dict.fromkeys(self.pulses, 0))
        merged = heapq.merge(
            [(start, self.stage, None)],
            self._frames(start, end),
            self._writes(start, end),
            key=itemgetter(0),
        )
        for cycle, group in itertools.groupby(merged, lambda change: max(change[0], start)):
            if cycle > end:
                return
            new: dict[Wire, Value] = {}
            for _, wire, value in group:
                if wire in pulses:  # frames in a pipeline may each hold one high
                    pulses[wire] += value or 0  # type: ignore[operator]
                    value = int(pulses[wire] > 0)
                new[wire] = value
            # With several frames in a pipeline, it is the stage of the one furthest along.
            at_work = (name for name, wire in reversed(self.busy.items()) if pulses[wire])
            new[self.stage] = next(at_work, "idle")
            new = {wire: value for wire, value in new.items() if value != held[wire]}
            held |= new
            yield cycle, dict(held) if cycle == start else new

    def _writes(self, start: int, end: int) -> Iterator[Change]:
        if not self.registers:
            return
        units, addresses = zip(*self.registers, strict=True)
        for piece in self.history.iter_writes(start, end, units, addresses):
            for cycle, unit, address, new in piece[["cycle", "unit", "address", "new"]].tolist():
                if wire := self.registers.get((unit, address)):
                    yield cycle + 1, wire, new

    def _frames(self, start: int, end: int) -> Iterator[Change]:
        due: list[Change] = []
        first = max(0, first_frame_unfinished_at(self.history, start) - 1)  # whose results linger
        for step in steps(self.history, first):
            if step.entered > end:
                break
            yield from (change for change in due if change[0] < step.entered)
            later = [change for change in due if change[0] >= step.entered]
            due = sorted([*later, *self._of_step(step)], key=itemgetter(0))
            self.frames_not_kept += step.x is None and step.finished > start
        yield from due

    def _of_step(self, step: Step) -> Iterator[Change]:
        entries, layer = step.entries, step.hardware.decision
        for stage in step.hardware.stages:
            if stage.name in entries:
                yield from _pulse(self.busy[stage.name], entries[stage.name], stage.latency)
        answered, labels = entries["decide"] + 1, step.hardware.classes.labels
        yield entries["sum"], self.frame, step.frame
        yield from _pulse(self.answer_valid, answered)
        yield answered, self.label, None if step.label is None else labels.index(step.label)
        latched, adding = entries["latch"] + 1, entries["sum"] + layer.keys.tree_registers + 1
        if step.x is None or step.retina is None:
            yield from ((latched, wire, None) for wire in self.retina)
            yield from ((entries["associate"] + 1, wire, None) for wire in self.a_units)
            yield from ((adding, wire, None) for wire in self.accumulators)
            yield answered, self.answer, None
            return
        yield from zip(itertools.repeat(latched), self.retina, self._lines(step.retina))
        for wire in self.a_units:
            yield entries["associate"] + 1, wire, _as_bus(step.x[: wire.bits], 1)
        for wire, row in zip(self.accumulators, step.accumulators()[0], strict=True):
            cycles = np.flatnonzero(np.append(True, row[1:] != row[:-1]))
            yield from zip((adding + cycles).tolist(), itertools.repeat(wire), row[cycles].tolist())
        yield answered, self.answer, labels.index(step.decision()[1])
        lanes = layer.keys.lanes
        for turn in np.unique(np.flatnonzero(step.x) // lanes).tolist() if step.gains else ():
            yield entries["update"] + turn, self.address, turn * lanes
            for unit in step.gains:
                yield from _pulse(self.strobes[unit], entries["update"] + turn)

    def _lines(self, lines: Signals) -> list[int]:
        levels = lines.levels()[0]
        return (
            levels.tolist()
            if self.retina[0].kind != "bits"
            else [_as_bus(levels, self._level_bits)]
        )


def _pulse(wire: Wire, cycle: int, cycles: int = 1) -> tuple[Change, Change]:
    return (cycle, wire, 1), (cycle + cycles, wire, -1)
