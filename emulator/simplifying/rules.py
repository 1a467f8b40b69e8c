"""A threshold machine as rules that give exactly its answers."""

import functools
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from emulator.errors import printable
from emulator.machine.hardware import Hardware
from hardware_models.retina import Retina


class Term(NamedTuple):
    """A statement that counts 1 if true, with its opposite; or a number, with none."""

    text: str
    opposite: str | None = None


Weighted = Sequence[tuple[int, Term]]


def _named(name: object) -> str:
    return printable(json.dumps(name, ensure_ascii=False))


@functools.lru_cache(2**12)
def _least_lit(low: float, high: float, bits: int, level: int) -> float:
    """The least float64 that the converter takes to `level` or higher."""
    cell = Retina("level", np.array([low]), np.array([high]), np.array([max(2, bits)]))
    wanted, out = level << max(0, 2 - bits), np.zeros((1, 1), np.int32)
    dark, lit = low, high
    while dark < (middle := dark / 2 + lit / 2) < lit:
        cell.convert(np.array([[middle]]), out)
        dark, lit = (dark, middle) if out[0, 0] >= wanted else (middle, lit)
    return float(lit)


class _Lines:
    """Each retina line as a term, and the definitions that those need."""

    def __init__(self, hardware: Hardware) -> None:
        intake, layout = hardware.intake, hardware.intake.layout
        self.retina, self.definitions = intake.retina, dict[str, str]()
        self.words = [(name, word) for name, words in layout.words.items() for word in words]
        is_picture = layout.kind in ("picture", "events") and not intake.front_end
        self._shape, self._names = layout.shape, [] if is_picture else intake.cell_names

    def __getitem__(self, line: int) -> Term:
        retina = self.retina
        cell = int(retina.cells_of(line))
        if (word := cell - retina.cells + len(self.words)) >= 0 and (
            retina.is_on_off or retina.code == "direct"
        ):
            column, value = map(_named, self.words[word])
            return Term(f"{column} is {value}", f"{column} is not {value}")
        place = ",".join(map(str, np.unravel_index(cell, self._shape))) if not self._names else ""
        name = _named(self._names[cell] if self._names else f"cell {place}")
        low, high, bits = float(retina.low[cell]), float(retina.high[cell]), int(retina.bits[cell])
        if retina.code == "direct":
            return Term(name)
        if retina.is_on_off:
            least = _least_lit(low, high, bits, line - int(retina.first_lines[cell]) + 1)
            return Term(f"{name} >= {least!r}", f"{name} < {least!r}")
        self.definitions[f"L{line}"] = (
            f"floor(({name} - {low!r}) / {high - low!r} * {2**bits}), kept from 0 to {2**bits - 1}"
        )
        return Term(f"L{line}")


def _sum(terms: Weighted, constant: int = 0) -> str:
    parts = [
        (
            weight,
            f"{abs(weight)} × " * (abs(weight) > 1)
            + (f"[{term.text}]" if term.opposite else term.text),
        )
        for weight, term in terms
        if weight
    ]
    parts += [(constant, str(abs(constant)))] * bool(constant or not parts)
    text = " ".join(f"{'+-'[weight < 0]} {part}" for weight, part in parts)
    return re.sub(r"^- ", "-", text.removeprefix("+ "))


def _condition(terms: Weighted, least: int) -> str:
    """That the terms add up to `least` or more."""
    terms = [(weight, term) for weight, term in terms if weight]
    if not terms:
        return "always" if least <= 0 else "never"
    divisor = math.gcd(*(weight for weight, _ in terms))
    terms, least = [(weight // divisor, term) for weight, term in terms], -(-least // divisor)
    if any(abs(weight) > 1 or not term.opposite for weight, term in terms):
        return f"{_sum(terms)} >= {least}"
    needed = least + sum(weight < 0 for weight, _ in terms)
    if not 0 < needed <= len(terms):
        return "always" if needed <= 0 else "never"
    listed = "; ".join(term.text if weight > 0 else str(term.opposite) for weight, term in terms)
    return listed if len(terms) == 1 else f"at least {needed} of ({listed})"


def rules_of(hardware: Hardware) -> list[str] | None:
    """Definitions, then the answer. None for a machine that is not all thresholds."""
    lines, units, network = _Lines(hardware), dict[str, str](), hardware.network
    if network and not _is_all_thresholds(hardware):
        return None
    rows = list((_network_rows if network else _perceptron_rows)(hardware, lines, units))
    classes = list(map(_named, hardware.classes.labels))
    if len(rows) == 1:
        (terms, constant), first = rows[0], classes[0]
        is_first = sum(weight for weight, _ in terms) >= 0  # whichever needs fewer opposites
        said = terms if is_first else [(-weight, term) for weight, term in terms]
        condition = _condition(said, 1 - constant if is_first else constant)
        answer = [
            f"answer {first if is_first else classes[1]} if {condition}",
            f"otherwise answer {classes[is_first]}",
        ]
    else:
        answer = [f"score {name} = {_sum(*row)}" for name, row in zip(classes, rows, strict=True)]
        answer += ["answer the class with the highest score, the first on a tie"]
    defined = [f"{name} = {text}" for name, text in lines.definitions.items()]
    return defined + [f"{name} if {text}" for name, text in units.items()] + answer


def _unit(units: dict[str, str], name: str, terms: Weighted, least: int) -> Term:
    units[name] = _condition(terms, least)
    return Term(name, f"not {name}")


def _perceptron_rows(
    hardware: Hardware, lines: _Lines, units: dict[str, str]
) -> Iterator[tuple[Weighted, int]]:
    layer, board = hardware.decision, hardware.association and hardware.association.plugboard
    weights, terms = layer.answering[:, : layer.inputs], {}
    for address in np.flatnonzero(weights[:, : layer.inputs - bool(layer.bias)].any(0)).tolist():
        if board:
            wires = Counter(board.wires[address, : board.excitatory].tolist())
            wires.subtract(board.wires[address, board.excitatory :].tolist())
            wired = [(weight, lines[line]) for line, weight in wires.items()]
            terms[address] = _unit(units, f"A{address}", wired, board.threshold)
        else:
            terms[address] = lines[layer.keys.taps[address] if layer.keys.taps else address]
    for row, threshold in zip(weights.tolist(), layer.thresholds.tolist(), strict=True):
        yield (
            [(row[address], term) for address, term in terms.items()],
            row[-1] * layer.bias - threshold,
        )


def _is_all_thresholds(hardware: Hardware) -> bool:
    program, retina = hardware.program, hardware.intake.retina
    is_whole = retina.code == "direct" or (retina.is_on_off and program.signals.inputs == "unit")
    hidden = (layer for layer in program.network if layer.targets != "classes")
    return (
        is_whole and program.has_classes and all(each.activation == "threshold" for each in hidden)
    )


def _network_rows(
    hardware: Hardware, lines: _Lines, units: dict[str, str]
) -> Iterator[tuple[Weighted, int]]:
    network, outputs = hardware.network, list[list[Term]]()
    assert network
    for plan in network.plans:
        fed: _Lines | list[Term] = lines if plan.source < 0 else outputs[plan.source]
        outputs.append([])
        threshold = math.floor(plan.keys.threshold * 2**plan.word.fraction_bits)
        for unit, row in enumerate(network.answering[plan.region.rows, : plan.inputs].tolist()):
            terms = [
                (weight, fed[n]) for n, weight in enumerate(row[: plan.source_units]) if weight
            ]
            constant = row[-1] * plan.has_bias - threshold
            if plan.keys.targets == "classes":
                yield terms, constant
            else:
                outputs[-1].append(_unit(units, f"{plan.name}_{unit}", terms, 1 - constant))
