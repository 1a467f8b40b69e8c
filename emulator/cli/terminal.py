"""Results to standard output; progress and notes to standard error."""

import contextlib
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from emulator.errors import printable

_PLAIN_PROGRESS_SECONDS = 5


def show_facts(facts: dict[str, str]) -> None:
    """Two columns. Nothing in them is read as markup."""
    if not sys.stdout.isatty():
        from emulator.views.summaries import fact_lines

        print_lines(fact_lines(facts))
        return
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table.grid(Column(style="bold", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for row in facts.items():
        table.add_row(*(Text(printable(cell)) for cell in row))
    Console().print(table)


def show_json(result: dict[str, Any]) -> None:
    print(json.dumps(result))


def say(*notes: str) -> None:
    """A note that no one can hear is no reason to give up the work."""
    try:
        for note in notes:
            print(printable(note), file=sys.stderr, flush=True)
    except OSError:
        silence(sys.stderr)


def silence(stream: IO[str]) -> None:
    """Send what a broken stream still holds, and all that follows, nowhere."""
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def print_lines(lines: Iterable[str]) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        has_spoken = False

        def on_start(self, started: Any) -> None:
            if not self.has_spoken and started.data["dispatcher"].stats.cache_path:
                say("Compiling this kind of machine; later runs will start at once…")
            elif not self.has_spoken:
                say("Compiling this kind of machine; to keep the result, set NUMBA_CACHE_DIR…")
            self.has_spoken = True

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


@contextlib.contextmanager
def progress(*, from_the_start: bool = False) -> Iterator[Callable[[str, int, int | None], None]]:
    """Gives `report(text, done, total)`: a bar on a terminal, else a line now and then."""
    if not sys.stderr.isatty():
        due = time.monotonic() + (0 if from_the_start else _PLAIN_PROGRESS_SECONDS)

        def report(text: str, done: int, total: int | None) -> None:
            nonlocal due
            if time.monotonic() >= due:
                say(text)
                due = time.monotonic() + (0 if from_the_start else _PLAIN_PROGRESS_SECONDS)

        yield report
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = BarColumn(), "{task.description}", TimeElapsedColumn()
    bar = Progress(
        *columns, console=Console(stderr=True), transient=not from_the_start, redirect_stdout=False
    )
    bar.start()
    try:
        task = bar.add_task("starting", total=None)
        yield lambda text, done, total: bar.update(
            task, description=text, completed=done, total=total
        )
    finally:
        try:
            bar.stop()
        except OSError:  # the terminal has been closed, and the run is yet to be saved
            silence(sys.__stderr__ or sys.stderr)
