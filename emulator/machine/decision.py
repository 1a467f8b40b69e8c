"""The decision layer: weight registers, adders, decision element and reinforcement."""

from typing import Any, Self

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.machine.core import Core, Region
from emulator.machine.devices import pulsing
from emulator.machine.schedule import Ports, Stage
from emulator.program.kinds import PERCEPTRON_RULES
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.adders import NarrowAdders, WideAdders, carrier_for, rows_at_once
from hardware_models.bank_adapters import Journal, JournalledBank, LateBank, Pending
from hardware_models.decision import DECIDE_CYCLES, Comparator
from hardware_models.input_bus import InputBus
from hardware_models.kernels import Part, step_parts
from hardware_models.reinforcement import Teaching
from hardware_models.signals import Signals
from hardware_models.sparse_adders import FEWEST_LINES, sparse_adders
from hardware_models.vectors import Array, aligned_copy, aligned_zeros, narrowest, padded
from hardware_models.weight_bank import Bank, DigitalBank, new_registers
from hardware_models.words import Word, cycles_for_row

_RANDOM_STEPS = 8
_NO_MEMORY = np.zeros((0, 0), np.int64)


def decision_stages(program: Program, inputs: int, level: int) -> tuple[Stage, Stage, Stage]:
    """A device's update is timed for a step on an input of that `level`."""
    keys, banks = program.decision, ("decision.registers",)
    k = cycles_for_row(inputs, keys.lanes)
    updating = k + pulsing(program, program.training.step * level)
    return (
        Stage("sum", "forward", k + keys.tree_registers, k, banks),
        Stage("decide", "forward", DECIDE_CYCLES, DECIDE_CYCLES),
        Stage("update", "update", updating, k, banks),
    )


class DecisionLayer(Core):
    name = "decision"
    units: int = 0
    inputs: int = 0

    def __init__(self, program: Program, lines: int, top_level: int, classes: int) -> None:
        keys = program.decision
        self.units = 1 if classes == 2 else classes
        self.results = self.class_units = self.units
        self.bias = top_level if keys.bias is True else int(keys.bias)
        self.inputs = lines + bool(self.bias)
        self.word = Word(keys.weight_bits)
        self._top_level = top_level
        self._peak = top_level  # of the inputs of any update that may be pending
        self.use(program)
        self.worst_sum(top_level)
        # A shadow bank, a copy for the user and a saved one may all exist at once.
        require_memory(24 * self.units * padded(self.inputs), "the weight registers")
        self.registers = new_registers(self.units, self.inputs, self.word)
        self.registers[:, : self.inputs] = self._initial(program.seed, top_level)

    def use(self, program: Program) -> None:
        self.keys, self.rule = program.decision, program.training
        self.kind = PERCEPTRON_RULES[self.rule.rule]
        self.word = self.word._replace(wraps=self.keys.overflow == "wrap")
        if self.rule.reserve and self.units == 1:
            raise InputError("training.reserve needs three or more classes: use training.margin")
        self.thresholds = self._thresholds()
        self.stages = decision_stages(program, self.inputs, max(self._top_level, abs(self.bias)))
        self.row_cycles = self.stages[-1].interval
        self.is_stale = bool(program.pipeline and program.pipeline.learning == "stale")
        self._pending: Pending | None = None  # updates that have not landed yet

    @property
    def work(self) -> int:
        return self.units * padded(self.inputs) * (1 if self.keys.accumulator_bits is None else 16)

    @property
    def regions(self) -> list[Region]:  # type: ignore[override]
        return [Region(self.name, 0, self.units, self.inputs, self.word, "bias" * bool(self.bias))]

    def copy(self) -> Self:
        twin = super().copy()
        twin._pending = self._pending and Pending(*map(aligned_copy, self._pending))
        return twin

    @property
    def most_requests(self) -> int:
        return self.units if self.rule.rivals == "all" else min(2, self.units)

    def require_room_for(self, inputs: Signals) -> None:
        self.worst_sum(inputs.peak)

    def journal_arrays(self, journal: Journal, first_cycle: int) -> dict[str, Array]:
        cycles, units, gains = (each[: journal.used[0]] for each in journal[:3])
        return {"gaps": np.diff(cycles, prepend=first_cycle), "units": units, "gains": gains}

    def settle(self, counters: Array) -> None:
        if self._pending:
            peak = max(int(self._pending.inputs.max()), -int(self._pending.inputs.min()))
            late = LateBank(self.bank(self.registers, peak, counters), self._pending, 0)
            step_parts((late,), 0, 2**63 - 1)

    def worst_sum(self, peak: int) -> int:
        """The largest magnitude of w·x, for inputs up to `peak`; refuses what int64 can't hold."""
        worst = ((self.inputs - bool(self.bias)) * peak + abs(self.bias)) * -self.word.lowest
        d = worst + max(map(abs, self.thresholds.tolist()))
        compared = d * (2 if self.rule.reserve else 1) + (
            self.rule.margin << self.word.fraction_bits
        )
        if max(compared, self._worst_write(peak)) >= 2**63:
            raise InputError(
                f"the worst sum of {self.inputs:,} inputs up to {max(peak, abs(self.bias)):,} on "
                f"{self.word.bits}-bit weights exceeds 64 bits: narrow the inputs or "
                "decision.weight_bits"
            )
        return worst

    def bus(self, inputs: Signals) -> InputBus:
        x = aligned_zeros((padded(self.inputs),), narrowest(max(inputs.peak, abs(self.bias))))
        x[self.inputs - 1] = self.bias
        return InputBus(inputs.rows, inputs.lines, self.bias, x)

    def bank(self, registers: Array, peak: int, counters: Array) -> DigitalBank:
        """For inputs up to `peak`."""
        worst = self._worst_write(peak)
        safe = max(-1, self.word.highest - (worst + self.word.lowest))
        return DigitalBank(
            registers,
            self.word,
            self.row_cycles,
            narrowest(worst, (np.int32,)).type(0),
            safe,
            counters,
        )

    def connect(
        self, inputs: Signals, ports: Ports, *, live: bool
    ) -> tuple[list[tuple[Part, ...]], Array]:
        bus, sums = self.bus(inputs), aligned_zeros((self.units,), np.int64)
        is_late = self.is_stale and ports.labels is not None
        self._peak = max(self._peak, inputs.peak) if is_late else self._peak
        digital = self.bank(
            self.registers if live else self.answering,
            self._peak if is_late else inputs.peak,
            ports.counters,
        )
        adders = self._adders(digital, bus.x, sums, inputs.peak, ports.counters)
        summing: tuple[Part, ...] = (bus, adders)
        if isinstance(adders, WideAdders) and inputs.is_on_off and inputs.lines >= FEWEST_LINES:
            summing = (sparse_adders(bus, adders, digital.registers),)
        deciding = (comparator := self._comparator(sums, ports),)
        if ports.labels is None:
            return [summing, deciding], sums
        bank: Bank = digital
        if is_late:
            bank = late = LateBank(digital, self._pending_for(bus.x), self.row_cycles)
            summing = (late, *summing)
        bank = JournalledBank(bank, ports.journal) if ports.journal else bank
        rule = self._rule(bank, bus.x, comparator, ports.labels, _NO_MEMORY)
        return [summing, deciding, (rule,)], sums

    def _comparator(self, sums: Array, ports: Ports) -> Comparator:
        runner_up = aligned_zeros((1,), np.int64)
        return Comparator(sums, self.thresholds, ports.answers, ports.counters, runner_up)

    def _rule(
        self, bank: Bank, x: Array, comparator: Comparator, labels: Array, memory: Array
    ) -> Part:
        options, point = {**self.kind.options, **self.rule.options}, self.word.fraction_bits
        rule: Part = self.kind.make(
            Teaching(
                self.rule,
                options,
                bank,
                x,
                comparator.sums,
                comparator.runner_up,
                labels,
                point,
                memory,
            )
        )
        return rule

    def _adders(self, bank: Bank, x: Array, sums: Array, peak: int, counters: Array) -> Part:
        bits, cycles = self.keys.accumulator_bits, self.stages[0].latency
        carrier = carrier_for(self.inputs, max(peak, abs(self.bias)) * -self.word.lowest)
        worst = self.worst_sum(peak)
        if bits is None or bits > worst.bit_length():
            whole = narrowest(worst, (carrier.dtype.type,)).type(0)
            return WideAdders(bank, x, sums, cycles, carrier, whole, rows_at_once(self.units))
        products = aligned_zeros(x.shape, carrier.dtype)
        return NarrowAdders(
            bank,
            x,
            sums,
            cycles,
            carrier,
            self.keys.lanes,
            Word(bits, self.word.wraps),
            products,
            counters,
        )

    def _pending_for(self, x: Array) -> Pending:
        if self._pending is None:
            frames = 2 + (self.keys.tree_registers + DECIDE_CYCLES) // self.row_cycles
            self._pending = Pending.with_room(frames * self.most_requests, len(x), x.dtype)
        elif x.itemsize > self._pending.inputs.itemsize:
            self._pending = self._pending._replace(inputs=self._pending.inputs.astype(x.dtype))
        return self._pending

    def _worst_write(self, peak: int) -> int:
        return self.rule.step * max(peak, abs(self.bias)) - self.word.lowest

    def _thresholds(self) -> Array:
        given = self.keys.threshold
        if isinstance(given, list) and len(given) != self.units:
            raise InputError(
                f"decision.threshold must be one number, or one for each of {self.units} R-units, "
                f"got {len(given)}"
            )
        if int(np.abs(given).max()) << self.word.fraction_bits >= 2**63:
            raise InputError("decision.threshold exceeds 64 bits on this device")
        return np.full(self.units, given, np.int64) << self.word.fraction_bits

    def _initial(self, seed: int, top_level: int) -> Array | int:
        given, word = self.keys.initial, self.word
        if given == "zeros":
            return 0
        if given == "random":
            reach = min(_RANDOM_STEPS * self.rule.step * top_level, word.highest)
            draws = noise.uniform(noise.stream_key(seed, "initial"), self.units, self.inputs)
            return (draws * (2 * reach + 1)).astype(np.int64) - reach
        rows: list[Any] = [row for row in given if isinstance(row, list)] or [given]
        if len(rows) not in (1, self.units) or {len(row) for row in rows} != {self.inputs}:
            raise InputError(
                f"decision.initial must have {self.inputs} "
                f"weights{' (the bias last)' * bool(self.bias)} "
                f"for each of {self.units} R-units, got rows of {[len(row) for row in rows][:12]}"
            )
        weights = np.array(rows, np.int64)
        outside = weights[(weights < word.lowest) | (weights > word.highest)]
        if len(outside):
            raise InputError(
                f"decision.initial must be from {word.lowest} to {word.highest} on {word.bits}-bit "
                f"weights, got {outside[0]}"
            )
        return weights
