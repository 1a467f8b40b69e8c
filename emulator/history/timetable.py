"""A block's frames, with their stamps worked out again from its journal."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from emulator.errors import InputError
from emulator.history.record import Block, order_of
from emulator.machine.core import Rerun
from emulator.machine.hardware import Hardware
from hardware_models.kernels import kernel, step
from hardware_models.sequencers import Sequencer, admit_next
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@kernel
def _retime(
    sequencer: Sequencer,
    free: Array,
    deciding: int,
    updating: int,
    requests: Array,
    earliest: Array,
    drains: Array,
    stamps: Array,
    owners: Array,
) -> int:
    """Fill each frame's entry to each early stage, its sum's start and its end; count requests."""
    cycle = request = 0
    early = stamps.shape[1] - 2
    for frame in range(len(stamps)):
        stamps[frame, 0] = cycle = max(cycle, earliest[frame])
        summing = cycle + step(sequencer, frame, cycle)
        for stage in range(1, early):
            stamps[frame, stage] = free[stage - 1]
        answered = finished = summing + deciding
        while request < len(requests) and requests[request] == answered:
            owners[request], finished = frame, answered + updating
            request += 1
        stamps[frame, early], stamps[frame, early + 1] = summing, finished
        cycle = admit_next(sequencer, frame, finished)
        cycle = finished if drains[frame] else cycle
    return request


def incoherent() -> InputError:
    return InputError("the run's history does not hang together: the file has been altered")


class Timetable(ABC):
    """`hardware` is the machine under the block's own program; `lines` are all its frame set's.

    A request is a change to the registers that the replay makes whole, from the cycle in `cycles`.
    """

    cycles: Array
    owners: Array  # each request's frame, within the block
    entries: Array  # the cycle in which each frame enters each stage, or would
    summing: Array
    finished: Array
    corrected: Array

    def __init__(self, block: Block, hardware: Hardware, lines: Signals) -> None:
        assert block.frame_set
        self.block, self.hardware, self._lines = block, hardware, lines
        count, numbers = block.frame_set.count, block.shown + np.arange(block.frames)
        earliest = np.full(block.frames, block.first_cycle)
        self.is_lesson = block.episode.kind == "lesson"
        if self.is_lesson:
            order = order_of(hardware.program, count, block.episode.first_pass)
            first, skipped = divmod(block.shown, count)
            self.examples = order(first, -(-(skipped + block.frames) // count))[skipped:][
                : block.frames
            ]
        else:
            self.examples = numbers
            earliest += np.cumsum(block.arrays["starts"](), dtype=np.int64)
        self.passes = block.episode.first_pass + numbers // count + 1
        self.labels = block.frame_set.labels().astype(np.int32)[self.examples]
        self.ends_pass = self.is_lesson & ((numbers + 1) % count == 0)
        self._stamp(earliest)

    @abstractmethod
    def _stamp(self, earliest: Array) -> None: ...

    @cached_property
    def kept(self) -> Array:
        assert self.block.frame_set
        kept: Array = self.block.frame_set.kept()[self.examples]
        return kept

    def holds(self, frames: Array) -> Array:
        return (frames >= self.block.first_frame) & (
            frames < self.block.first_frame + self.block.frames
        )

    def lines(self, frames: Array) -> Signals:
        lines, numbers = self._lines[self.examples[frames]], self.block.first_frame + frames
        return self.hardware.intake.as_shown(lines, numbers) if self.is_lesson else lines


class PerceptronTimetable(Timetable):
    """Each request adds gain * x to one unit's row."""

    def _stamp(self, earliest: Array) -> None:
        hardware, block = self.hardware, self.block
        cycles = block.first_cycle + np.cumsum(block.arrays["gaps"](), dtype=np.int64)
        units, gains = (block.arrays[name]().astype(np.int64) for name in ("units", "gains"))
        if (
            not len(cycles) == len(units) == len(gains)
            or (abs(gains) > hardware.decision.rule.step).any()
        ):
            raise incoherent()
        in_order = np.lexsort((units, cycles))
        self.cycles, self.units, self.gains = cycles[in_order], units[in_order], gains[in_order]
        self.owners = np.empty(len(cycles), np.int64)
        early, (summing, deciding, updating) = hardware.passive_stages, hardware.decision.stages
        hardware.free[:] = block.free
        stamps = np.empty((block.frames, len(early) + 2), np.int64)
        sequencer, answering = hardware.sequencer(self.labels), summing.latency + deciding.latency
        owned = _retime(
            sequencer,
            hardware.free,
            answering,
            updating.latency,
            self.cycles,
            earliest,
            self.ends_pass,
            stamps,
            self.owners,
        )
        in_range = ((self.units >= 0) & (self.units < hardware.decision.units)).all()
        if owned < len(self.cycles) or stamps[-1, -1] != block.end_cycle or not in_range:
            raise incoherent()
        if not hardware.program.pipeline:
            stamps[:, 1 : len(early)] = stamps[:, :1] + np.cumsum(
                [stage.latency for stage in early[:-1]], dtype=np.int64
            )
        self.finished, self.summing = stamps[:, -1], stamps[:, -2]
        # The cycle in which each frame enters each stage; the update's, whether or not it has one.
        self.entries = np.column_stack(
            [stamps[:, :-1], self.summing + summing.latency, self.summing + answering]
        )
        self.corrected = self.finished > self.entries[:, -1]


class RerunTimetable(Timetable):
    """Each request is a frame that is shown again or, where `is_landing`, the faults before one."""

    def _stamp(self, earliest: Array) -> None:
        block, stages = self.block, self.hardware.stages
        early = [stage.latency for stage in self.hardware.passive_stages]
        usual = np.append(early, block.arrays["usual"]()).astype(np.int64)
        varied = block.arrays["spent"]()
        if len(usual) != len(stages) or varied.shape != (block.frames, (usual < 0).sum()):
            raise incoherent()
        self.spent = np.tile(usual, (block.frames, 1))
        self.spent[:, usual < 0] = varied
        ends = self.spent.cumsum(1)
        starts = earliest + self.is_lesson * (ends[:, -1].cumsum() - ends[:, -1])
        self.entries, self.finished = starts[:, None] + ends - self.spent, starts + ends[:, -1]
        self.summing = self.entries[:, len(early)]
        answered = starts + ends[:, sum(not stage.learns for stage in stages) - 1]
        self.corrected = self.finished > answered
        core = self.hardware.core
        assert isinstance(core, Rerun)
        due = core.faults[:, 0].searchsorted(self.summing)
        landings = np.flatnonzero(np.diff(due, prepend=0))
        shown = np.flatnonzero(self.corrected | core.replays_all)
        # Only `answered - 1` comes before a next frame's landing where no update follows.
        cycles = np.append(self.summing[landings] - 1, answered[shown] - ~self.corrected[shown])
        order = np.argsort(cycles, kind="stable")
        self.owners, self.cycles = np.append(landings, shown)[order], cycles[order]
        self.is_landing = order < len(landings)
        if self.finished[-1] != block.end_cycle or self.spent.min() < 0:
            raise incoherent()
