"""The command `inspect`."""

from typing import Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import JsonOption, RunArgument


def inspect(
    run: RunArgument,
    weights: Annotated[bool, typer.Option("--weights", help="Show the registers.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Look inside a saved run."""
    from emulator.views import registers, summaries

    machine = emulator.load(run)
    if as_json:
        shown = {"weights": machine.weights.tolist()} if weights else {}
        terminal.show_json({"classes": machine.classes, "cycles": machine.cycle, **shown})
    elif weights:
        terminal.print_lines(registers.register_lines(machine, machine.weights))
    else:
        terminal.show_facts(
            {"machine": summaries.describe(machine), "cycles": f"{machine.cycle:,}"}
        )
