"""Register values as text."""

from collections.abc import Callable, Iterator
from typing import Literal

from emulator.api import Machine
from emulator.errors import printable
from hardware_models.vectors import Array

Radix = Literal["dec", "hex", "bin"]
_LINE_WIDTH = 100


def spelling(radix: Radix, bits: int) -> Callable[[int], str]:
    """Hex and binary show a word's bits, in two's complement."""
    if radix == "dec":
        return str
    form, mask = f"#0{2 + -(-bits // 4)}x" if radix == "hex" else f"#0{2 + bits}b", (1 << bits) - 1
    return lambda value: format(value & mask, form)


def unit_names(machine: Machine) -> list[str]:
    classes = [printable(label) for label in machine.classes]
    return [f"{classes[0]} if d > 0, else {classes[1]}"] if len(classes) == 2 else classes


def input_names(machine: Machine) -> list[str]:
    """What each address's register weighs."""
    hardware = machine.hardware
    retina, layer = hardware.intake.retina, hardware.decision
    lines = layer.inputs - bool(layer.bias)
    if hardware.association:
        names = [f"A-unit {unit}" for unit in range(lines)]
    elif hardware.intake.layout.kind == "table" and retina.lines == retina.cells:
        names = [printable(name) for name in hardware.intake.cell_names]
    else:
        names = [f"line {line}" for line in range(lines)]
    return names + ["bias"] * bool(layer.bias)


def register_lines(
    machine: Machine, values: Array, units: Array, addresses: Array, spell: Callable[[int], str]
) -> Iterator[str]:
    """A block for each R-unit; each line starts with the address of its first register."""
    layer, names = machine.hardware.decision, unit_names(machine)
    width = max(len(spell(int(values.min()))), len(spell(int(values.max()))))
    per_line = 1 << min(4, (_LINE_WIDTH // (width + 1)).bit_length() - 1)
    if addresses[-1] - addresses[0] >= len(addresses):
        per_line = 1  # they are not neighbours
    has_bias = layer.bias and addresses[-1] == layer.inputs - 1
    bias = f"; address {addresses[-1]} is the bias weight" if has_bias else ""
    for unit, row in zip(units.tolist(), values.tolist(), strict=True):
        yield f"R-unit {unit} ({names[unit]}){bias}"
        for start in range(0, len(row), per_line):
            cells = " ".join(spell(value).rjust(width) for value in row[start : start + per_line])
            yield f"  {addresses[start]:>{len(str(addresses[-1]))}}: {cells}"
