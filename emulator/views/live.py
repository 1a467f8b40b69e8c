"""A live view of a stream in the terminal: retina, answer and queue."""

import contextlib
import time
from collections.abc import Callable, Iterator

import numpy as np
from rich.console import Console, RenderableType
from rich.live import Live
from rich.panel import Panel
from rich.table import Table
from rich.text import Text

from emulator.api import TimedAnswers
from emulator.errors import printable
from emulator.program.quantities import with_prefix
from emulator.views.retinas import as_picture
from hardware_models.lens import focus
from hardware_models.vectors import Array

_LARGEST_SIDE = 48
_REDRAWS_A_SECOND = 30
_QUEUE_WIDTH = 24


def _cells(picture: Array) -> Text:
    """Half blocks, so that cells are square; they need no colour."""
    scale = min(1, _LARGEST_SIDE / max(picture.shape))
    rows, columns = (max(1, round(side * scale)) for side in picture.shape)
    lit = focus(picture[None], rows, columns)[0] > (0.45 if scale == 1 else picture.mean())
    lit = np.pad(lit, ((0, rows % 2), (0, 0)))
    return Text(
        "\n".join("".join(" ▀▄█"[n] for n in line) for line in lit[::2] + 2 * lit[1::2]), "yellow"
    )


def _view(timed: TimedAnswers, place: int, processed: int) -> RenderableType:
    answer, label, waiting = timed.answers[place], timed.labels[place], int(timed.queue[place])
    capacity = timed.hardware.program.sensor.queue
    width = min(capacity, _QUEUE_WIDTH)
    filled = -(-waiting * width // max(1, capacity))
    verdict = Text(printable(answer), "bold")
    if timed.values is not None and not timed.hardware.classes.are_taught:
        verdict = Text(" ".join(f"{value:.4g}" for value in timed.values[place, :6]), "bold")
    if label is not None and timed.hardware.classes.are_taught:
        verdict.append(
            *(("  ✓", "green") if answer == label else (f"  ✗ it is {printable(label)}", "red"))
        )
    facts = Table.grid(padding=(0, 2))
    facts.add_row("answer", verdict)
    facts.add_row("queue", Text(f"{'■' * filled}{'·' * (width - filled)} {waiting} of {capacity}"))
    facts.add_row("frame", f"{timed.frames[place]:,}")
    facts.add_row("dropped", f"{timed.frames[place] + 1 - processed:,}")
    facts.add_row("time", with_prefix(timed.arrived[place] / timed.frequency, "s"))
    facts.add_row(
        "latency",
        with_prefix((timed.decided[place] + 1 - timed.arrived[place]) / timed.frequency, "s"),
    )
    both = Table.grid(padding=(0, 2))
    both.add_row(
        Panel(
            _cells(as_picture(timed.hardware, timed.lines[place : place + 1])[0]), title="retina"
        ),
        facts,
    )
    return both


@contextlib.contextmanager
def watching(pace: float) -> Iterator[Callable[[TimedAnswers], None]]:
    """Gives the function to call with answers; it holds them to `pace` a second."""
    processed, due = 0, 0.0
    stride = max(1, round(pace / _REDRAWS_A_SECOND))

    def show(timed: TimedAnswers) -> None:
        nonlocal processed, due
        count, shown = len(timed.frames), -1
        for place in [*range(stride - 1, count - 1, stride), count - 1]:
            time.sleep(max(0, due - time.monotonic()))
            due, shown = time.monotonic() + (place - shown) / pace, place
            screen.update(_view(timed, place, processed + place + 1), refresh=True)
        processed += count

    with Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False) as screen:
        yield show
