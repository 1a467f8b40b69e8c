"""A decision layer whose weights are devices, or have faults, source sets or another rule."""

from typing import Any, NamedTuple

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.machine.core import Region, Rerun
from emulator.machine.decision import DecisionLayer
from emulator.machine.devices import Devices
from emulator.machine.faults import NEVER, Strikes, cycle_of, first_writes_left
from emulator.machine.schedule import Parts, Ports
from emulator.program.kinds import DEVICES
from emulator.program.schema import Program
from hardware_models.bank_adapters import Journal, JournalledBank, LoggedBank
from hardware_models.counters import new_counters
from hardware_models.device_bank import Cells, DeviceBank
from hardware_models.faults import Damage, DamagedBank, Landing, Rerouting, WrongTeacher
from hardware_models.input_bus import InputBus
from hardware_models.kernels import step_parts
from hardware_models.linking import linked
from hardware_models.moments import OffTheClock, OnTheClock
from hardware_models.noise import stream_key
from hardware_models.signals import Signals
from hardware_models.source_sets import SourceSets
from hardware_models.vectors import Array, aligned_copy, aligned_zeros, padded
from hardware_models.weight_bank import Bank
from hardware_models.write_log import WriteLog

_REGISTER_FAULTS = {"stuck_bits", "bit_flips", "worn_cells"}
_MOST_NOTED = 2**15  # requests of a frame that a step tells of
_WORK_A_DEVICE = 8


class Assembly(NamedTuple):
    stages: list[Parts]
    results: Array
    frame: Array  # the count of frames before the one in hand
    passing: Parts  # all that time alone does
    x: Array
    bank: Bank
    requests: Journal  # of the frame in hand, where writes are logged


class PhysicalLayer(Rerun, DecisionLayer):
    """The rows of `registers` past the R-units' hold its inner state, which `_state` names."""

    most_writes = 3  # a flip, a stuck bit and an update

    def __init__(
        self,
        program: Program,
        lines: int,
        top_level: int,
        classes: int,
        routes: Array,
        *,
        answering: bool,
    ) -> None:
        self.program, self._classes, self._routes = program, classes, routes
        super().__init__(program, lines, top_level, classes)
        self._lines, shape, first = lines, self.registers.shape, self.registers * self._connected
        self.faults = Strikes(program, False).in_registers(self.exists(), self.word.bits)
        faults = program.faults.given if answering else program.faults.in_learning
        self._is_damaged = bool(faults.keys() & _REGISTER_FAULTS)
        self._kinds = (self.devices.state if self.devices else {}) | {
            "memory": (np.int64, (first.size + shape[1]) * self.kind.remembers),
            # Last, so that a machine that has them only for its answers can take the rest over.
            "landed": (np.int64, 1),
            "stuck": (np.int32, first.size * self._is_damaged),
            "writes_left": (np.int32, first.size * self._is_damaged),
        }
        size = sum(padded(np.dtype(kind).itemsize * count) for kind, count in self._kinds.values())
        require_memory(6 * size, "the weight devices")
        kind = first.dtype
        self.registers = aligned_zeros(
            (shape[0] - (-size // (kind.itemsize * shape[1])), shape[1]), kind
        )
        if self._is_damaged:
            self._damage(self.registers).writes_left[:] = first_writes_left(program, shape)
        self._set(
            self.registers,
            np.arange(first.size),
            -first.ravel().astype(np.int64) << self.word.fraction_bits,
        )
        if self.devices and self.devices.keys.start_spread:
            self.devices.scatter(
                self._cells(self.registers), self.registers[: self.units], self._connected
            )

    def use(self, program: Program) -> None:
        self.program, device = program, program.device
        self.word = self.word._replace(
            fraction_bits=device.fraction_bits_on(self.word.bits) if device else 0
        )
        super().use(program)
        self.devices = (
            Devices(program, self.word, (self.units, padded(self.inputs))) if device else None
        )
        self._connected = aligned_zeros((self.units, padded(self.inputs)), np.int8)
        self._connected[:, : self.inputs][self.exists()] = -1
        self._space_checkpoints()
        self.replays_all = self.kind.remembers

    @property
    def work(self) -> int:
        return super().work * _WORK_A_DEVICE

    @property
    def repeats(self) -> bool:  # type: ignore[override]
        keys = self.program.device
        is_known = self.kind.is_bundled and (not keys or DEVICES[keys.kind].is_bundled)
        is_noisy = keys and (keys.read_noise or keys.pulse_noise)
        is_timed = self.program.faults.in_learning or (self.devices and self.devices.travel.tick)
        return is_known and not (is_noisy or is_timed or self.rule.system == "gamma")

    def exists(self) -> Array:
        exists, lines = super().exists().copy(), self.inputs - bool(self.bias)
        if self.keys.sources == "disjoint":
            exists[:, :lines] = np.arange(lines) % self.units == np.arange(self.units)[:, None]
        return exists

    def arrays(self) -> dict[str, Array]:
        banks = {"state": self.registers, "pocket_state": self.pocket}
        inner = {name: bank[self.units :] for name, bank in banks.items() if bank is not None}
        return super().arrays() | inner

    def is_sound(self, registers: Array) -> bool:
        """Whether an inner state that was read from a file is one that the machine can be in."""
        state = self._state(registers)
        if not 0 <= state["landed"][0] <= len(self.faults):
            return False
        if not self.devices:
            return True
        cells, travel = self._cells(registers), self.devices.travel
        reach = 2 * max(-travel.low, travel.high)
        return bool((np.abs(cells.positions) <= reach).all() and cells.read_at[0] >= 0)

    def settled_registers(self) -> Array:
        return self.registers.copy()

    def causes_in(self, region: Region) -> tuple[str, ...]:
        is_signed = self.rule.rule in ("reward-punishment", "forced")
        return (
            *(("reward", "punish") if is_signed else [self.rule.rule] * 2),
            "",
            "bit-flip",
            "stuck-bit",
        )

    def has_overflowed(self, region: Region, old: Array, asked: Array, new: Array) -> Array:
        if not self.devices:
            return super().has_overflowed(region, old, asked, new)
        over: Array = (new == np.where(asked > 0, self.devices.highest, self.devices.lowest)) & (
            (old + asked - new) * asked > 0
        )
        return over

    def require_register(self, unit: int, address: int, value: int | None = None) -> None:
        super().require_register(unit, address, value)
        if self.devices and not self.devices.lowest <= (value or 0) <= self.devices.highest:
            raise InputError(
                f"the value must be within the end stops, {self.devices.lowest} to "
                f"{self.devices.highest}, got {value}"
            )

    def write(self, registers: Array, unit: int, address: int, value: int, cycle: int) -> int:
        self._pass_time(registers, cycle, lands=False)
        old = int(registers[unit, address])
        stuck = int(self._damage(registers).stuck[unit, address]) if self._is_damaged else 0
        self._set(
            registers,
            np.array([unit * registers.shape[1] + address]),
            np.array([value & ~stuck | old & stuck]),
        )
        return old

    def weights_at(self, registers: Array, cycle: int) -> Array:
        if self.devices and self.devices.travel.tick:
            self._pass_time(registers := aligned_copy(registers), max(0, cycle), lands=False)
        return super().weights_at(registers, cycle)

    def take_over(self, core: DecisionLayer, cycle: int) -> None:
        """Become what answers for `core` at that cycle."""
        given = core.answering
        self.registers[: self.units] = given[: self.units]
        for name, array in core._state(given).items() if isinstance(core, PhysicalLayer) else ():
            self._state(self.registers)[name][: len(array)] = array
        self._pass_time(self.registers, cycle, lands=True)
        damage = self._damage(self.registers)._replace(landed=np.zeros(1, np.int64))
        late = Strikes(self.program, True).in_registers(self.exists(), self.word.bits)
        if len(late):
            step_parts(
                (
                    self._landing(self.registers, np.zeros(2, np.int64))._replace(
                        faults=late, damage=damage
                    ),
                ),
                0,
                0,
            )

    def assemble(
        self, inputs: Signals, ports: Ports, registers: Array, log: WriteLog | None = None
    ) -> Assembly:
        now, frame = np.array([ports.standing_at or 0, 0]), np.array([ports.first_frame])
        bus, sums = self._bus(inputs, now), aligned_zeros((self.units,), np.int64)
        bank = self._bank(registers, now, ports.counters)
        passing = self._passing(registers, bank, now, frame, log)
        moment = (
            passing
            if ports.standing_at is None
            else (OffTheClock(now, self._luck, ports.first_frame),)
        )
        as_read = (
            self.devices.as_read(bank) if self.devices and isinstance(bank, DeviceBank) else bank
        )
        adders = self._adders(as_read, bus.x, sums, inputs.peak, ports.counters)
        stages: list[Parts] = [
            (*moment, bus, adders),
            (comparator := self._comparator(sums, ports),),
        ]
        requests = Journal.with_room(0)
        if ports.labels is not None:
            written = self._guarded(bank, registers, ports.counters, frame, log)
            teacher, labels = self._teacher(ports.labels, now)
            memory = self._state(registers)["memory"].reshape(-1, len(bus.x))
            if log:
                written = JournalledBank(written, requests := Journal.with_room(_MOST_NOTED))
            stages.append((*teacher, self._rule(written, bus.x, comparator, labels, memory)))
        return Assembly(self._timed(stages, ports), sums, frame, passing, bus.x, as_read, requests)

    @property
    def _luck(self) -> Any:
        return stream_key(self.program.seed, "moments")

    def _state(self, registers: Array) -> dict[str, Array]:
        room, state = registers[self.units :].reshape(-1).view(np.uint8), {}
        for name, (kind, count) in self._kinds.items():
            size = np.dtype(kind).itemsize * count
            state[name], room = room[:size].view(kind), room[padded(size) :]
        return state

    def _cells(self, registers: Array) -> Cells:
        return Cells(*map(self._state(registers).__getitem__, Cells._fields))

    def _damage(self, registers: Array) -> Damage:
        state = self._state(registers)
        stuck, left = (
            state[name].reshape(-1, registers.shape[1]) for name in ("stuck", "writes_left")
        )
        return Damage(stuck, left, state["landed"])

    def _set(self, registers: Array, where: Array, raw: Array) -> None:
        if self.devices:
            raw = raw.clip(self.devices.lowest, self.devices.highest)
            self.devices.place(self._cells(registers), where, raw)
        registers.reshape(-1)[where] = raw

    def _bus(self, inputs: Signals, now: Array) -> InputBus | Rerouting:
        bus = self.bus(inputs)
        if not len(self._routes):
            return bus
        wide = InputBus(
            inputs.rows, inputs.lines, 0, aligned_zeros((padded(inputs.lines + 1),), bus.x.dtype)
        )
        return Rerouting(wide, self._routes, self._lines, self.bias, bus.x, now)

    def _bank(self, registers: Array, now: Array, counters: Array) -> Bank:
        rows = registers[: self.units]
        if not self.devices:  # a rule may ask for any change, so it is carried in 64 bits
            return self.bank(rows, 2**40, counters)
        return self.devices.bank(
            rows, self._connected, self._cells(registers), self.row_cycles, now, counters
        )

    def _landing(
        self, registers: Array, now: Array, frame: Array | None = None, log: WriteLog | None = None
    ) -> Landing:
        frame = np.zeros(1, np.int64) if frame is None else frame
        return Landing(
            self.faults,
            registers,
            self.word.bits,
            self._damage(registers),
            now,
            frame,
            log or WriteLog.of(),
        )

    def _passing(
        self, registers: Array, bank: Bank, now: Array, frame: Array, log: WriteLog | None
    ) -> Parts:
        ageing = [bank] if isinstance(bank, DeviceBank) and bank.travel.tick else []
        landing = [self._landing(registers, now, frame, log)] * bool(len(self.faults))
        return OnTheClock(now, self._luck), *ageing, *landing

    def _pass_time(self, registers: Array, cycle: int, *, lands: bool) -> None:
        now = np.zeros(2, np.int64)
        parts = self._passing(
            registers, self._bank(registers, now, new_counters()), now, now[:1], None
        )
        if (
            len(parts := tuple(each for each in parts if lands or not isinstance(each, Landing)))
            > 1
        ):
            step_parts((linked(parts),), 0, cycle + 1)

    def _guarded(
        self, bank: Bank, registers: Array, counters: Array, frame: Array, log: WriteLog | None
    ) -> Bank:
        """The bank as the rule meets it."""

        def scratch() -> Array:
            return aligned_zeros(registers.shape[1:], np.int64)

        if self._is_damaged:
            worn = self.program.faults.worn_cells
            wears = bool(worn and worn.endurance is not None)
            bank = DamagedBank(
                bank, registers, self._damage(registers), wears, scratch(), scratch(), counters
            )
        if log:
            point, lanes = self.word.fraction_bits, self.keys.lanes
            bank = LoggedBank(bank, registers, point, lanes, self.row_cycles, scratch(), frame, log)
        is_gamma = self.rule.system == "gamma"
        if is_gamma or self.keys.sources != "all" or self.rule.rule != "reward-punishment":
            bank = SourceSets(bank, self._connected, self._lines, is_gamma, self._luck, scratch())
        return bank

    def _teacher(self, labels: Array, now: Array) -> tuple[Parts, Array]:
        if not (keys := self.program.faults.teacher):
            return (), labels
        first, last = (
            cycle_of(keys.at, self.program),
            cycle_of(NEVER if keys.until is None else keys.until, self.program),
        )
        taught = np.empty_like(labels)
        return (
            WrongTeacher(labels, taught, self._classes, float(keys.share), (first, last), now),
        ), taught
