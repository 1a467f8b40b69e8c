"""The exported machine's combinational pieces, as Amaranth expressions."""

import itertools
from collections.abc import Sequence
from typing import Any

from amaranth import Const, Module, Mux, Signal

Value = Any  # Amaranth is not typed


class Netlist:
    """Names wires and registers, all of which hold still while `run` is low."""

    def __init__(self) -> None:
        self.module, self.run = Module(), Signal(name="run")

    def wire(self, name: str, value: Value) -> Value:
        signal = Signal(value.shape(), name=name)
        self.drive(signal, value)
        return signal

    def drive(self, signal: Value, value: Value) -> None:
        self.module.d.comb += signal.eq(value)

    def load(self, register: Value, value: Value, when: Value = None) -> Value:
        enable = self.run if when is None else self.run & when
        self.module.d.sync += register.eq(Mux(enable, value, register))
        return register

    def register(self, name: str, value: Value, when: Value = None) -> Value:
        """For data, which need no reset."""
        return self.load(Signal(value.shape(), name=name, reset_less=True), value, when)

    def delayed(self, name: str, value: Value, cycles: int, *, resets: bool = False) -> list[Value]:
        """`value` now, and after each cycle."""
        taps = [value]
        for cycle in range(1, cycles + 1):
            tap = Signal(value.shape(), name=f"{name}_{cycle}", reset_less=not resets)
            taps.append(self.load(tap, taps[-1]))
        return taps


def fitted(value: Value, bits: int, *, saturates: bool) -> Value:
    if len(value) <= bits:
        return value
    kept, top = value[:bits], value[bits - 1 :]
    limit = Mux(value[-1], 1 << bits - 1, (1 << bits - 1) - 1)
    return (Mux(top.any() & ~top.all(), limit, kept) if saturates else kept).as_signed()


def in_pairs(values: Sequence[Value]) -> list[Sequence[Value]]:
    return [values[start : start + 2] for start in range(0, len(values), 2)]


def selected(values: Sequence[Value], index: Value) -> Value:
    for bit in index:
        values = [Mux(bit, pair[1], pair[0]) if pair[1:] else pair[0] for pair in in_pairs(values)]
    return values[0]


def largest(
    net: Netlist, name: str, values: Sequence[Value], absent: Sequence[Value] | None = None
) -> tuple[Value, Value]:
    """The largest value and its index, the lowest on a tie. One value may be `absent`."""
    index_bits = (len(values) - 1).bit_length()
    field = [(value, Const(index, index_bits)) for index, value in enumerate(values)]
    for level in range(index_bits):
        winners = []
        for place, pair in enumerate(in_pairs(field)):
            if len(pair) == 1:
                winners.append(pair[0])
                continue
            (left, left_index), (right, right_index) = pair
            wins = right > left
            if absent:  # only a value that has had no contest yet can still be absent
                first = 2 * place << level
                is_alone = level == 0 or first + (1 << level) == len(values) - 1
                wins = wins & ~absent[first + (1 << level)] if is_alone else wins
                wins = wins | absent[first] if level == 0 else wins
            wins = net.wire(f"{name}_{level}_{place}_is_right", wins)
            best = net.wire(f"{name}_{level}_{place}", Mux(wins, right, left))
            winners.append((best, Mux(wins, right_index, left_index)))
        field = winners
    return field[0]


def at_least(net: Netlist, columns: list[list[Value]], bound: int) -> Value:
    """Whether bits of weight 2**column add up to `bound`. Each has a line for every A-unit."""
    width, numbers = len(columns[0][0]), itertools.count()
    most = sum(len(column) << place for place, column in enumerate(columns))
    if not 0 < bound <= most:
        return Const(-(bound <= 0), width)
    reached, carries = None, list[Value]()
    for place in range(most.bit_length()):
        bits, carries = [*itertools.chain(*columns[place : place + 1]), *carries], []
        while len(bits) > 1:
            (a, b, *c), name = bits[:3], f"count_{next(numbers)}"
            half = a ^ b
            carries.append(net.wire(f"{name}_carry", a & b | half & c[0] if c else a & b))
            bits = [*bits[3:], net.wire(name, half ^ c[0] if c else half)]
        if bound >> place & 1:
            reached = bits[0] if reached is None else bits[0] & reached
        elif reached is not None:
            reached = bits[0] | reached
    return reached
