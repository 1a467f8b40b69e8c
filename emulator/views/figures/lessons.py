"""How a lesson went."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from emulator.api import Machine
from emulator.errors import InputError
from emulator.history.steps import corrections_by_pass
from emulator.loader.lessons import score, stored_examples
from emulator.views.drawing import BLUE, axes, literal, plain

_MOST_NAMED, _MOST_NUMBERED = 40, 16
_STRETCHES, _MOMENTS, _MOST_SCORED = 50, 30, 1000


def learning_curve(machine: Machine, ax: Axes | None = None) -> Axes:
    """Corrections in each pass or, for a run of few passes or with streams, frame by frame."""
    history, ax = machine.history, axes(ax)
    if history.hardware.network and (drawn := _measured_curve(machine, ax)):
        return drawn
    counts = corrections_by_pass(history)
    has_stream = any(block.episode.kind == "stream" for block in history.blocks)
    if not has_stream and (len(counts) > 3 or history.frames < 10 * _STRETCHES):
        ax.plot(
            np.arange(len(counts)) + 1,
            counts,
            "o-" if len(counts) <= 60 else "-",
            color=BLUE,
            ms=4,
            clip_on=False,
        )
        plain(ax, xlabel="pass", ylabel="corrections")
        ax.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    else:
        edges = np.unique(np.linspace(0, history.frames, _STRETCHES + 1).astype(int))
        found = sum(
            np.histogram(table.block.first_frame + np.flatnonzero(table.corrected), edges)[0]
            for table in history.timetables()
        )
        ax.stairs(100 * found / np.diff(edges), edges, baseline=None, color=BLUE, lw=1.5)
        plain(ax, xlabel="frame", ylabel="frames corrected, %")
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True))
    ax.set(title="Learning curve", ylim=(0, max(1, ax.get_ylim()[1])))
    return ax


def _measured_curve(machine: Machine, ax: Axes) -> Axes | None:
    """A network corrects most frames, so its curve is its score on the examples, now and then."""
    history, examples = machine.history, stored_examples(machine.run)
    if not examples:
        return None
    examples = examples.thinned(_MOST_SCORED)
    cycles, twin = (
        np.linspace(-1, history.cycles, _MOMENTS).astype(np.int64),
        history.hardware.copy(),
    )
    twin.core.pocket, scores = None, []
    for weights in history.at_each(cycles.tolist()):
        twin.core.registers[:, : twin.core.inputs] = weights
        found = score(twin, examples)
        assert found
        wrong = {} if found.accuracy is None else {"wrong answers, %": 100 * (1 - found.accuracy)}
        scores.append(found.measures | wrong)
    if not scores[-1]:
        return None
    name = next(iter(scores[-1]))
    values = np.array([each.get(name, np.nan) for each in scores])
    ax.plot(cycles, values, "o-", color=BLUE, ms=3)
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    if np.nanmin(values) > 0 and np.nanmax(values) > 30 * np.nanmin(values):
        ax.set_yscale("log")
    else:
        ax.set_ylim(bottom=0)
    return plain(ax, xlabel="cycle", ylabel=name.replace("_", " "), title="Learning curve")


def confusion_matrix(machine: Machine, ax: Axes | None = None) -> Axes:
    """Of the latest lesson's test frames or, with none, its training frames."""
    lesson = machine.lesson
    if not (lesson and (found := lesson.test or lesson.train) and found.confusion):
        raise InputError("a confusion matrix needs a finished lesson on classes")
    counts, ax = np.array(found.confusion), axes(ax, (5, 4.4))
    ax.imshow(counts, cmap="Blues", vmin=0, interpolation="nearest")
    if len(counts) <= _MOST_NAMED:
        names = [literal(label, 16) for label in lesson.classes]
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        is_crowded = max(map(len, names)) * len(names) > 36
        ax.set_xticks(range(len(names)), names, **(slant if is_crowded else {}))  # type: ignore[arg-type]
        ax.set_yticks(range(len(names)), names)
    for row, column in np.argwhere(counts) if len(counts) <= _MOST_NUMBERED else ():
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        ax.text(
            column,
            row,
            str(counts[row, column]),
            ha="center",
            va="center",
            color=colour,
            size=min(10, 75 / len(counts)),
        )
    title = f"{'Test' if lesson.test else 'Training'} frames: {found.accuracy:.1%} right"
    ax.set(xlabel="answer", ylabel="true class", title=title)
    return ax
