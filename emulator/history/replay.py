"""Questions about any moment of a run, answered by replaying from the checkpoint before it."""

import bisect
import functools
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.lib import recfunctions

from emulator.errors import InputError
from emulator.history import reruns
from emulator.history import writes as journal
from emulator.history.record import Block, FrameSet, Record
from emulator.history.timetable import PerceptronTimetable, RerunTimetable, Timetable
from emulator.limits import require_memory
from emulator.machine.hardware import Hardware
from hardware_models.counters import WEIGHT_OVERFLOWS, new_counters
from hardware_models.signals import Signals
from hardware_models.vectors import Array, aligned_copy

Chosen = int | Sequence[int] | None
FOREVER = 2**63 - 1
CHANGE = np.dtype([(name, "i8") for name in ("unit", "address", "old", "new")])


class History:
    """The registers that learn, through all of a machine's lessons, streams and pokes.

    Cycles and frames count from 0. A window is from `start` to `end`, both included.
    """

    def __init__(self, record: Record, hardware: Hardware) -> None:
        self.blocks, self.hardware = list(record.blocks), hardware.copy()
        self.cycles, self.frames = hardware.cycle, hardware.frame
        self.shape = hardware.core.units, hardware.core.inputs
        self._replayer: Any = reruns if hardware.is_rerun else journal
        self.timetable = functools.lru_cache(4)(self._timetable)
        self._signals = functools.lru_cache(2)(self._signals_of)

    def at(self, cycle: int) -> Array:
        """The registers after the writes of `cycle`; at -1, as they began."""
        return next(self.at_each([cycle]))

    def at_each(self, cycles: Iterable[int]) -> Iterator[Array]:
        """`at` for each cycle; quickest when they rise."""
        registers, applied_to = None, 0
        for cycle in cycles:
            self.require_cycle(cycle)
            whole = self._first_unfinished(cycle)
            is_near = 0 <= self.block_at(whole) - self.block_at(applied_to) <= 1
            if registers is None or whole < applied_to or not is_near:
                registers = self.before(whole)
            else:
                self.advance(registers, self.block_at(applied_to), applied_to, whole)
            applied_to, weights = whole, self.hardware.core.weights_at(registers, cycle)
            for piece in self._writes_from(whole, cycle, registers.copy()):
                done = piece[piece["cycle"] <= cycle]
                weights[done["unit"], done["address"]] = done["new"]  # the last for each stays
            yield weights

    def _first_unfinished(self, cycle: int) -> int:
        """A cycle such that requests that start before it have ended by `cycle`."""
        if not self.hardware.is_rerun:
            return cycle - self.longest_update + 1
        # It is as late as can be, since only what is applied whole goes on to age.
        for table in self.timetables(cycle, cycle):
            if len(under_way := table.summing[table.finished > cycle + 1]):
                return min(cycle + 1, int(under_way[0]) - 1)
        return cycle + 1

    def require_cycle(self, cycle: int) -> None:
        if not -1 <= cycle <= self.cycles:
            raise InputError(f"the run has cycles 0 to {max(0, self.cycles - 1):,}, got {cycle:,}")

    def iter_writes(
        self, start: int = 0, end: int | None = None, unit: Chosen = None, address: Chosen = None
    ) -> Iterator[Array]:
        """`writes`, a piece at a time, in bounded memory and with text as bytes."""
        end = FOREVER if end is None else end
        units, addresses = self.chosen(unit, 0), self.chosen(address, 1)
        first = start - self.longest_update + 1
        for piece in self._writes_from(first, end, self.before(first), units, addresses):
            is_cut = len(piece) and (piece["cycle"][0] < start or piece["cycle"][-1] > end)
            piece = piece[(piece["cycle"] >= start) & (piece["cycle"] <= end)] if is_cut else piece
            if len(piece):
                yield piece

    def writes(
        self, start: int = 0, end: int | None = None, unit: Chosen = None, address: Chosen = None
    ) -> Array:
        """Records of cycle, frame, layer, unit, address, old, new, asked, cause and overflow."""
        pieces, size = [np.empty(0, journal.WRITE)], 0
        for piece in self.iter_writes(start, end, unit, address):
            require_memory(
                size := size + 4 * piece.nbytes, "the writes (`iter_writes` gives them in pieces)"
            )
            pieces.append(piece)
        return np.concatenate(pieces).astype(journal.with_text(journal.WRITE))

    def iter_overflows(self, start: int = 0, end: int = FOREVER) -> Iterator[Array]:
        """The writes that saturated or wrapped. Only blocks that have some are listed."""
        for table in self.timetables(start, end):
            first, last = max(start, table.block.first_cycle), min(end, table.block.end_cycle - 1)
            earliest = first - self.longest_update
            counters = self.advance(
                self.before(earliest), self.block_at(earliest), earliest, last + 1
            )
            for piece in self.iter_writes(first, last) if counters[WEIGHT_OVERFLOWS] else ():
                yield piece[(piece["overflow"] != b"") & table.holds(piece["frame"])]

    def register(self, unit: int, address: int) -> Array:
        """Every write to one register."""
        return self.writes(unit=unit, address=address)

    def write_counts(self, start: int = 0, end: int | None = None) -> Array:
        """How often each register was written."""
        counts, end = np.zeros(self.shape, np.int64), FOREVER if end is None else end
        whole = (
            start,
            max(start, end - self.longest_update + 1),
        )  # requests that start here lie inside
        registers = self.before(start)
        for block, table, chosen in self._requests(self.block_at(start), start, whole[1] - 1):
            if table:
                self._replayer.count_writes(table, chosen, registers, counts)
            else:
                write = self._poke(block, registers)
                counts[write["unit"], write["address"]] += 1
        first = start - self.longest_update + 1
        for begins, ends in ((first, start - 1), (whole[1], min(end, self.cycles))):
            for piece in (
                self._writes_from(begins, ends, self.before(begins)) if begins <= ends else ()
            ):
                inside = piece[(piece["cycle"] >= start) & (piece["cycle"] <= end)]
                np.add.at(counts, (inside["unit"], inside["address"]), 1)
        return counts

    def diff(self, earlier: int, later: int) -> Array:
        """The registers that differ between two cycles: unit, address, old, new."""
        return differences(self.at(earlier), self.at(later))

    def with_peak(self) -> tuple[Hardware, int]:
        """The machine, and the largest magnitude that a `direct` retina has passed on."""
        sets = {block.frame_set for block in self.blocks if block.frame_set}
        is_direct = self.hardware.intake.retina.code == "direct"
        peaks = (self._signals(each).peak for each in sets if is_direct)
        return self.hardware, max(peaks, default=0)

    @functools.cached_property
    def longest_update(self) -> int:
        if (
            self.hardware.is_rerun and not self.hardware.network
        ):  # a device takes as long as it needs
            spent = (
                block.arrays[key]()
                for block in self.blocks
                if block.frames
                for key in ("usual", "spent")
            )
            return max([1, *(int(each[..., -1:].max(initial=0)) for each in spent)])
        programs = {id(block.episode.program): block.episode.program for block in self.blocks}
        machines = map(self.hardware.reprogrammed, programs.values())
        cycles = (sum(stage.latency for stage in each.stages if stage.learns) for each in machines)
        return max([1, *cycles])

    def block_at(self, cycle: int) -> int:
        """The first block that has not ended before `cycle`."""
        return bisect.bisect_left(self.blocks, cycle, key=attrgetter("end_cycle"))

    def before(self, cycle: int) -> Array:
        """The padded registers after every request that starts before `cycle`."""
        number = self.block_at(cycle)
        if number == len(self.blocks):
            return aligned_copy(self.hardware.core.registers)
        first, registers = self.checkpoint_for(number)
        self.advance(registers, first, -FOREVER, cycle)
        return registers

    def checkpoint_for(self, number: int) -> tuple[int, Array]:
        """The latest block up to this one that has a checkpoint, and those padded registers."""
        first = next(n for n in range(number, -1, -1) if "checkpoint" in self.blocks[n].arrays)
        registers = aligned_copy(self.hardware.core.registers)
        kept = self.blocks[first].arrays["checkpoint"]()
        registers[: len(kept), : kept.shape[1]] = kept
        return first, registers

    def timetables(self, start: int = 0, end: int = FOREVER) -> Iterator[Timetable]:
        """Those of the blocks of frames that touch a window."""
        for number in range(self.block_at(start), len(self.blocks)):
            if self.blocks[number].first_cycle > end:
                return
            if self.blocks[number].frames:
                yield self.timetable(number)

    def advance(self, registers: Array, first_block: int, start: int, stop: int) -> Array:
        """Apply the requests that start from cycle `start` to before `stop`; give the counters."""
        counters = new_counters()
        for block, table, chosen in self._requests(first_block, start, stop - 1):
            if table:
                counters += self._replayer.apply_requests(table, chosen, registers)
            else:
                self._poke(block, registers)
        return counters

    def _requests(
        self, first_block: int, start: int, end: int
    ) -> Iterator[tuple[Block, Timetable | None, Array]]:
        for number in range(first_block, len(self.blocks)):
            block = self.blocks[number]
            if block.first_cycle > end:
                return
            if "poke" not in block.arrays:
                table = self.timetable(number)
                yield (
                    block,
                    table,
                    np.arange(
                        table.cycles.searchsorted(start), table.cycles.searchsorted(end, "right")
                    ),
                )
            elif block.first_cycle >= start:
                yield block, None, np.empty(0)

    def _writes_from(
        self,
        start: int,
        end: int,
        registers: Array,
        units: Array | None = None,
        addresses: Array | None = None,
    ) -> Iterator[Array]:
        addresses = self.chosen(None, 1) if addresses is None else addresses
        for block, table, chosen in self._requests(self.block_at(start), start, end):
            if table:
                yield from self._replayer.list_writes(table, chosen, registers, units, addresses)
            else:
                write = self._poke(block, registers)
                yield write[
                    np.isin(write["address"], addresses)
                    & (units is None or np.isin(write["unit"], units))
                ]

    def _poke(self, block: Block, registers: Array) -> Array:
        unit, address, value = block.arrays["poke"]().tolist()
        old = self.hardware.core.write(registers, unit, address, value, block.first_cycle)
        write = (
            block.first_cycle,
            block.first_frame,
            self.hardware.core.region_of(unit).name,
            unit,
            address,
            old,
            registers[unit, address],
            value - old,
            "poke",
            "",
        )
        return np.array([write], journal.WRITE)

    def chosen(self, given: Chosen, axis: int) -> Array:
        """Units (axis 0) or addresses (axis 1), checked and in order; None stands for all."""
        count = self.shape[axis]
        if given is None:
            return np.arange(count)
        numbers = [given] if isinstance(given, int | np.integer) else given
        for number in numbers:
            if not 0 <= number < count:
                raise InputError(
                    f"the {('unit', 'address')[axis]} must be from 0 to {count - 1}, got {number}"
                )
        return np.unique(np.array(numbers, np.int64))

    def _timetable(self, number: int) -> Timetable:
        block = self.blocks[number]
        assert block.frame_set
        return (RerunTimetable if self.hardware.is_rerun else PerceptronTimetable)(
            block, self.hardware.reprogrammed(block.episode.program), self._signals(block.frame_set)
        )

    def _signals_of(self, frame_set: FrameSet) -> Signals:
        return frame_set.signals(self.hardware.intake.width)


def differences(old: Array, new: Array) -> Array:
    """The registers that differ between two sets of weights: unit, address, old, new."""
    if old.shape != new.shape:
        raise InputError(
            f"cannot compare {old.shape[0]}×{old.shape[1]} registers with "
            f"{new.shape[0]}×{new.shape[1]}"
        )
    differs = old != new
    changes: Array = recfunctions.unstructured_to_structured(
        np.column_stack([np.argwhere(differs), old[differs], new[differs]]), CHANGE
    )
    return changes
