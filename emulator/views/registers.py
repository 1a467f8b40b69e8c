"""Register values as text."""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np

from emulator.api import Machine
from emulator.errors import printable
from emulator.machine.core import Region
from hardware_models.vectors import Array

Radix = Literal["dec", "hex", "bin"]
_LINE_WIDTH = 100


def spelling(radix: Radix, bits: int) -> Callable[[int], str]:
    """Hex and binary show a word's bits, in two's complement."""
    if radix == "dec":
        return str
    form, mask = f"#0{2 + -(-bits // 4)}x" if radix == "hex" else f"#0{2 + bits}b", (1 << bits) - 1
    return lambda value: format(value & mask, form)


def real_text(raw: int, region: Region) -> str:
    """With enough decimals to tell neighbours apart."""
    point = region.word.fraction_bits
    return f"{raw / 2**point:.{len(str(2**point)) * bool(point)}f}"


def unit_names(machine: Machine) -> list[str]:
    classes, network = [printable(label) for label in machine.classes], machine.hardware.network
    taught = [f"{classes[0]} if d > 0, else {classes[1]}"] if len(classes) == 2 else classes
    if not network:
        return taught
    return [
        f"{plan.name}: {taught[unit]}" if plan.keys.targets == "classes" else f"{plan.name} {unit}"
        for plan in network.plans
        for unit in range(plan.units)
    ]


def input_names(machine: Machine) -> list[str]:
    """What each address's register weighs, in the first layer that has registers."""
    hardware = machine.hardware
    retina, region = hardware.intake.retina, hardware.core.regions[0]
    taps = hardware.program.decision.taps
    lines = retina.lines if taps else region.inputs - bool(region.last_register)
    if hardware.association:
        names = [f"A-unit {unit}" for unit in range(lines)]
    elif (
        hardware.intake.layout.kind in ("table", "series") and retina.lines == retina.cells == lines
    ):
        names = [printable(name) for name in hardware.intake.cell_names]
    else:
        names = [f"line {line}" for line in range(lines)]
    names = [names[line] for line in taps] if taps else names
    return names + [region.last_register] * bool(region.last_register)


def register_lines(
    machine: Machine, values: Array, units: Array, addresses: Array, radix: Radix | None
) -> Iterator[str]:
    """A block for each unit; each line starts with the address of its first register.

    With no `radix` the values are counts. A gap is "-"; a fixed-point word has its real value too.
    """
    core, names = machine.hardware.core, unit_names(machine)
    exists, noun = core.exists(), "Unit" if machine.hardware.network else "R-unit"
    extremes = int(values.min()), int(values.max())
    for unit, row in zip(units.tolist(), values.tolist(), strict=True):
        region = core.region_of(unit)
        spell, own = _speller(region, radix), addresses[addresses < region.inputs]
        width = max(len(spell(each)) for each in extremes)
        per_line = 1 << min(4, max(1, _LINE_WIDTH // (width + 1)).bit_length() - 1)
        if np.diff(own).max(initial=1) > 1:
            per_line = 1  # they are not neighbours
        last = region.last_register + " weight" * (region.last_register == "bias")
        has_last = last and region.inputs - 1 in own
        yield (
            f"{noun} {unit} ({names[unit]})"
            + f"; address {region.inputs - 1} is the {last}" * bool(has_last)
        )
        cells = [
            spell(value) if is_there else "-"
            for value, is_there in zip(row, exists[unit, own], strict=False)
        ]
        for start in range(0, len(cells), per_line):
            line = " ".join(cell.rjust(width) for cell in cells[start : start + per_line])
            yield f"  {own[start]:>{len(str(addresses[-1]))}}: {line}"


def _speller(region: Region, radix: Radix | None) -> Callable[[int], str]:
    raw = spelling(radix or "dec", region.word.bits)
    if radix and region.word.fraction_bits:
        return lambda value: f" {raw(value)} = {real_text(value, region)}"
    return raw
