"""The decision layer: weight registers, adders, decision element and reinforcement."""

import copy
from typing import Any, Self

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.machine.schedule import Circuit, Ports, Stage
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.adders import NarrowAdders, WideAdders, carrier_for, rows_at_once
from hardware_models.decision import DECIDE_CYCLES, Comparator
from hardware_models.input_bus import InputBus
from hardware_models.kernels import Part
from hardware_models.reinforcement import RewardPunishment
from hardware_models.signals import Signals
from hardware_models.vectors import Array, aligned_copy, aligned_zeros, narrowest, padded
from hardware_models.weight_bank import DigitalBank, new_registers
from hardware_models.words import Word, cycles_for_row

_RANDOM_STEPS = 8


class DecisionLayer:
    name = "decision"

    def __init__(self, program: Program, lines: int, top_level: int, classes: int) -> None:
        keys = program.decision
        self.units = 1 if classes == 2 else classes
        self.in_use = self.units
        self.bias = top_level if keys.bias is True else int(keys.bias)
        self.inputs = lines + bool(self.bias)
        self.word = Word(keys.weight_bits)
        self.use(program)
        self.worst_sum(top_level)
        # A shadow bank, a copy for the user and a saved one may all exist at once.
        require_memory(24 * self.units * padded(self.inputs), "the weight registers")
        self.registers = new_registers(self.units, self.inputs, self.word)
        self.registers[:, : self.inputs] = self._initial(program.seed, top_level)
        self.pocket: Array | None = None

    def use(self, program: Program) -> None:
        """Take the keys that don't change what the registers mean."""
        self.keys, self.rule = program.decision, program.training
        self.word = self.word._replace(wraps=self.keys.overflow == "wrap")
        self.thresholds = self._thresholds()
        self.row_cycles = k = cycles_for_row(self.inputs, self.keys.lanes)
        banks = (f"{self.name}.registers",)
        self.stages = (
            Stage("sum", "forward", k, k, banks),
            Stage("decide", "forward", DECIDE_CYCLES, DECIDE_CYCLES),
            Stage("update", "update", k, k, banks),
        )

    @property
    def work(self) -> int:
        return self.registers.size * (1 if self.keys.accumulator_bits is None else 16)

    @property
    def answering(self) -> Array:
        """The bank that answers when no lesson is on: the pocket, if it holds weights."""
        return self.registers if self.pocket is None else self.pocket

    def arrays(self) -> dict[str, Array]:
        banks = {"registers": self.registers, "pocket": self.pocket}
        return {name: bank[:, : self.inputs] for name, bank in banks.items() if bank is not None}

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.registers = aligned_copy(self.registers)
        twin.pocket = None if self.pocket is None else aligned_copy(self.pocket)
        return twin

    def fill_pocket(self) -> None:
        self.pocket = aligned_copy(self.registers)

    def worst_sum(self, peak: int) -> int:
        """The largest magnitude of w·x, for inputs up to `peak`; refuses what int64 can't hold."""
        worst = ((self.inputs - bool(self.bias)) * peak + abs(self.bias)) * -self.word.lowest
        compared = worst + max(map(abs, self.thresholds.tolist())) + self.rule.margin
        if max(compared, self._worst_write(peak)) >= 2**63:
            raise InputError(
                f"the worst sum of {self.inputs:,} inputs up to {max(peak, abs(self.bias)):,} on "
                f"{self.word.bits}-bit weights exceeds 64 bits: narrow the inputs or "
                "decision.weight_bits"
            )
        return worst

    def connect(self, inputs: Signals, ports: Ports, *, live: bool) -> Circuit:
        keys, peak = self.keys, max(inputs.peak, abs(self.bias))
        worst, cycles = self.worst_sum(inputs.peak), self.row_cycles
        x = aligned_zeros((padded(self.inputs),), narrowest(peak))
        sums = aligned_zeros((self.units,), np.int64)
        carrier = narrowest(self._worst_write(peak), (np.int32,)).type(0)
        registers = self.registers if live else self.answering
        safe = max(-1, self.word.highest - self.rule.step * peak)
        bank = DigitalBank(registers, self.word, cycles, carrier, safe, ports.counters)
        carrier = carrier_for(self.inputs, peak * -self.word.lowest)
        adders: Part = WideAdders(bank, x, sums, cycles, carrier, rows_at_once(self.units))
        if keys.accumulator_bits is not None and keys.accumulator_bits <= worst.bit_length():
            word = Word(keys.accumulator_bits, self.word.wraps)
            products = aligned_zeros(x.shape, carrier.dtype)
            adders = NarrowAdders(
                bank, x, sums, cycles, carrier, keys.lanes, word, products, ports.counters
            )
        parts: list[tuple[Part, ...]] = [
            (InputBus(inputs.rows, inputs.lines, self.bias, x), adders),
            (Comparator(sums, self.thresholds, ports.answers, ports.counters),),
        ]
        if ports.labels is not None:
            rule = self.rule
            all_rivals = rule.rivals == "all"
            parts.append(
                (RewardPunishment(bank, x, sums, ports.labels, rule.step, rule.margin, all_rivals),)
            )
        return Circuit(list(zip(self.stages, parts, strict=False)), sums)

    def _worst_write(self, peak: int) -> int:
        return self.rule.step * max(peak, abs(self.bias)) - self.word.lowest

    def _thresholds(self) -> Array:
        given = self.keys.threshold
        if isinstance(given, list) and len(given) != self.units:
            raise InputError(
                f"decision.threshold must be one number, or one for each of {self.units} R-units, "
                f"got {len(given)}"
            )
        return np.full(self.units, given, np.int64)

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
