"""The command `timing`, and the warning that `train` and `stream` give of too fast a clock."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import emulator
from emulator.cli import completion, terminal
from emulator.cli.options import JsonOption, SetOption, open_machine, overrides, require_apart
from emulator.errors import InputError

if TYPE_CHECKING:
    from emulator.machine.hardware import Hardware


def clock_notes(machine: "emulator.Machine", hardware: "Hardware") -> list[str]:
    """The work is done by now, so a technology file that has gone is no reason to fail."""
    from emulator.analyses.timing import clock_warning
    from emulator.costs.estimates import size_of

    try:
        peak = machine.history.with_peak()[1] if machine.is_wired else 0
        return list(filter(None, [clock_warning(size_of(hardware, peak))]))
    except InputError as error:
        return [f"the clock could not be checked: {error}"]


def timing(
    program: Annotated[
        str,
        typer.Argument(
            metavar="PROGRAM|RUN",
            help="A program, or a run.",
            autocompletion=completion.programs_and_files,
        ),
    ],
    rate: Annotated[
        str | None, typer.Option(help='Size the machine for this frame rate, as in "10 kHz".')
    ] = None,
    deadline: Annotated[
        str | None, typer.Option(help='Size it to answer within this time, as in "50 us".')
    ] = None,
    learn: Annotated[bool, typer.Option("--learn", help="Size it to learn as it goes.")] = False,
    technology: Annotated[
        str | None, typer.Option(help="cmos-45nm, ice40, relays-1960, or a .toml file.")
    ] = None,
    data: Annotated[
        Path | None,
        typer.Option(help="A program's training data; for a run, what sizing tests on."),
    ] = None,
    chart: Annotated[
        Path | None, typer.Option(help="Draw the pipeline chart here (PNG, SVG or PDF).")
    ] = None,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """How fast can it be clocked, where does the time go, and what does an answer cost?"""
    from emulator.views import timing_text

    require_apart([chart], Path(program), data)
    given = {"clock.technology": technology, "sensor.rate": rate, "sensor.deadline": deadline}
    changes = overrides(settings) | {key: each for key, each in given.items() if each is not None}
    machine, is_run = open_machine(program, changes)
    if data and not is_run:
        machine, data = machine.copy({"training.data": data}), None
    with terminal.announcing_compilation():
        found = emulator.timing(machine)
        if chart:
            emulator.figures.save(emulator.figures.pipeline_chart(machine), chart)
        is_sized = rate is not None or deadline is not None or learn
        sizing = emulator.size_for(machine, learn=learn, data=data) if is_sized else None
    if as_json:
        terminal.show_json(timing_text.as_object(found) | {"sizing": timing_text.as_object(sizing)})
        return
    terminal.print_lines(timing_text.timing_lines(found))
    terminal.print_lines(timing_text.sizing_lines(sizing) if sizing else ())
