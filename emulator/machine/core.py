"""The core: the layers that have weight registers, behind any that are worked out ahead."""

import copy
from abc import ABC, abstractmethod
from typing import Any, NamedTuple, Self

import numpy as np

from emulator.errors import InputError, listed, quoted
from emulator.machine.schedule import Parts, Ports, Stage
from emulator.program.schema import Program
from hardware_models.bank_adapters import Journal
from hardware_models.counters import new_counters
from hardware_models.kernels import Part
from hardware_models.linking import linked
from hardware_models.signals import Signals
from hardware_models.vectors import Array, aligned_copy
from hardware_models.wires import Timed
from hardware_models.words import Word
from hardware_models.write_log import WriteLog

_WORK_A_SEEK = 5 * 10**9


class Region(NamedTuple):
    """One layer's place in the register map."""

    name: str
    first_unit: int
    units: int
    inputs: int
    word: Word
    last_register: str  # what it is, if not a plain weight

    @property
    def rows(self) -> slice:
        return slice(self.first_unit, self.first_unit + self.units)


class Core(ABC):
    """Its registers are one map: a row for each unit, layer after layer, as wide as the widest."""

    name: str
    regions: list[Region]
    registers: Array  # rows are padded with zeros
    pocket: Array | None = None
    stages: tuple[Stage, ...]
    results: int  # how many numbers it leaves for each frame
    class_units: int  # the first so many of those
    is_stale = False
    replays_all = False  # else only the corrected frames change it
    repeats = True  # whether the same registers and frame always lead to the same registers
    checkpoint_frames = 2**16  # so many can be replayed at a seek

    @property
    def units(self) -> int:
        return len(self.registers)

    @property
    def inputs(self) -> int:
        return max(region.inputs for region in self.regions)

    @property
    def answering(self) -> Array:
        """The registers that answer when no lesson is on: the pocket, if it holds weights."""
        return self.registers if self.pocket is None else self.pocket

    @property
    @abstractmethod
    def work(self) -> int:
        """Roughly how many registers the host visits for a frame."""

    @property
    @abstractmethod
    def most_requests(self) -> int:
        """That one frame can add to a journal."""

    @abstractmethod
    def use(self, program: Program) -> None:
        """Take the keys that don't change what the registers mean."""

    @abstractmethod
    def require_room_for(self, inputs: Signals) -> None: ...

    @abstractmethod
    def connect(
        self, inputs: Signals, ports: Ports, *, live: bool
    ) -> tuple[list[tuple[Part, ...]], Array]:
        """The parts of each stage, and the results that they leave."""

    @abstractmethod
    def journal_arrays(self, journal: Journal, first_cycle: int) -> dict[str, Array]:
        """What a run keeps of it."""

    def settle(self, counters: Array) -> None:  # noqa: B027
        """Let every update land."""

    def is_in_last_phase(self, frame: int) -> bool:
        """Whether no layer has yet to start learning, so that a clean pass means something."""
        return True

    def arrays(self) -> dict[str, Array]:
        banks = {"registers": self.registers, "pocket": self.pocket}
        return {
            name: bank[: self.units, : self.inputs]
            for name, bank in banks.items()
            if bank is not None
        }

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.registers = aligned_copy(self.registers)
        twin.pocket = None if self.pocket is None else aligned_copy(self.pocket)
        return twin

    def settled_registers(self) -> Array:
        twin = self.copy()
        twin.settle(new_counters())
        return twin.arrays()["registers"]

    def weights_at(self, registers: Array, cycle: int) -> Array:
        """What they read as at a cycle, with no more writes."""
        return registers[: self.units, : self.inputs].astype(np.int64)

    def write(self, registers: Array, unit: int, address: int, value: int, cycle: int) -> int:
        """Poke one; give what it held."""
        old, registers[unit, address] = int(registers[unit, address]), value
        return old

    def fill_pocket(self) -> None:
        self.pocket = aligned_copy(self.registers)

    def region_of(self, unit: int) -> Region:
        return next(each for each in reversed(self.regions) if unit >= each.first_unit)

    def region_named(self, name: str) -> Region:
        names = [region.name for region in self.regions]
        if name not in names:
            raise InputError(f"the layer must be one of {listed(names)}, got {quoted(name)}")
        return self.regions[names.index(name)]

    @property
    def widest_bits(self) -> int:
        return max(region.word.bits for region in self.regions)

    def exists(self) -> Array:
        """For each place in the map, whether there is a register."""
        return np.broadcast_to(True, (self.units, self.inputs))

    def require_register(self, unit: int, address: int, value: int | None = None) -> None:
        def require(name: str, given: int, low: int, high: int) -> None:
            if not (isinstance(given, int | np.integer) and low <= given <= high):
                raise InputError(
                    f"the {name} must be a whole number from {low} to {high}, got {given}"
                )

        require("unit", unit, 0, self.units - 1)
        region = self.region_of(unit)
        require("address", address, 0, region.inputs - 1)
        require("value", value or 0, region.word.lowest, region.word.highest)
        if not self.exists()[unit, address]:
            raise InputError(f"unit {unit} has no connection at address {address}")


class Rerun(Core):
    """A core whose history is told by showing it frames again; its journal has their cycles."""

    repeats = False
    most_writes = 1  # to one register for one frame
    faults: Array = np.zeros((0, 1), np.int64)  # rows that start with the cycle of each, in order

    @property
    def most_requests(self) -> int:
        return len(self.stages)

    def journal_arrays(self, journal: Journal, first_cycle: int) -> dict[str, Array]:
        spent = journal.cycles[: journal.used[0]].reshape(-1, len(self.stages))
        varies = (spent != spent[0]).any(0)
        return {"usual": np.where(varies, -1, spent[0]), "spent": spent[:, varies]}

    def connect(self, inputs: Signals, ports: Ports, *, live: bool) -> tuple[list[Parts], Array]:
        assembly = self.assemble(inputs, ports, self.registers if live else self.answering)
        return assembly.stages, assembly.results

    @abstractmethod
    def assemble(
        self, inputs: Signals, ports: Ports, registers: Array, log: WriteLog | None = None
    ) -> Any:
        """Its `stages`, the `frame` count that they read, and the parts at work as time passes."""

    @abstractmethod
    def causes_in(self, region: Region) -> tuple[str, ...]:
        """By the numbers that its parts note."""

    def has_overflowed(self, region: Region, old: Array, asked: Array, new: Array) -> Array:
        over: Array = (old + asked < region.word.lowest) | (old + asked > region.word.highest)
        return over

    def _space_checkpoints(self) -> None:
        self.checkpoint_frames = min(2**16, max(16, _WORK_A_SEEK // self.work))

    @staticmethod
    def _timed(stages: list[Parts], ports: Ports) -> list[Parts]:
        """Each stage linked, with its cycles counted and journalled."""
        busy = np.zeros(len(stages), np.int64) if ports.busy is None else ports.busy
        cycles, *_, used = ports.journal or Journal.with_room(0)
        return [
            (Timed((linked(parts),), busy[n:], cycles, used),) for n, parts in enumerate(stages)
        ]
