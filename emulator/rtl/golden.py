"""A stretch of a run, frame by frame, as any copy of the machine must repeat it."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from emulator.api import History, Machine
from emulator.costs.dimensions import Dimensions
from emulator.engines.burst import BurstEngine
from emulator.engines.queue import Queue, Stamps
from emulator.errors import InputError
from emulator.history.timetable import Timetable
from emulator.program.schema import Program
from hardware_models.vectors import Array

_CIRCUIT_KEYS = (
    *("decision.lanes", "decision.overflow", "decision.accumulator_bits", "decision.threshold"),
    *("decision.tree_registers", "pipeline.learning", "front_end.lanes"),
    *("training.step", "training.margin", "training.reserve", "training.rivals"),
)
_VALUES_AT_ONCE = 2**21


class Piece(NamedTuple):
    """Some frames. Cycles count from the stretch's first."""

    inputs: Array
    labels: Array  # class numbers, or -1
    offers: Array  # the cycle from which each is on offer; 0 for as soon as it can be taken
    starts: Array
    decides: Array
    ends: Array  # the cycle after its last
    sums: Array
    answers: Array
    write_counts: Array
    writes: Array


def _is_same_circuit(one: Program, other: Program) -> bool:
    return all(one.value_of(key) == other.value_of(key) for key in _CIRCUIT_KEYS)


def _latest_stretch(history: History) -> list[int]:
    """Blocks of frames, with no poke or change of circuit among them."""
    blocks, present = history.blocks, history.hardware.program
    last_first = itertools.dropwhile(lambda n: not blocks[n].frames, reversed(range(len(blocks))))
    stretch = itertools.takewhile(
        lambda n: blocks[n].frames and _is_same_circuit(blocks[n].episode.program, present),
        last_first,
    )
    return sorted(stretch)


class Golden:
    """The latest unbroken stretch or, where there is none, one new pass on a copy."""

    def __init__(self, machine: Machine) -> None:
        if machine.program.layers:
            raise InputError("[[layers]] cannot be exported: only the perceptron can")
        for key in machine.program.physical_keys:
            raise InputError(
                f"{key} cannot be exported: only reward-punishment on whole digital registers can"
            )
        self.history, self.notes = machine.history, list[str]()
        self._blocks = _latest_stretch(self.history)
        if not (self._blocks and self.history.timetable(self._blocks[0]).kept[0]):
            twin = machine.copy()
            twin.train(epochs=1)
            self.history = twin.history
            self._blocks = [
                number
                for number, block in enumerate(self.history.blocks)
                if block.frames and block.first_cycle >= machine.cycle
            ]
            self.notes.append("The run has no frames on this circuit: the vectors are a new pass")
        self.size, self.trained = Dimensions.of(*self.history.with_peak()), machine.weights
        first = self.history.timetable(self._blocks[0])
        self.first_frame, self.first_cycle = first.block.first_frame, int(first.entries[0, 0])

    def weights_before(self, cycle: int) -> Array:
        return self.history.at(self.first_cycle + max(0, cycle - 1))

    def pieces(self, most: int | None) -> Iterator[Piece]:
        """Up to `most` frames, or to the first that the run did not keep."""
        hardware = self.history.hardware.reprogrammed(self.history.hardware.program)
        hardware.decision.registers[:, : self.history.shape[1]] = self.weights_before(0)
        widest = max(hardware.intake.retina.lines, hardware.decision.inputs)
        size, left = max(1, _VALUES_AT_ONCE // widest), most or self.history.frames
        if left < 1:
            raise InputError(f"the count of frames must be 1 or more, got {left}")
        for table in map(self.history.timetable, self._blocks):
            kept = int(np.append(table.kept, False).argmin())
            for start in range(0, min(kept, left), size):
                frames = np.arange(start, min(start + size, kept, left))
                engine = BurstEngine(hardware, table.lines(frames))
                yield self._piece(table, frames, engine)
            left -= kept
            if kept < table.block.frames and left > 0:
                self.notes.append("The vectors end where frames did not fit in record.frames_mib")
            if kept < table.block.frames or left <= 0:
                return

    def _piece(self, table: Timetable, frames: Array, engine: BurstEngine) -> Piece:
        """The record has no sums or answers, so the frames go through the machine again."""
        starts, decides = table.entries[frames, 0], table.entries[frames, -2]
        labels, ends = table.labels[frames], table.finished[frames]
        queue, stamps = Queue.empty(0, "stall", int(starts[0])), Stamps.for_arrivals(starts)
        reply = engine.stream(queue, stamps, 0, labels, None, drain=True, sums=True)
        assert reply.sums is not None and np.array_equal(stamps.finished, ends)
        writes = self.history.writes(int(decides[0]) + 1, int(ends[-1]) - 1)
        follows_at_once = table.is_lesson & (frames > 0) & ~table.ends_pass[frames - 1]
        return Piece(
            engine.lines.levels(),
            labels,
            np.where(follows_at_once, 0, starts - self.first_cycle),
            starts - self.first_cycle,
            decides - self.first_cycle,
            ends - self.first_cycle,
            reply.sums + engine.hardware.decision.thresholds,
            reply.answers,
            np.bincount(writes["frame"] - table.block.first_frame - frames[0], None, len(frames)),
            writes,
        )
