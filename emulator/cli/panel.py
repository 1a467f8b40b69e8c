"""The command `panel`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from emulator.cli import terminal
from emulator.cli.options import SetOption, open_machine, overrides
from emulator.extras import require


def panel(
    machine: Annotated[
        str, typer.Argument(metavar="[PROGRAM|RUN]", help="A bundled name, a program or a run.")
    ] = "letters",
    data: Annotated[Path | None, typer.Option(help="Examples, in place of its own.")] = None,
    settings: SetOption = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 1958 or, if taken, any.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Whether to open the page.")] = True,
) -> None:
    """Put a machine's front panel in the browser: draw, teach, step and rewind."""
    for module in ("starlette", "uvicorn", "tomli_w"):
        require(module, "the front panel")
    from emulator.panel.desk import Desk
    from emulator.panel.server import Server

    with terminal.announcing_compilation():
        desk = Desk(open_machine(machine, overrides(settings, data=data))[0], machine)
        server = Server(desk, port)
        print(server.url, flush=True)
        terminal.say("The front panel is at that address, on this computer only. Ctrl-C ends it.")
        if browser and sys.stdout.isatty():
            typer.launch(server.url)
        server.serve_until_stopped()
