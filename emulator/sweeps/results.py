"""What a sweep found: a row for each point, means over seeds, and Pareto fronts."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from emulator.errors import InputError, listed, quoted
from emulator.sweeps.plans import Plan, Point, Setting
from emulator.sweeps.points import COUNTS, SCORES, TEXTS, Result

COSTS = {"bits": "storage_bits", "cycles": "cycles_per_answer", "energy": "joules_per_answer"}
SHARES = (*SCORES, "recording_accuracy", "converged")
_BETTER_HIGHER = (*SHARES, "variance", "max_clock_hz")
_UNRANKED = ("clusters",)
_LEVEL = 0.975  # of the upper end of a 95% interval


def columns_for(plan: Plan, results: Iterable[Result]) -> list[str]:
    measures = {name for result in results for name in result} - {*SCORES, *COUNTS, *TEXTS}
    return [*plan.keys, "seed", *TEXTS[:2], *SCORES, *sorted(measures), *COUNTS, *TEXTS[2:]]


def row_of(point: Point, result: Result) -> dict[str, Any]:
    return point.setting.values | {"seed": point.seed} | result


class Mean(NamedTuple):
    """Of one setting over its seeds, with a 95% confidence interval if there are two or more."""

    setting: Setting
    seeds: int  # that gave a value
    mean: float
    low: float | None
    high: float | None
    costs: dict[str, float]  # the means of `COSTS`


@dataclass(frozen=True)
class Sweep:
    plan: Plan = field(repr=False)
    results: Mapping[str, Result] = field(repr=False)  # by fingerprint
    resumed: int = 0  # points that an earlier run had finished

    @cached_property
    def columns(self) -> list[str]:
        return columns_for(self.plan, self.results.values())

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        """One for each point that has ended, with None where a column does not apply."""
        return [
            dict.fromkeys(self.columns) | row_of(point, self.results[point.fingerprint])
            for point in self.plan.points
            if point.fingerprint in self.results
        ]

    @property
    def failed(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["status"] == "failed"]

    @property
    def has_results(self) -> bool:
        return any(result["status"] == "ok" for result in self.results.values())

    @cached_property
    def measures(self) -> list[str]:
        """The columns that hold numbers; first, the one that says most about these machines."""
        found = {name for result in self.results.values() for name in result} - {*TEXTS}
        numbers = [name for name in self.columns if name in found]
        first = [self.plan.measure, *SCORES[::-1]]
        others = sorted(numbers, key=lambda name: (name in COUNTS, name in _UNRANKED))
        return list(dict.fromkeys(name for name in [*first, *others] if name and name in found))

    def measure_named(self, measure: str | None) -> str:
        measure = measure or self.plan.measure or next(iter(self.measures), "")
        if measure not in self.measures:
            raise InputError(
                f"the sweep has no measure {quoted(measure)}; it has {listed(self.measures, 99)}"
            )
        return measure

    def means(self, measure: str | None = None) -> list[Mean]:
        """For each setting that has the measure."""
        measure, seeds, means = self.measure_named(measure), len(self.plan.seeds), []
        for place, setting in enumerate(self.plan.settings):
            points = self.plan.points[place * seeds : (place + 1) * seeds]
            results = [self.results.get(point.fingerprint, {}) for point in points]
            if results := [result for result in results if measure in result]:
                costs = {
                    cost: _mean([result[column] for result in results])
                    for cost, column in COSTS.items()
                }
                values = [result[measure] for result in results]
                low, high = _interval(measure, values) if len(values) > 1 else (None, None)
                means.append(Mean(setting, len(values), _mean(values), low, high, costs))
        return means

    def front(self, *costs: str, measure: str | None = None) -> list[Mean]:
        """The settings that no other beats in the measure and in these costs (by default, all).

        One with a failed seed is left out, since its mean is of the survivors alone.
        """
        measure, costs = self.measure_named(measure), costs or tuple(COSTS)
        if unknown := {*costs} - COSTS.keys():
            raise InputError(f"a cost is one of {listed(COSTS)}, got {listed(unknown)}")
        if measure in _UNRANKED:
            return []
        whole = [each for each in self.means(measure) if each.seeds == len(self.plan.seeds)]
        sign = -1 if measure in _BETTER_HIGHER else 1
        scores = [(*(each.costs[cost] for cost in costs), sign * each.mean) for each in whole]
        return [whole[place] for place in _undominated(scores)]

    def summary(self, measure: str | None = None) -> list[dict[str, Any]]:
        """A row for each setting: its mean, its costs, and the fronts that it is on."""
        fronts = {f"front_{cost}": self.front(cost, measure=measure) for cost in COSTS}
        fronts["front_all"] = self.front(measure=measure)
        members = {name: {id(each.setting) for each in front} for name, front in fronts.items()}
        return [
            each.setting.values
            | {"measure": self.measure_named(measure), "seeds": each.seeds}
            | {"mean": each.mean, "low": each.low, "high": each.high}
            | {column: each.costs[cost] for cost, column in COSTS.items()}
            | {name: id(each.setting) in these for name, these in members.items()}
            for each in self.means(measure)
        ]


def _mean(values: Sequence[float]) -> float:
    # Rounded, so that equal means of different values tie.
    return values[0] if len({*values}) == 1 else float(f"{math.fsum(values) / len(values):.11g}")


def _interval(measure: str, values: Sequence[float]) -> tuple[float, float]:
    """Student's; but Wilson's for a share of seeds, which would otherwise be sure of 0 and 1."""
    from scipy.special import ndtri, stdtrit

    count, centre = len(values), _mean(values)
    if measure == "converged":
        prior = ndtri(_LEVEL) ** 2
        reach = math.sqrt(prior * (count * centre * (1 - centre) + prior / 4)) / (count + prior)
        centre = (count * centre + prior / 2) / (count + prior)
    else:
        reach = stdtrit(count - 1, _LEVEL) * np.std(values, ddof=1) / math.sqrt(count)
    low, high = np.clip([centre - reach, centre + reach], 0, 1 if measure in SHARES else None)
    return float(low), float(high)


def _undominated(scores: list[tuple[float, ...]]) -> list[int]:
    """Lower is better in each. They come in order of the first."""
    table, kept = np.array(scores), list[int]()
    for place in sorted(range(len(scores)), key=scores.__getitem__):
        rivals, own = table[kept], table[place]
        if not ((rivals <= own).all(1) & (rivals < own).any(1)).any():
            kept.append(place)
    return kept
