"""A place in a run that is still growing, and quick replay near it."""

from collections import OrderedDict

from emulator.analyses.debugger import Debugger
from emulator.api import History, Machine
from emulator.history.steps import Step, block_of, steps
from emulator.machine.hardware import Hardware
from hardware_models.vectors import Array, aligned_copy

_KEPT_BYTES, _MOST_KEPT = 2**28, 512
_FRAMES_BEHIND = 4  # a view looks back this far, for its timing diagram


class NearHistory(History):
    """It replays from the registers of an earlier look, where they are nearer than a checkpoint.

    `looks` holds those by cycle, and stays true for as long as the run only grows.
    """

    def __init__(self, machine: Machine, looks: OrderedDict[int, Array]) -> None:
        super().__init__(machine.run.record, machine.hardware)
        self.looks = looks
        self._behind = _FRAMES_BEHIND * sum(stage.latency for stage in self.hardware.stages)
        if self.blocks and self.blocks[-1].frames:
            self._keep(self.cycles, self.hardware.core.registers)

    def before(self, cycle: int) -> Array:
        if not 0 < cycle <= self.cycles or not self.blocks:
            return super().before(cycle)
        start = max((each for each in self.looks if each <= cycle), default=0)
        if cycle - start > 2 * self._behind:
            self._replay(start, cycle - self._behind)
            start = cycle - self._behind
        return self._replay(start, cycle)

    def _replay(self, start: int, cycle: int) -> Array:
        between = self.blocks[self.block_at(start + 1) + 1 : self.block_at(cycle) + 1]
        if start not in self.looks or any("checkpoint" in block.arrays for block in between):
            registers = super().before(cycle)
        else:
            self.looks.move_to_end(start)
            registers = aligned_copy(self.looks[start])
            self.advance(registers, self.block_at(start), start, cycle)
        self._keep(cycle, registers)
        return registers

    def _keep(self, cycle: int, registers: Array) -> None:
        if cycle not in self.looks:
            self.looks[cycle] = aligned_copy(registers)
        while len(self.looks) > min(_MOST_KEPT, max(4, _KEPT_BYTES // registers.nbytes)):
            self.looks.popitem(last=False)

    def step(self, frame: int) -> Step:
        return next(steps(self, frame))

    def end_of(self, frames: int) -> int:
        """The cycle after the first so many frames."""
        if not frames:
            return 0
        table = self.timetable(block_of(self, frames - 1))
        return int(table.finished[frames - 1 - table.block.first_frame])

    def hardware_after(self, frames: int) -> Hardware:
        """A machine of its own, with the registers that the next frame would meet."""
        hardware, end = self.hardware.copy(), self.end_of(frames)
        hardware.core.registers, hardware.core.pocket = self.before(end + 1), None
        hardware.cycle, hardware.frame = end, frames
        return hardware


class Cursor(Debugger):
    """A debugger on the machine itself, which it neither copies nor trains."""

    def __init__(self, machine: Machine, history: NearHistory, cycle: int) -> None:
        self.machine, self.history, self.cycle, self.breakpoints = machine, history, cycle, {}

    @property
    def last_cycle(self) -> int:
        return self._last_cycle
