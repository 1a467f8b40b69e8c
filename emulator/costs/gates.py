"""Delay and area of the pieces that machines are made of, as counts of gates."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from emulator.costs.dimensions import levels_for
from emulator.costs.technology import Adders, Technology


class Levels(NamedTuple):
    """A run of like gates, one after another."""

    part: str
    gate: str
    depth: float


class Bank(NamedTuple):
    words: int
    word_bits: int
    ports: int = 1  # for reading

    @property
    def bits(self) -> int:
        return self.words * self.word_bits


Chain = list[Levels]
Counts = Counter[str]  # bits of each kind of cell, or of operation


def counts(**bits: float) -> Counts:
    return Counter(bits)


def times(factor: float, bits: Counts) -> Counts:
    return counts(**{kind: factor * count for kind, count in bits.items()})


def fan_out(part: str, loads: float) -> Chain:
    """Each gate drives four."""
    return [Levels(part, "buffer", max(0, (levels_for(math.ceil(loads)) - 1) // 2))]


def compressor(part: str, operands: int) -> Chain:
    """3:2 counters, until two operands are left."""
    depth = 0
    while operands > 2:
        operands, depth = operands - operands // 3, depth + 1
    return [Levels(part, "counter", depth)]


def selector(part: str, ways: int, bits: int) -> Chain:
    return [
        *fan_out(f"{part}: select line", bits * ways / 2),
        Levels(part, "mux", levels_for(ways)),
    ]


def saturator(part: str, spare_bits: int, bits: int) -> Chain:
    return [Levels(part, "gate", levels_for(spare_bits + 1)), *selector(part, 2, bits)]


@dataclass(frozen=True)
class Kit:
    """The pieces that depend on the technology or the adders (prefix ones are Sklansky's)."""

    technology: Technology
    adders: Adders

    def comparator(self, part: str, bits: int) -> Chain:
        is_ripple = self.adders == "ripple"
        carries = ("carry", bits - 1) if is_ripple else ("and_or", levels_for(bits))
        return [Levels(part, "xor", 1), Levels(part, *carries)]

    def adder(self, part: str, bits: int, *, feeds_adder: bool = False) -> Chain:
        """Carries ripple through a run of adders side by side, so only the last one's add up."""
        overlaps = feeds_adder and self.adders == "ripple"
        return [*self.comparator(part, 2 if overlaps else bits), Levels(part, "xor", 1)]

    def adder_cells(self, bits: int, *, feeds_adder: bool = False) -> Counts:
        if feeds_adder and self.adders == "ripple":
            return counts(counter=bits)
        return counts(adder=bits, and_or=bits * levels_for(bits) / 2 * (self.adders == "prefix"))

    def comparator_cells(self, bits: int) -> Counts:
        return counts(comparator=bits, and_or=bits * (self.adders == "prefix"))

    def multiplier(self, part: str, bits: int, by_bits: int, *, feeds_adder: bool) -> Chain:
        last = self.adder(part, bits + by_bits, feeds_adder=feeds_adder)
        return [Levels(part, "gate", 1), *compressor(part, min(bits, by_bits)), *last]

    def multiplier_cells(self, bits: int, by_bits: int, *, feeds_adder: bool) -> Counts:
        counters = max(bits, by_bits) * max(0, min(bits, by_bits) - 2)
        last = self.adder_cells(max(bits, by_bits), feeds_adder=feeds_adder)
        return counts(gate=bits * by_bits, counter=counters) + last

    def is_memory(self, bank: Bank) -> bool:
        least = self.technology.memory.least_bits.value
        return bank.bits > least * max(1, self._blocks_for(bank))

    def memory_growth(self, bits: int) -> float:
        reference = self.technology.memory.reference_bits.value
        return math.sqrt(max(1, bits / reference)) if reference else 1

    def bank_read(self, bank: Bank) -> Chain:
        """From the clock edge."""
        if not self.is_memory(bank):
            return [Levels("bank's output register", "register", 1)]
        read = Levels("bank read", "memory", self.memory_growth(bank.bits))
        return [read, Levels("bank's bypass", "mux", bank.ports > 1)]

    def bank_cells(self, bank: Bank) -> Counts:
        read_bits = bank.word_bits * bank.ports
        if not self.is_memory(bank):
            return counts(register=bank.bits, fed_register=read_bits, mux=bank.bits * bank.ports)
        bypass = counts(register=read_bits, mux=read_bits)
        return counts(memory=bank.bits * bank.ports) + times(bank.ports > 1, bypass)

    def bank_access(self, bank: Bank) -> Counts:
        """One word's."""
        if self.is_memory(bank):
            return counts(memory=bank.word_bits * self.memory_growth(bank.bits))
        return counts(register=bank.word_bits)

    def blocks(self, bank: Bank) -> int:
        return self._blocks_for(bank) * self.is_memory(bank)

    def _blocks_for(self, bank: Bank) -> int:
        """A block may be set to half its width and twice its depth, and so on."""
        memory = self.technology.memory
        widest, bits = int(memory.block_width.value), int(memory.block_bits.value)
        widths = (widest >> halving for halving in range(widest.bit_length() if bits else 0))
        each = (-(-bank.word_bits // width) * -(-bank.words * width // bits) for width in widths)
        return bank.ports * min(each, default=0)
