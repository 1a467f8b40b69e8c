"""The command `report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import JsonOption, RunArgument, require_apart
from emulator.files import replacing


def report(
    run: RunArgument,
    out: Annotated[
        Path | None, typer.Option(help="The page. Default: the run's name, ending in .html.")
    ] = None,
    figures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write each figure here, as a file.")
    ] = None,
    kind: Annotated[
        Literal["svg", "png", "pdf"], typer.Option("--format", help="Of those files.")
    ] = "svg",
    as_json: JsonOption = False,
) -> None:
    """Write one self-contained HTML page on a run."""
    from emulator.views.figures.boundaries import has_two_inputs
    from emulator.views.report import boundary_gif

    out = out or run.with_suffix(".html")
    require_apart([out], run)
    machine, written = emulator.load(run), [out]
    with terminal.announcing_compilation():
        emulator.write_report(machine, out)
        if figures:
            figures.mkdir(parents=True, exist_ok=True)
            for draw in emulator.figures.gallery(machine):
                written.append(figures / f"{draw.__name__}.{kind}")
                emulator.figures.save(draw(machine), written[-1])
            if has_two_inputs(machine):
                written.append(figures / "decision_boundary.gif")
                with replacing(written[-1]) as file:
                    file.write(boundary_gif(machine))
    if as_json:
        terminal.show_json({"files": list(map(str, written))})
    else:
        terminal.say(*(f"Wrote {path}" for path in written))
