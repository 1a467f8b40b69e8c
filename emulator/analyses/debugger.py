"""A debugger that steps through a run in either direction."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

import numpy as np

from emulator.api import Machine
from emulator.engines.burst import BurstEngine
from emulator.errors import InputError, listed, quoted
from emulator.history.steps import Step, first_frame_unfinished_at, steps
from emulator.history.timetable import Timetable
from emulator.loader.lessons import give_lesson, stored_examples
from emulator.loader.rewinding import rewound
from hardware_models.vectors import Array

Stride = Literal["cycle", "stage", "frame", "correction", "pass"]
Finder = Callable[[int, int], Iterator[int]]  # the cycles in a window at which something happens

_LAST_CYCLES: dict[str, Callable[[Timetable], Array]] = {
    "stage": lambda table: np.union1d(table.entries[:, 1:], table.finished) - 1,
    "frame": lambda table: table.finished - 1,
    "correction": lambda table: table.finished[table.corrected] - 1,
    "pass": lambda table: table.finished[table.ends_pass] - 1,
}
STRIDES = ("cycle", *_LAST_CYCLES)


@dataclass(frozen=True)
class Moment:
    """The machine at the end of a cycle. With a pipeline, the frame is the oldest in it."""

    cycle: int  # -1 before the first
    frame: int | None
    stage: str  # or "idle"
    accumulators: list[int] | None  # from the sum's first result on
    answer: object  # from the decision on
    reason: str  # the breakpoint met, or the end of the run that was reached
    step: Step | None = field(repr=False)


class Debugger:
    """It works on `machine`, a copy of the one given; an untrained one gets its lesson first."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine.copy()
        if not self.machine.cycle:
            self.machine.train()
        self.history = self.machine.history
        self.cycle = -1
        self.breakpoints: dict[str, Finder] = {}

    @property
    def weights(self) -> Array:
        return self.history.at(self.cycle)

    def peek(self, unit: int, address: int) -> int:
        self.history.hardware.core.require_register(unit, address)
        return int(self.weights[unit, address])

    def goto(self, cycle: int) -> Moment:
        self.history.require_cycle(cycle)
        self.cycle = int(cycle)
        return self.now()

    def step(self, by: Stride = "cycle", count: int = 1) -> Moment:
        """To the end of the next cycle, stage, frame, correction or pass; back if `count` < 0."""
        if by not in STRIDES:
            raise InputError(f"a step is one of {listed(STRIDES)}, got {quoted(by)}")
        if by == "cycle" or not count:
            target = self.cycle + count
            inside = -1 <= target <= self._last_cycle
            return self.goto(target) if inside else self._to_the_end(count < 0)
        found = self._search(partial(self._ends, by), backward=count < 0)
        cycle = next(itertools.islice(found, abs(count) - 1, None), None)
        return self._to_the_end(count < 0) if cycle is None else self.goto(cycle)

    def back(self, by: Stride = "cycle", count: int = 1) -> Moment:
        return self.step(by, -count)

    def break_on(
        self,
        *,
        register: tuple[int, int] | None = None,
        overflow: bool = False,
        wrong: bool = False,
        cycle: int | None = None,
    ) -> None:
        """Make `run` stop at a write to a register, an overflow, a wrong answer or a cycle."""
        if register is not None:
            self.history.hardware.core.require_register(*register)
            self.breakpoints[f"a write to {register[0]},{register[1]}"] = partial(
                self._writes, *register
            )
        if overflow:
            self.breakpoints["a weight overflowed"] = self._weight_overflows
            self.breakpoints["an accumulator overflowed"] = self._accumulator_overflows
        if wrong:
            self.breakpoints["a wrong answer"] = self._wrong_answers
        if cycle is not None:
            self.history.require_cycle(cycle)
            self.breakpoints[f"cycle {cycle:,}"] = lambda *_: iter([cycle])

    def run(self, *, backward: bool = False) -> Moment:
        """Continue to the next breakpoint."""
        for window in self._windows(backward):
            hits = {
                name: cycle
                for name, find in self.breakpoints.items()
                if (cycle := next(_within(find, *window, backward), None)) is not None
            }
            if hits:
                self.cycle = (max if backward else min)(hits.values())
                return self.now(", ".join(name for name in hits if hits[name] == self.cycle))
        return self._to_the_end(backward)

    def poke(self, unit: int, address: int, value: int) -> Moment:
        """Write a register as soon as the machine is between frames, and move to that cycle.

        The future is forgotten. If it began with a lesson, that is given again from there.
        """
        self.history.hardware.core.require_register(unit, address, value)
        step = self.now().step
        frames = step.frame + (self.cycle > step.entered) if step else self._next_frame()
        run, passes_left = rewound(self.machine.run, frames)
        machine = Machine(self.machine.name, run.hardware.program, run)
        machine.poke(unit, address, value)
        cycle = machine.cycle
        if passes_left > 0:
            if not (examples := stored_examples(run)):
                raise InputError(
                    "the lesson cannot go on from here, as its examples did not fit in "
                    "record.frames_mib"
                )
            give_lesson(run, BurstEngine, examples, None, epochs=passes_left)
        self.machine, self.history = machine, machine.history
        return self.goto(cycle)

    def now(self, reason: str = "") -> Moment:
        cycle, step = self.cycle, next(steps(self.history, self._next_frame()), None)
        if step is None or step.entered > cycle:
            return Moment(cycle, None, "idle", None, None, reason, None)
        stage = [name for name, entry in step.entries.items() if entry <= cycle][-1]
        sums = answer = None
        if step.x is not None:
            sums = step.sums_at(cycle)
            answer = step.decision()[1] if cycle >= step.entries["decide"] else None
        return Moment(cycle, step.frame, stage, sums, answer, reason, step)

    @property
    def _last_cycle(self) -> int:
        ends_with_poke = self.history.blocks and not self.history.blocks[-1].frames
        return self.history.cycles - (not ends_with_poke)

    def _next_frame(self) -> int:
        return first_frame_unfinished_at(self.history, self.cycle)

    def _to_the_end(self, backward: bool) -> Moment:
        self.cycle = -1 if backward else self._last_cycle
        return self.now("the start of the run" if backward else "the end of the run")

    def _windows(self, backward: bool) -> Iterator[tuple[int, int]]:
        """Away from here, each twice as long as the last, so that what is near is found at once."""
        near, size = 1, 256
        farthest = self.cycle if backward else self._last_cycle - self.cycle
        while near <= farthest:
            far = min(farthest, near + size)
            yield (
                (self.cycle - far, self.cycle - near)
                if backward
                else (self.cycle + near, self.cycle + far)
            )
            near, size = far + 1, 2 * size

    def _search(self, find: Finder, *, backward: bool) -> Iterator[int]:
        for window in self._windows(backward):
            yield from _within(find, *window, backward)

    def _ends(self, by: str, start: int, end: int) -> Iterator[int]:
        found = [_LAST_CYCLES[by](table) for table in self.history.timetables(start, end)]
        cycles = np.concatenate([np.zeros(0, np.int64), *found])
        yield from np.unique(cycles[(cycles >= start) & (cycles <= end)]).tolist()

    def _writes(self, unit: int, address: int, start: int, end: int) -> Iterator[int]:
        for piece in self.history.iter_writes(start, end, unit, address):
            yield from piece["cycle"].tolist()

    def _weight_overflows(self, start: int, end: int) -> Iterator[int]:
        for piece in self.history.iter_overflows(start, end):
            yield from piece["cycle"].tolist()

    def _accumulator_overflows(self, start: int, end: int) -> Iterator[int]:
        programs = (block.episode.program for block in self.history.blocks)
        if any(program.layers or program.decision.accumulator_bits for program in programs):
            for step in self._steps(start, end, only_corrected=False):
                yield from step.overflow_cycles()

    def _wrong_answers(self, start: int, end: int) -> Iterator[int]:
        for step in self._steps(start, end, only_corrected=True):  # as every wrong one is
            if step.hardware.classes.are_taught and step.decision()[1] != step.label:
                yield step.entries["decide"]

    def _steps(self, start: int, end: int, *, only_corrected: bool) -> Iterator[Step]:
        first = first_frame_unfinished_at(self.history, start)
        found = steps(self.history, first, only_corrected=only_corrected)
        kept = (step for step in found if step.x is not None)
        return itertools.takewhile(lambda step: step.entered <= end, kept)


def _within(find: Finder, start: int, end: int, backward: bool) -> Iterator[int]:
    found = (cycle for cycle in find(start, end) if start <= cycle <= end)
    return reversed(list(found)) if backward else found
