"""A stream's timeline."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from emulator.api import StreamReport
from emulator.views.drawing import BLUE, GREEN, ORANGE, RED, plain
from hardware_models.vectors import Array


def _recent_share(part: Array, whole: Array) -> Array:
    """Over the last twentieth of the stream, and no fewer than 10 steps."""
    window = np.ones(max(10, len(whole) // 20))
    parts, wholes = (np.convolve(each, window)[: len(whole)] for each in (part, whole))
    share: Array = parts / np.where(wholes > 0, wholes, np.nan)
    return share


def timeline(report: StreamReport) -> Figure:
    """Latency, queue, drops and accuracy against emulated time."""
    line, is_scored = report.timeline, report.accuracy is not None
    time, served = line["cycle"] / report.frequency, line["processed"] > 0
    figure = Figure((9, 7 if is_scored else 5.5), layout="constrained")
    latency, queue, drops, *rest = figure.subplots(4 if is_scored else 3, sharex=True)
    latency.plot(
        time[served], line["worst_latency"][served] / report.frequency, ".", ms=3, color=BLUE
    )
    if report.deadline is not None:
        latency.axhline(report.deadline, color=RED, ls="--", lw=1, label="deadline")
        latency.legend(frameon=False, loc="lower right")
    title = (
        f"{report.offered:,} frames offered, {report.processed:,} processed, {report.dropped:,} "
        "dropped"
    )
    plain(latency, ylabel="worst latency", title=title, ylim=(0, 1.05 * latency.get_ylim()[1]))
    latency.yaxis.set_major_formatter(EngFormatter("s"))
    queue.fill_between(time, line["peak_queue"], step="post", color=ORANGE, lw=0)
    plain(queue, ylabel="frames waiting", ylim=(0, max(1, report.peak_queue) * 1.05))
    queue.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    shares = [(drops, "dropped lately", RED, line["offered"] - line["processed"], line["offered"])]
    shares += [(ax, "right lately", GREEN, line["right"], line["labelled"]) for ax in rest]
    for ax, name, colour, part, whole in shares:
        ax.plot(time, _recent_share(part, whole), color=colour)
        plain(ax, ylabel=name, ylim=(-0.03, 1.03)).yaxis.set_major_formatter(PercentFormatter(1))
    figure.axes[-1].set_xlabel("emulated time")
    figure.axes[-1].xaxis.set_major_formatter(EngFormatter("s"))
    return figure
