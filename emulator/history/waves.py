"""What each wire carries in each cycle, for waveforms and timing diagrams.

What a cycle works out or writes is on the wires from the next, as with any register.
"""

import heapq
import itertools
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from emulator.history.replay import History
from emulator.history.steps import Step, first_frame_unfinished_at, steps

Value = int | str | None  # None is unknown
Change = tuple[int, "Wire", Value]


class Wire(NamedTuple):
    group: str
    name: str
    bits: int = 1
    kind: Literal["bits", "unsigned", "signed", "text"] = "bits"


class Waves(ABC):
    strobes: list[Wire]

    def __init__(self, history: History, registers: Sequence[tuple[int, int]]) -> None:
        self.history, hardware = history, history.hardware
        names = [stage.name for stage in hardware.stages]
        self.stage = Wire("control", "stage", 8 * max(map(len, names)), "text")
        self.frame = Wire("control", "frame", max(2, history.frames.bit_length()), "unsigned")
        self.busy = {name: Wire("busy", name.replace(" ", "_")) for name in names}
        self.answer = Wire(
            "decision", "answer", max(2, (len(hardware.classes) - 1).bit_length()), "unsigned"
        )
        self.answer_valid = Wire("decision", "answer_valid")
        self.label = self.answer._replace(name="label")
        self.registers = {
            (unit, address): Wire(
                "registers",
                f"w_{unit}_{address}",
                hardware.core.region_of(unit).word.bits,
                "signed",
            )
            for unit, address in registers
        }
        self.frames_not_kept = 0

    @property
    def pulses(self) -> list[Wire]:
        return [*self.busy.values(), self.answer_valid, *self.strobes]

    @property
    def wires(self) -> list[Wire]:
        return [
            *(self.stage, self.frame, *self.busy.values(), *self.signals),
            *(self.answer, self.answer_valid, self.label, *self.writing, *self.registers.values()),
        ]

    @property
    @abstractmethod
    def signals(self) -> list[Wire]: ...

    @property
    def writing(self) -> list[Wire]:
        return self.strobes

    @abstractmethod
    def telling(self, start: int, end: int) -> tuple[list[Wire], list[Wire]]:
        """A few signals and strobes, for a diagram of these cycles."""

    @abstractmethod
    def _of_parts(self, step: Step) -> Iterator[Change]: ...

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
        entries = step.entries
        for stage in step.hardware.stages:
            if stage.name in entries:
                yield from pulse(self.busy[stage.name], entries[stage.name], step.cycles_in(stage))
        answered, labels = entries["decide"] + 1, step.hardware.classes.labels
        yield entries[step.hardware.core.stages[0].name], self.frame, step.frame
        yield from pulse(self.answer_valid, answered)
        yield answered, self.label, None if step.label is None else labels.index(step.label)
        yield from self._of_parts(step)


def pulse(wire: Wire, cycle: int, cycles: int = 1) -> tuple[Change, Change]:
    return (cycle, wire, 1), (cycle + cycles, wire, -1)
