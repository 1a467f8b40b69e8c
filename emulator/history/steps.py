"""A run frame by frame: what each one met, summed and changed."""

import bisect
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Any

import numpy as np

from emulator.history.replay import History
from emulator.history.reruns import shown
from emulator.history.timetable import PerceptronTimetable, RerunTimetable, Timetable
from emulator.machine.classes import Label
from emulator.machine.hardware import Hardware
from emulator.machine.network import Assembly
from emulator.machine.schedule import Ports, Stage
from hardware_models.counters import ACCUMULATOR_OVERFLOWS, new_counters
from hardware_models.decision import Comparator
from hardware_models.kernels import kernel
from hardware_models.signals import Signals
from hardware_models.vectors import WIDTH, Array, aligned_copy, aligned_zeros, store
from hardware_models.weight_bank import Bank, read
from hardware_models.words import Word, fit
from hardware_models.write_log import WriteLog


@dataclass(frozen=True)
class Step:
    """One frame. If the run did not keep it, `retina` and `x` are None, and so are its results."""

    frame: int
    epoch: int | None  # the machine's pass, from 1; None in a stream
    example: int | None  # its place among the lesson's examples
    label: Label | None
    entries: dict[str, int]  # the cycle in which it entered each stage that it went through
    finished: int  # the cycle after its last
    corrected: bool
    gains: dict[int, int]  # a perceptron's w += gain * x, by unit
    retina: Signals | None = field(repr=False)
    x: Array | None = field(repr=False)
    weights: Array = field(repr=False)  # as its sum met them
    hardware: Hardware = field(repr=False)

    @cached_property
    def entered(self) -> int:
        return min(self.entries.values())

    def cycles_in(self, stage: Stage) -> int:
        if not self.hardware.is_rerun:
            return stage.latency
        start = self.entries[stage.name]
        return (
            min(cycle for cycle in (*self.entries.values(), self.finished) if cycle > start) - start
        )

    def sums_at(self, cycle: int) -> list[int] | None:
        """The accumulators after a cycle, from the sum's first result on."""
        added = cycle - self._first_addition
        return self.accumulators()[0][:, : added + 1][:, -1].tolist() if added >= 0 else None

    def overflow_cycles(self) -> list[int]:
        return [self._first_addition + cycle for cycle in self.accumulators()[1]]

    @property
    def _first_addition(self) -> int:
        return self.entries["sum"] + self.hardware.decision.keys.tree_registers

    def accumulators(self) -> tuple[Array, list[int]]:
        """Each unit's value after each cycle of the sum, and which of those cycles overflow."""
        assert self.x is not None
        keys = self.hardware.decision.keys
        parts = np.add.reduceat(
            self.weights * self.x, np.arange(0, len(self.x), keys.lanes), axis=1
        )
        if keys.accumulator_bits is None:
            return parts.cumsum(1), []
        word, overflows = Word(keys.accumulator_bits, keys.overflow == "wrap"), set()
        for row in parts:
            held = 0
            for cycle, part in enumerate(row.tolist()):
                asked = held + part
                row[cycle] = held = fit(asked, word)
                overflows |= {cycle} if held != asked else set()
        return parts, sorted(overflows)

    def decision(self) -> tuple[Array, Label]:
        """d for each unit, and the answer."""
        d, answer = self.accumulators()[0][:, -1].copy(), np.zeros(1, np.int32)
        Comparator(d, self.hardware.decision.thresholds, answer, new_counters()).step(0, 0)
        return d, self.hardware.classes.labels[answer[0]]


@dataclass(frozen=True)
class NetworkStep(Step):
    """`x` is the inputs as real values, and `weights` the padded registers."""

    table: RerunTimetable = field(repr=False)

    @cached_property
    def _shown(self) -> tuple[Assembly, Ports]:
        """With its forward stages alone."""
        frames = np.array([self.frame - self.table.block.first_frame])
        return shown(self.table, frames, self.weights, learning=False)

    @property
    def layers(self) -> dict[str, tuple[Array, Array]]:
        """Each one's raw sums and outputs."""
        return {each.plan.name: (each.sums, each.y[:-1]) for each in self._shown[0].layers}

    def ready_at(self, layer: str) -> tuple[int, int]:
        """The last cycles of a layer's first and last forward stages."""
        own = [
            each
            for each in self.hardware.stages
            if each.name.startswith(f"{layer} ") and not each.learns
        ]
        first, last = (
            self.entries[each.name] + self.cycles_in(each) - 1 for each in (own[0], own[-1])
        )
        return first, last

    def sums_at(self, cycle: int) -> list[int] | None:
        """Of the latest layer to have made its sums."""
        done = [sums for name, (sums, _) in self.layers.items() if self.ready_at(name)[0] <= cycle]
        return done[-1].tolist() if done else None

    def overflow_cycles(self) -> list[int]:
        """Any is put at the decision."""
        return [self.entries["decide"]] * bool(self._shown[1].counters[ACCUMULATOR_OVERFLOWS])

    def decision(self) -> tuple[Array, Label]:
        """Its results, and the answer."""
        assembly, ports = self._shown
        return assembly.results, self.hardware.classes.labels_of(ports.answers).tolist()[0]


def first_frame_unfinished_at(history: History, cycle: int) -> int:
    """The oldest frame not finished before `cycle` begins; past the end, the frame count."""
    for number in range(history.block_at(cycle + 1), len(history.blocks)):
        if history.blocks[number].frames:
            return history.blocks[number].first_frame + int(
                history.timetable(number).finished.searchsorted(cycle, "right")
            )
    return history.frames


def corrections_by_pass(history: History) -> Array:
    """For every pass of the machine's lessons."""
    counts = np.zeros(history.hardware.passes + 1, np.int64)
    for table in history.timetables():
        if table.is_lesson:
            np.add.at(counts, table.passes[table.corrected], 1)
    return counts[1:]


def block_of(history: History, frame: int) -> int:
    return bisect.bisect_right(history.blocks, frame, key=attrgetter("first_frame")) - 1


def steps(history: History, first: int = 0, *, only_corrected: bool = False) -> Iterator[Step]:
    """From frame `first` to the run's end."""
    registers, applied_to = None, 0
    for number in range(max(0, block_of(history, first)), len(history.blocks)):
        block = history.blocks[number]
        if not block.frames:
            continue
        table = history.timetable(number)
        frames = np.flatnonzero(
            (np.arange(block.frames) >= first - block.first_frame)
            & (table.corrected | (not only_corrected))
        )
        for start, stop in itertools.pairwise([0, *range(1, len(frames), 256), len(frames)]):
            lines = table.lines(frames[start:stop])
            inputs = table.hardware.ahead(lines).levels()
            for place, frame in enumerate(frames[start:stop].tolist()):
                summing = int(table.summing[frame])
                if registers is None:
                    registers = history.before(summing)
                else:
                    history.advance(registers, history.block_at(applied_to), applied_to, summing)
                applied_to = summing
                yield _step(table, frame, lines[place : place + 1], inputs[place], registers)


@kernel
def _read_all(bank: Bank, out: Array) -> None:
    for unit in range(len(out)):
        for start in range(0, out.shape[1], WIDTH):
            store(out, unit * out.shape[1] + start, read(bank, unit, start, 0))


def _as_met(table: RerunTimetable, frame: int, registers: Array) -> dict[str, Any]:
    """A physical layer's inputs and weights, with faults and noise, and what its rule asked."""
    layer, frames = table.hardware.decision, np.array([frame])
    weights = aligned_zeros((layer.units, registers.shape[1]), np.int64)
    assembly, _ = shown(table, frames, registers, learning=False)
    _read_all(assembly.bank, weights)
    gains = {}
    if table.corrected[frame]:
        _, units, asked, used = shown(table, frames, registers, WriteLog.of())[0].requests
        gains = dict(sorted(zip(units[: used[0]].tolist(), asked[: used[0]].tolist(), strict=True)))
    x = assembly.x[: layer.inputs].astype(np.int64) if table.kept[frame] else None
    return {"gains": gains, "x": x, "weights": weights[:, : layer.inputs]}


def _step(table: Timetable, frame: int, lines: Signals, inputs: Array, registers: Array) -> Step:
    hardware, is_kept, label = table.hardware, table.kept[frame], table.labels[frame]
    names = (stage.name for stage in hardware.stages)
    entries = dict(zip(names, table.entries[frame].tolist(), strict=True))
    ends = [*entries.values(), int(table.finished[frame])][1:]
    shared: dict[str, Any] = {
        "frame": table.block.first_frame + frame,
        "epoch": int(table.passes[frame]) if table.is_lesson else None,
        "example": int(table.examples[frame]) if table.is_lesson else None,
        "label": hardware.classes.labels[label] if label >= 0 else None,
        "entries": {
            name: at for (name, at), end in zip(entries.items(), ends, strict=True) if end > at
        },
        "finished": ends[-1],
        "corrected": bool(table.corrected[frame]),
        "retina": lines if is_kept else None,
        "hardware": hardware,
    }
    if isinstance(table, RerunTimetable) and not hardware.network:
        return Step(**shared, **_as_met(table, frame, aligned_copy(registers)))
    if isinstance(table, RerunTimetable):
        assert hardware.intake.scales
        x = hardware.intake.scales.inputs_of(lines)[0] if is_kept else None
        return NetworkStep(**shared, gains={}, x=x, weights=aligned_copy(registers), table=table)
    assert isinstance(table, PerceptronTimetable)
    layer, requests = hardware.decision, slice(*table.owners.searchsorted([frame, frame + 1]))
    return Step(
        **shared,
        gains=dict(
            zip(table.units[requests].tolist(), table.gains[requests].tolist(), strict=True)
        ),
        x=np.append(inputs.astype(np.int64), layer.bias)[: layer.inputs] if is_kept else None,
        weights=registers[:, : layer.inputs].astype(np.int64),
    )
