"""A timing diagram of some cycles."""

import itertools

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emulator.api import History, Machine
from emulator.errors import InputError
from emulator.history.waves import Value, Wire
from emulator.history.wirings import waves_of
from emulator.views.drawing import BLUE, GREEN, GREY, ORANGE, axes, literal

_MOST_CYCLES, _MOST_REGISTERS = 10**6, 4
_CHARACTERS_ACROSS = 110
_COLOURS = {"writes": ORANGE, "registers": ORANGE, "decision": GREEN}


def _third_frames_end(history: History, start: int) -> int:
    table = next(history.timetables(start + 1), None)
    if table is None:
        return start
    ends = table.finished[table.finished > start][:3]
    busy = 2 * sum(stage.latency for stage in table.hardware.stages)
    return min(int(ends[-1]), start + 2 * busy, start + _MOST_CYCLES) - 1


def timing_diagram(
    machine: Machine, ax: Axes | None = None, *, start: int = 0, end: int | None = None
) -> Axes:
    """Cycles `start` to `end`; by default, three frames' worth."""
    history = machine.history
    end = _third_frames_end(history, start) if end is None else end
    if not 0 <= end - start < _MOST_CYCLES:
        raise InputError(
            f"a timing diagram shows 1 to {_MOST_CYCLES:,} cycles, got {end - start + 1:,}"
        )
    is_tiny = history.shape[0] * history.shape[1] <= _MOST_REGISTERS
    waves = waves_of(history, list(np.ndindex(history.shape)) if is_tiny else [])
    signals, strobes = waves.telling(start, end)
    wires = [
        *(waves.frame, *waves.busy.values(), *signals),
        *(waves.answer, *strobes, *waves.registers.values()),
    ]
    traces: dict[Wire, list[tuple[int, Value]]] = {wire: [] for wire in wires}
    for cycle, changes in waves.changes(start, end):
        for wire in traces.keys() & changes.keys():
            traces[wire].append((cycle, changes[wire]))
    ax, cycles = axes(ax, (11, 0.3 * len(wires) + 1.3)), end + 1 - start
    if has_clock := cycles <= 250:
        ticks = np.arange(2 * cycles + 1)
        ax.step(start + ticks / 2, 1.3 - 0.6 * (ticks % 2), where="post", color=GREY, lw=0.7)
    for row, (wire, trace) in enumerate(traces.items()):
        colour, closed = _COLOURS.get(wire.group, BLUE), [*trace, (end + 1, trace[-1][1])]
        if wire in waves.pulses:
            times, levels = np.array(closed).T
            ax.step(times, 0.6 * levels - row - 0.3, where="post", color=colour, lw=1)
            ax.fill_between(
                times,
                -row - 0.3,
                0.6 * levels - row - 0.3,
                step="post",
                color=colour,
                alpha=0.2,
                lw=0,
            )
            continue
        spans = [
            (begins, ends - begins, value)
            for (begins, value), (ends, _) in itertools.pairwise(closed)
            if value is not None
        ]
        ax.broken_barh(
            [span[:2] for span in spans],
            (-row - 0.3, 0.6),
            facecolor=f"{colour}18",
            edgecolor=colour,
            lw=0.6,
        )
        for begins, length, value in spans:
            text = literal(
                machine.classes[int(value)]
                if wire is waves.answer and machine.program.has_classes
                else value
            )
            if len(text) + 0.5 <= length / cycles * _CHARACTERS_ACROSS:
                ax.text(begins + length / 2, -row - 0.03, text, ha="center", va="center", size=8)
    names = ["clock"] * has_clock + [
        wire.name.replace("_", " ", 1).replace("_", "," if wire.group == "registers" else " ")
        for wire in wires
    ]
    ax.set_yticks(range(has_clock, -len(wires), -1), names)
    ax.tick_params(axis="y", length=0)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))
    ax.grid(axis="x", color="#e6e8ec")
    ax.set(
        xlim=(start, end + 1),
        ylim=(0.4 - len(wires), has_clock + 0.6),
        xlabel="cycle",
        title="Timing diagram",
        axisbelow=True,
    )
    return ax
