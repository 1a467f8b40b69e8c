"""The command `stream`."""

import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.keeping import Destination
from emulator.cli.options import (
    EngineOption,
    JsonOption,
    LabelsOption,
    MachineArgument,
    SetOption,
    names_a_run,
    open_machine,
    overrides,
    require_apart,
)
from emulator.cli.timing import clock_notes
from emulator.errors import InputError, counted
from emulator.files import naming, replacing


def stream(
    run: MachineArgument,
    source: Annotated[
        str, typer.Argument(help='A file or folder, "-" for standard input, or "scene".')
    ],
    learn: Annotated[
        bool, typer.Option("--learn", help="Answer each frame, then learn from it.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(help='Write each answer and its stamps here, as CSV; "-" prints them.'),
    ] = None,
    save: Annotated[
        Path | None, typer.Option(metavar="RUN", help="With --learn, save here, not back to RUN.")
    ] = None,
    labels: LabelsOption = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the timeline here (PNG, SVG or PDF).")
    ] = None,
    live: Annotated[
        bool, typer.Option("--live", help="Watch the retina, the answer and the queue.")
    ] = False,
    pace: Annotated[
        float, typer.Option(min=0.01, help="With --live, frames shown in a second.")
    ] = 30,
    engine: EngineOption = "burst",
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Feed a machine in emulated time: does it keep up, what does it drop, how late is it?"""
    from emulator.views import live as live_view
    from emulator.views import stream_text

    is_pipe = source == "-" or (
        Path(source).exists() and not (Path(source).is_file() or Path(source).is_dir())
    )
    prints = str(out) == "-" or (is_pipe and out is None and not as_json and not live)
    if prints and as_json:
        raise InputError("--json prints one object and nothing else: give --out a file")
    if save and not learn:
        raise InputError("--save belongs to --learn: without it the machine does not change")
    require_apart(
        [None if prints else out, plot, save if save and save != Path(run) else None],
        Path(run),
        Path(source),
        labels,
    )
    save = save or (Path(run) if learn and names_a_run(run) else None)
    destination = Destination(save) if save else None
    machine, _ = open_machine(run, {})
    if plot:
        from emulator.views.drawing import format_of

        format_of(plot)
    changes = overrides(settings)

    with contextlib.ExitStack() as stack:
        if destination:
            stack.enter_context(_saving(machine, destination, is_pipe=is_pipe))
        stack.enter_context(terminal.announcing_compilation())
        watchers: list[Callable[[emulator.TimedAnswers], None]] = []
        if prints:
            watchers.append(stream_text.AnswerSheet(sys.stdout).add)
        elif out:
            watchers.append(stack.enter_context(_answers_file(out, at_once=is_pipe)))
        if live:
            watchers.append(stack.enter_context(live_view.watching(pace)))
        report_progress = None if live or prints else stack.enter_context(terminal.progress())

        def on_answers(answers: "emulator.TimedAnswers") -> None:
            for watch in watchers:
                watch(answers)

        def on_progress(offered: int) -> None:
            if report_progress:
                report_progress(f"{counted(offered, 'frame')} offered", offered, None)

        try:
            report = machine.stream(
                source,
                labels,
                learn=learn,
                settings=changes,
                engine=engine,
                on_answers=on_answers if watchers else None,
                on_progress=on_progress,
            )
        except emulator.Interrupted as interruption:
            report = interruption.result

    if plot:
        from emulator.views import drawing, stream_figures

        drawing.save(stream_figures.timeline(report), plot)
    notes = report.notes + clock_notes(machine, report.hardware)
    terminal.say(*notes)
    if as_json:
        terminal.show_json(stream_text.stream_object(report) | {"notes": notes})
    else:
        with contextlib.redirect_stdout(sys.stderr if prints else sys.stdout):
            terminal.show_facts(stream_text.stream_facts(report, learn=learn))
        if learn:
            terminal.say(
                f"Saved {save}" if save else "Not saved: add --save NAME.run to keep the machine."
            )
    if report.interrupted:
        raise typer.Exit(130)


@contextlib.contextmanager
def _saving(
    machine: "emulator.Machine", destination: Destination, *, is_pipe: bool
) -> Iterator[None]:
    """After trouble, a file can be streamed again from the start, but a pipe's frames are gone."""
    first_cycle = machine.cycle
    try:
        yield
    except (InputError, OSError, MemoryError, KeyboardInterrupt):
        if machine.cycle != first_cycle and is_pipe:
            destination.save(machine)
            terminal.say(f"Saved {destination.path}, with what was learnt before the trouble")
        elif machine.cycle != first_cycle:
            terminal.say(f"The stream was cut short, so {destination.path} is as it was")
        raise
    destination.save(machine)


@contextlib.contextmanager
def _answers_file(
    path: Path, *, at_once: bool
) -> Iterator[Callable[["emulator.TimedAnswers"], None]]:
    """A pipe's answers can't be made again, and are awaited, so they go straight to the file.

    It is opened for the first answer, so that a stream that is refused leaves it as it was.
    """
    from emulator.views.stream_text import AnswerSheet

    with naming(path), contextlib.ExitStack() as stack:

        @functools.cache
        def sheet() -> AnswerSheet:
            opened = (
                path.open("w", encoding="utf-8", newline="") if at_once else replacing(path, "w")
            )
            return AnswerSheet(stack.enter_context(opened))

        yield lambda answers: sheet().add(answers)
