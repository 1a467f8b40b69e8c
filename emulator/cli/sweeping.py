"""The command `sweep`."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import JsonOption, LabelsOption, SetOption, overrides, require_apart
from emulator.errors import counted

if TYPE_CHECKING:
    from emulator.sweeps.plans import Plan
    from emulator.sweeps.runner import SweepProgress


def sweep(
    program: Annotated[
        str,
        typer.Argument(
            help="A program or a sweep file; or a bundled sweep: weight-bits, a-units, "
            "a-units-removed, teacher-error, capacity."
        ),
    ],
    out: Annotated[
        Path, typer.Option(help="A CSV file with a row for each point. A sweep goes on from it.")
    ],
    vary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KEY=A,B…",
            help="A key and its values: 4,8,16 or 2..8 or 0..1:0.25 or 16..1024:x2. Repeat it for "
            "a grid.",
        ),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help="How many seeds, from the program's own on.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes. Default: one for each core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Train every point on this.")] = None,
    test: Annotated[Path | None, typer.Option(help="Test every point on this.")] = None,
    labels: LabelsOption = None,
    measure: Annotated[
        str | None, typer.Option(help="The column to sum up and plot. Default: the accuracy.")
    ] = None,
    summary: Annotated[
        Path | None, typer.Option(help="Write each setting's mean and fronts here, as CSV.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(help="Draw the measure against the first varied key.")
    ] = None,
    pareto: Annotated[
        Path | None, typer.Option(help="Draw it against bits, cycles and energy.")
    ] = None,
    restart: Annotated[
        bool, typer.Option("--restart", help="Discard the results that are in --out.")
    ] = False,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Train a machine for each combination of some keys' values, and each seed."""
    from emulator.sweeps.plans import plan_sweep
    from emulator.sweeps.values import parse_varied
    from emulator.views import sweep_text

    fixed = overrides(settings, data=data, test=test, labels=labels)
    plan = plan_sweep(program, parse_varied(vary or []), seeds, fixed)
    require_apart([out, summary, plot, pareto], Path(program))
    for path in filter(None, [summary, plot, pareto]):
        plan.require_apart(path)
    if summary:
        sweep_text.require_no_other_file(summary)
    if plot or pareto:
        from emulator.views.drawing import format_of

        for picture in filter(None, [plot, pareto]):
            format_of(picture)

    found = _run(plan, out, restart, workers, scheduler)
    is_whole = len(found.rows) == len(plan.points)
    terminal.say(*sweep_text.notes(found))
    if is_whole:
        terminal.say(f"Saved {out}")
        if summary:
            sweep_text.write_summary(found, measure, summary)
        if plot:
            emulator.figures.save(emulator.figures.sweep_curves(found, measure=measure), plot)
        if pareto:
            emulator.figures.save(emulator.figures.pareto_fronts(found, measure=measure), pareto)
    else:
        terminal.say(
            f"Interrupted after {len(found.rows):,} of {counted(len(plan.points), 'point')}; "
            f"the same command{', less --restart,' * restart} goes on from there"
        )
    if as_json:
        terminal.show_json(sweep_text.sweep_object(found, measure))
    elif is_whole:
        terminal.print_lines(sweep_text.summary_lines(found, measure))
    if not is_whole:
        raise typer.Exit(130)


def _run(
    plan: "Plan", out: Path, restart: bool, workers: int | None, scheduler: str | None
) -> "emulator.Sweep":
    from emulator.sweeps.runner import run_sweep
    from emulator.views.sweep_text import ProgressText

    for name in ("distributed.client", "tornado.application") if scheduler else ():
        logging.getLogger(name).disabled = True  # pages of tracebacks for one lost connection
    text_of = ProgressText()
    with terminal.progress() as report:

        def on_progress(now: "SweepProgress") -> None:
            report(text_of(now), now.done, now.total)

        try:
            return run_sweep(
                plan,
                out,
                restart=restart,
                workers=workers,
                scheduler=scheduler,
                on_progress=on_progress,
            )
        except emulator.Interrupted as interruption:
            so_far: emulator.Sweep = interruption.result
            return so_far
