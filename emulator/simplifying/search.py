"""What both kinds of machine share: cross-validation, and shrinking by steps."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from emulator.engines.burst import BurstEngine
from emulator.loader.examples import Examples
from emulator.loader.lessons import give_lesson, score
from emulator.loader.state import Run
from emulator.machine.hardware import Hardware
from emulator.program.reading import changed
from hardware_models import noise
from hardware_models.vectors import Array

Design = TypeVar("Design")
OnProgress = Callable[[str], None]
_FOLDS, _FEWEST_TO_SPLIT, _JUDGED_ENOUGH, _LAST_TRIES = 4, 80, 8000, 3
# Shares of the loss. The rest is held in hand, as the search comes to favour what judges it.
PRUNING, NARROWING = 0.3, 0.5


class Fold(NamedTuple):
    taught: Examples
    judged: Examples


@dataclass(frozen=True)
class Search:
    """A design is taught and judged on each fold. A few examples, as of a truth table, are one."""

    everything: Examples
    folds: list[Fold]
    loss: float
    say: OnProgress

    @classmethod
    def on(cls, hardware: Hardware, examples: Examples, loss: float, say: OnProgress) -> "Search":
        count = len(examples.labels)
        if count < _FEWEST_TO_SPLIT:
            return cls(examples, [Fold(examples, examples)], loss, say)
        is_in_time = hardware.intake.layout.kind in ("series", "events")  # neighbours are alike
        key = noise.stream_key(hardware.program.seed, "folds")
        order = np.arange(count) if is_in_time else noise.permutations(key, 1, count)[0]
        strata, fold_of = examples.labels[order] * hardware.classes.are_taught, np.zeros(count, int)
        for stratum in np.unique(strata):
            members = order[strata == stratum]
            fold_of[members] = np.arange(len(members)) * _FOLDS // len(members)

        def part(chosen: Array) -> Examples:
            return examples.chosen(np.flatnonzero(chosen))

        used = np.unique(fold_of)[: -(-_JUDGED_ENOUGH * _FOLDS // count)]
        return cls(
            examples, [Fold(part(fold_of != n), part(fold_of == n)) for n in used], loss, say
        )

    @property
    def lessons(self) -> list[Examples]:
        """What each design learns from. The last, on all the examples, is the one that is kept."""
        return [
            *(fold.taught for fold in self.folds if fold.taught is not self.everything),
            self.everything,
        ]

    def merit(self, machines: Iterable[Hardware]) -> float:
        """Of a machine for each fold; any further one is not looked at."""
        found = [merit(each, fold.judged) for fold, each in zip(self.folds, machines, strict=False)]
        return float(np.average(found, weights=[len(fold.judged.labels) for fold in self.folds]))

    def holds(self, found: float, best: float, share: float) -> bool:
        """Whether no more than a share of the loss is spent."""
        return found >= best - share * self.loss * (1 if best > 0 else -best) - 1e-12


class Found(NamedTuple):
    """With the merits, over the folds, of the first design and of this one."""

    hardware: Hardware
    before: float
    after: float


def first_narrow_enough(
    search: Search, original: Hardware, best: float, widths: Iterable[list[Hardware]]
) -> Found | None:
    """`widths` has, from the narrowest on, a machine for each of the search's lessons."""
    floor = min(merit(original, search.everything), best)
    for machines in widths:
        after = search.merit(machines)
        if search.holds(after, best, NARROWING) and search.holds(
            merit(machines[-1], search.everything), floor, 1
        ):
            return Found(machines[-1], best, after)
    return None


def merit(hardware: Hardware, examples: Examples) -> float:
    """Accuracy or, with no classes, minus the RMS error."""
    found = score(hardware, examples)
    assert found
    return -found.measures["rms_error"] if found.accuracy is None else found.accuracy


def rebuilt(hardware: Hardware, keys: dict[str, object], wires: Array | None = None) -> Hardware:
    """An untrained machine on the same retina."""
    program = changed("the simplified machine", hardware.program, keys, wired=False)
    return Hardware(replace(hardware.intake, program=program), hardware.classes, wires)


def teach(hardware: Hardware, examples: Examples, epochs: int) -> Hardware:
    """Its registers end as those that answer."""
    if give_lesson(Run(hardware), BurstEngine, examples, None, epochs=epochs).stop == "interrupted":
        raise KeyboardInterrupt
    hardware.core.registers, hardware.core.pocket = hardware.core.answering, None
    return hardware


def fewest(
    designs: list[Design],
    order: Callable[[Design], Array],
    without: Callable[[Design, Array], Design],
    is_good: Callable[[Iterator[Design]], bool],
) -> list[Design]:
    """`shrunk`, but past any bad stretch, as useless inputs do harm until the last has gone."""
    kept = designs
    while (left := min(map(len, rankings := list(map(order, designs))))) > 1:
        designs = list(map(without, designs, (ranked[: max(1, left // 4)] for ranked in rankings)))
        kept = designs if is_good(iter(designs)) else kept
    return shrunk(kept, order, without, is_good)


def shrunk(
    designs: list[Design],
    order: Callable[[Design], Array],
    without: Callable[[Design, Array], Design],
    is_good: Callable[[Iterator[Design]], bool],
) -> list[Design]:
    """Drop things while the folds stay good, in ever smaller steps; `order` has the worst first.

    Each design drops by its own order, so none learns anything from the examples that judge it.
    """
    share, misses, rankings = 0.25, 0, list(map(order, designs))
    while misses < _LAST_TRIES and (left := min(map(len, rankings))) > 1 + misses:
        count = min(max(1, int(share * left)), left - 1 - misses)
        dropped = (ranked[misses : misses + count] for ranked in rankings)
        judged, kept = itertools.tee(map(without, designs, dropped))
        if is_good(judged):
            designs, misses = list(kept), 0
            rankings = list(map(order, designs))
        elif count > max(1, left // 40):
            share /= 2
        else:
            misses += 1
    return designs
