"""Simplifying a perceptron: its A-units, its inputs, then its weights."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from emulator.costs.dimensions import bits_for
from emulator.limits import require_memory
from emulator.loader.examples import Examples
from emulator.machine.hardware import Hardware
from emulator.simplifying.integers import small_integers
from emulator.simplifying.search import (
    PRUNING,
    Found,
    Search,
    fewest,
    first_narrow_enough,
    merit,
    rebuilt,
    shrunk,
    teach,
)
from hardware_models import noise
from hardware_models.plugboard import Plugboard
from hardware_models.signals import Signals
from hardware_models.vectors import Array, narrowest

_MOST_CELLS_TRIED, _MOST_LINES_UNPLUGGED, _MOST_SAMPLED = 256, 4096, 4000
_LARGEST_WEIGHTS = (1, 2, 3, 5, *(2**bits - 1 for bits in range(3, 32)))


@dataclass(frozen=True)
class _Design:
    """`sources` has an entry for each register of a row: a retina line, or an A-unit's wires."""

    sources: Array
    hardware: Hardware
    examples: Examples


def _weights(hardware: Hardware) -> Array:
    return hardware.core.arrays()["registers"].astype(np.int64)


def _inputs_of(hardware: Hardware, examples: Examples) -> Array:
    layer = hardware.decision
    require_memory(16 * len(examples.labels) * layer.inputs, "the examples at the decision layer")
    levels = hardware.ahead(examples.lines).levels()
    bias = np.full((len(levels), int(bool(layer.bias))), layer.bias, narrowest(abs(layer.bias)))
    return np.hstack([levels, bias])


def _narrowed(hardware: Hardware, taught: Examples, largest: int) -> Array:
    x, has_bias = _inputs_of(hardware, taught), bool(hardware.decision.bias)
    return small_integers(_weights(hardware), x, taught.labels, largest, has_bias=has_bias)


class _Pruner:
    def __init__(self, original: Hardware, search: Search) -> None:
        self.original, self.search, self.keys = original, search, original.program.training
        retina, board = original.intake.retina, original.association
        self.cell_of = retina.cells_of(np.arange(retina.lines))
        lines = np.array(original.program.decision.taps or np.arange(retina.lines))
        self.whole = board.plugboard.wires if board else lines

    def hardware_for(self, sources: Array, keys: dict[str, object]) -> Hardware:
        plain: dict[str, object] = {
            "decision.threshold": None,
            "decision.accumulator_bits": None,
            "decision.initial": None,
        }
        if sources.ndim == 1:
            return rebuilt(
                self.original, plain | {"association": None, "decision.taps": sources} | keys
            )
        wiring = {"association.units": len(sources), "association.wiring": None}
        return rebuilt(self.original, plain | wiring | keys, sources)

    def trained(self, sources: Array, examples: Examples, start: Array | None = None) -> _Design:
        """The margin shrinks with the sums."""
        self.search.say(f"trying {len(sources):,} registers in a row")
        margin = self.keys.margin * min(len(sources), len(self.whole)) // len(self.whole)
        keys = {"training.margin": margin, "training.pocket": True, "training.shuffle": True}
        hardware = self.hardware_for(
            sources, {**keys, "decision.weight_bits": max(16, self.original.core.widest_bits)}
        )
        if start is not None:
            hardware.core.registers[:, : start.shape[1]] = start
        return _Design(
            sources, teach(hardware, examples, max(1, min(100, self.keys.epochs))), examples
        )

    def distinct_lines(self) -> Array:
        """The middle one of each run of a cell's lines that no example tells apart."""
        levels = self.search.everything.lines.levels()
        is_new = (levels[:, 1:] != levels[:, :-1]).any(0) | (np.diff(self.cell_of) != 0)
        edges = np.flatnonzero([True, *is_new, True])
        lines: Array = (edges[:-1] + edges[1:] - 1) // 2
        return lines if self.whole.ndim > 1 or len(self.whole) == levels.shape[1] else self.whole

    def cells_in_order(self, design: _Design) -> Array:
        """By the accuracy left when a cell's lines are taken from other examples."""
        judged, cells = (
            design.examples.thinned(_MOST_SAMPLED),
            np.unique(self.cell_of[design.sources]),
        )
        levels = judged.lines.levels().astype(np.int64)
        others = levels[noise.permutations(noise.stream_key(0, "simplify"), 1, len(levels))[0]]
        left = []
        for cell in cells:
            mixed = Signals.holding(np.where(self.cell_of == cell, others, levels), levels.shape[1])
            left.append(merit(design.hardware, Examples(mixed, judged.labels, None, 0)))
        return cells[np.argsort(-np.array(left), kind="stable")]

    def without_cells(self, design: _Design, cells: Array) -> _Design:
        """A-units are wired anew, to the lines that are left."""
        sources = design.sources
        if sources.ndim == 1:
            return self.trained(sources[~np.isin(self.cell_of[sources], cells)], design.examples)
        lines = np.flatnonzero(np.isin(self.cell_of, np.setdiff1d(self.cell_of[sources], cells)))
        (units, fan_in), key = (
            sources.shape,
            noise.stream_key(self.original.program.seed, "rewiring"),
        )
        drawn = Plugboard.at_random(key, units, max(fan_in, len(lines)), fan_in, 0, 0).wires
        return self.trained(lines[drawn % len(lines)], design.examples)

    def registers_in_order(self, design: _Design) -> Array:
        """By how far each moves the classes' sums apart."""
        weights = _weights(design.hardware)[:, : len(design.sources)]
        spread = (
            design.hardware.ahead(design.examples.thinned(_MOST_SAMPLED).lines)
            .levels()
            .std(0, dtype=np.float32)
        )
        effect = spread * (weights.std(0) if len(weights) > 1 else np.abs(weights[0]))
        return np.argsort(effect, kind="stable")

    def without_registers(self, design: _Design, dropped: Array) -> _Design:
        start = np.delete(_weights(design.hardware), dropped, 1)
        return self.trained(np.delete(design.sources, dropped, 0), design.examples, start)

    def finished(self, sources: Array, weights: Array) -> Hardware:
        """Without the registers that are zero in every row."""
        is_used = np.count_nonzero(weights, 0) > 0
        is_used[len(sources) :], is_used[0] = True, is_used[0] or not is_used[: len(sources)].any()
        bits = max(2, bits_for(min(-1, int(weights.min())), int(weights.max())))
        keys = {"decision.initial": weights[:, is_used], "decision.weight_bits": bits}
        return self.hardware_for(
            sources[is_used[: len(sources)]], {**keys, "training.margin": None}
        )


def simplified_perceptron(original: Hardware, search: Search) -> Found | None:
    pruner, retina = _Pruner(original, search), original.intake.retina
    designs = [pruner.trained(pruner.whole, each) for each in search.lessons]
    best = search.merit(each.hardware for each in designs)

    def is_good(trials: Iterable[_Design]) -> bool:
        return search.holds(search.merit(each.hardware for each in trials), best, PRUNING)

    if original.intake.layout.kind in ("table", "series"):
        if retina.lines <= _MOST_LINES_UNPLUGGED:
            lines = pruner.distinct_lines()
            plain = [pruner.trained(lines, each) for each in search.lessons]
            designs = plain if is_good(plain) else designs
        if retina.cells <= _MOST_CELLS_TRIED:
            designs = fewest(designs, pruner.cells_in_order, pruner.without_cells, is_good)
    designs = shrunk(designs, pruner.registers_in_order, pruner.without_registers, is_good)

    def narrowed_to(largest: int) -> list[Hardware]:
        search.say(f"trying weights up to {largest:,}")
        return [
            pruner.finished(each.sources, _narrowed(each.hardware, each.examples, largest))
            for each in designs
        ]

    return first_narrow_enough(search, original, best, map(narrowed_to, _LARGEST_WEIGHTS))
