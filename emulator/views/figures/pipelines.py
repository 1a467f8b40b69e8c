"""Which frame is in which stage, cycle by cycle."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from emulator.analyses.cycles import chart_of
from emulator.analyses.outlines import outline_of
from emulator.analyses.timing import CHARTED
from emulator.api import Machine
from emulator.views.drawing import PALETTE, axes


def pipeline_chart(
    machine: Machine, ax: Axes | None = None, *, corrected: tuple[bool, ...] = CHARTED
) -> Axes:
    """Labelled frames that follow one another at once; `corrected` has an entry for each."""
    size = outline_of(machine)[0]
    names, spans = [stage.name for stage in size.stages], chart_of(size, corrected)
    ax, cycles = axes(ax, (11, 1.3 + 0.35 * len(names))), max(sum(span[2:]) for span in spans)
    for frame, stage, start, length in spans:
        row, colour = names.index(stage), PALETTE[frame % len(PALETTE)]
        label = f"frame {frame}{', corrected' * corrected[frame]}" if stage == names[0] else None
        # A pipelined sum overlaps the next, so odd frames sit a little lower.
        offset = 0.1 * (frame % 2 - 0.5)
        ax.barh(
            row + offset,
            length,
            0.6,
            left=start,
            color=colour,
            alpha=0.85,
            label=label,
            ec=colour,
            lw=0.6,
        )
    ax.set_yticks(range(len(names)), names)
    ax.spines[["top", "right", "left"]].set_visible(False)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x", color="#e6e8ec")
    ax.xaxis.set_major_locator(MaxNLocator(12, integer=True, steps=[1, 2, 5, 10]))
    ax.legend(frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    ax.set(xlim=(0, cycles), ylim=(len(names) - 0.5, -0.5), xlabel="cycle", axisbelow=True)
    ax.set_title("Pipeline chart")
    return ax
