"""What a sweep found: curves with confidence bands, and Pareto fronts."""

import itertools
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from emulator.errors import InputError, listed, quoted
from emulator.program.quantities import hertz, seconds
from emulator.sweeps.capacity import covers_share
from emulator.sweeps.results import COSTS, SHARES, Mean, Sweep
from emulator.sweeps.values import as_text
from emulator.views.drawing import BLUE, GREY, PALETTE, axes, literal, plain

_COST_NAMES = {"bits": "bits stored", "cycles": "cycles an answer", "energy": "energy an answer"}
_MARKERS = "osD^v"
_MOST_TICKS, _MOST_IN_LEGEND = 12, 16
_LETTER_WIDTH = 0.022  # as a share of a front's axes


def sweep_curves(
    sweep: Sweep, ax: Axes | None = None, *, x: str | None = None, measure: str | None = None
) -> Axes:
    """A measure against the key `x` (by default the first), with a curve for each of the rest."""
    measure, means, keys = sweep.measure_named(measure), sweep.means(measure), _varying(sweep)
    if x is not None and x not in sweep.plan.keys:
        raise InputError(f"the sweep varies {listed(sweep.plan.keys)}, not {quoted(x)}")
    x, ax = x or next(iter(keys or sweep.plan.keys), ""), axes(ax, (6.4, 4))
    others = [key for key in keys if key != x]
    places, is_scale = _lay_out(ax, [each.setting.values.get(x, "") for each in means])
    curves: dict[str, list[tuple[float, Mean]]] = defaultdict(list)
    for place, each in zip(places, means, strict=True):
        curves[_name(each, others)].append((place, each))
    styles = itertools.cycle(itertools.product(_MARKERS, PALETTE))
    for number, (name, curve) in enumerate(curves.items()):
        (marker, colour), along = next(styles), sorted(curve, key=lambda pair: pair[0])
        xs = np.array([place for place, _ in along])
        mean, low, high = np.array([(m.mean, m.low, m.high) for _, m in along], float).T
        if is_scale:
            ax.fill_between(xs, low, high, color=colour, alpha=0.2, lw=0)
        else:  # nothing lies between two names
            xs = xs + (number - (len(curves) - 1) / 2) * 0.4 / len(curves)
            ax.vlines(xs, low, high, color=colour, alpha=0.4, lw=4)
        label = name if len(curves) <= _MOST_IN_LEGEND else ""
        ax.plot(xs, mean, marker + "-" * is_scale, color=colour, ms=4, label=label)
        shares = [covers_share(m.setting) if measure == "converged" else None for _, m in along]
        if None not in shares:
            label = "Cover's formula" * (number == len(curves) - 1)
            ax.plot(xs, np.array(shares), "--" if is_scale else "_", c="black", lw=1, label=label)
    if ax.get_legend_handles_labels()[0]:
        title = ", ".join(literal(key, 40) for key in others)
        ax.legend(title=title, frameon=False, fontsize=9, title_fontsize=9)
    _name_measure(ax, sweep, measure)
    title = textwrap.fill(literal(sweep.plan.description.rstrip("."), 200), 64)
    ax.set_title(title, size=11)
    return plain(ax, xlabel=literal(x, 60))


def pareto_fronts(sweep: Sweep, *, measure: str | None = None) -> Figure:
    """A measure against bits, cycles and energy. The line joins the settings that none beats."""
    measure, means, keys = sweep.measure_named(measure), sweep.means(measure), _varying(sweep)
    figure = Figure((11, 3.9), layout="constrained")
    for ax, cost in zip(figure.subplots(1, 3, sharey=True), COSTS, strict=True):
        front = sweep.front(cost, measure=measure)
        costs = [each.costs[cost] for each in means]
        ax.plot(costs, [each.mean for each in means], "o", color=GREY, ms=3, alpha=0.6)
        xs = [each.costs[cost] for each in front]
        mean, low, high = np.array([(m.mean, m.low, m.high) for m in front], float).reshape(-1, 3).T
        ax.vlines(xs, low, high, color=BLUE, alpha=0.4, lw=2)
        ax.plot(xs, mean, "o-", drawstyle="steps-post", color=BLUE, ms=4)
        if 0 < 20 * min(costs) < max(costs):
            ax.set_xscale("log")
            ax.xaxis.set_minor_formatter(NullFormatter())
        else:
            ax.xaxis.set_major_locator(MaxNLocator(5, integer=cost != "energy"))
        ax.xaxis.set_major_formatter(
            EngFormatter("J") if cost == "energy" else EngFormatter(sep="")
        )
        plain(ax, xlabel=_COST_NAMES[cost]).margins(0.18, 0.1)
        _name_front(ax, front, cost, keys)
    _name_measure(figure.axes[0], sweep, measure)
    named = ", ".join(literal(key, 40) for key in keys)
    figure.suptitle(f"Pareto fronts{f', labelled with {named}' * bool(named)}", size=11)
    return figure


def _name_front(ax: Axes, front: list[Mean], cost: str, keys: list[str]) -> None:
    """From the best down, passing over any whose name would cover another's."""
    ax.autoscale_view()
    taken: list[Any] = []
    for each in reversed(front):
        place = each.costs[cost], each.mean
        within = (ax.transScale + ax.transLimits).transform(place)
        if all((np.abs(within - other) > (0.16, 0.05)).any() for other in taken):
            taken.append(within)
            name = _name(each, keys)
            has_room = within[0] > len(name) * _LETTER_WIDTH
            offset, side = ((-3, 4), "right") if has_room else ((5, -11), "left")
            text = ax.annotate(name, place, offset, textcoords="offset points", ha=side, size=8)
            text.set_in_layout(False)


def _varying(sweep: Sweep) -> list[str]:
    settings = sweep.plan.settings
    return [key for key in sweep.plan.keys if settings[0].values[key] != settings[-1].values[key]]


def _name(mean: Mean, keys: Sequence[str]) -> str:
    return ", ".join(literal(as_text(mean.setting.values[key])) for key in keys)


def _name_measure(ax: Axes, sweep: Sweep, measure: str) -> None:
    seeds = len(sweep.plan.seeds)
    method = f"\nmean of {seeds:,} seeds, 95% interval" * (seeds > 1)
    ax.set_ylabel(measure.replace("_", " ") + method)
    if measure in SHARES:
        ax.yaxis.set_major_formatter(PercentFormatter(1))


def _magnitudes(values: list[Any]) -> list[float] | None:
    """Of numbers, times or frequencies."""
    if all(type(value) in (int, float) for value in values):
        return values
    for parse in (seconds, hertz):
        try:
            return [float(parse(value)) for value in values]
        except ValueError:
            continue
    return None


def _lay_out(ax: Axes, values: list[Any]) -> tuple[list[float], bool]:
    """Where each value lies on the x axis, and whether that is a scale or a row of names."""
    texts, found = list(map(as_text, values)), _magnitudes(values)
    names = {text: float(place) for place, text in enumerate(dict.fromkeys(texts))}
    places = found if found and len(names) > 1 else [names[text] for text in texts]
    ticks, is_scale = dict(sorted(zip(places, texts, strict=True))), places is found
    steps = np.array(list(ticks), float)
    # Logarithmic if that spaces the values more evenly.
    is_log = is_scale and steps[0] > 0 and len(steps) > 2
    is_log = (
        is_log and _unevenness(np.log(steps)) < _unevenness(steps) and steps[-1] >= 16 * steps[0]
    )
    if is_log:
        ax.set_xscale("log")
        ax.minorticks_off()
    if not is_scale:
        ax.set_xlim(-0.5, len(names) - 0.5)
    if is_scale and not is_log and places is values:
        ax.xaxis.set_major_locator(
            MaxNLocator(10, steps=[1, 2, 5, 10], integer=not (steps % 1).any())
        )
    elif len(ticks) <= _MOST_TICKS * (1 if is_scale else 3):
        labels = [literal(text) for text in ticks.values()]
        is_crowded = max(map(len, labels)) * len(labels) > 56
        slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if is_crowded else {}
        ax.set_xticks(list(ticks), labels, **slant)
    return places, is_scale


def _unevenness(steps: Any) -> float:
    return float(np.diff(steps).max() / (steps[-1] - steps[0]))
