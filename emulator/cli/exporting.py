"""The command `export`."""

from pathlib import Path
from typing import Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.options import JsonOption, MachineArgument, SetOption, open_machine, overrides
from emulator.errors import InputError, counted


def export(
    run: MachineArgument,
    verilog: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write Verilog here, with a test bench and its vectors."),
    ] = None,
    vectors: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write golden vectors here, for other RTL.")
    ] = None,
    frames: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Vectors for the first N frames only.")
    ] = None,
    max_mib: Annotated[float, typer.Option(min=0, help="Where the vectors are cut.")] = 100,
    settings: SetOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write a machine as Verilog, or its run as vectors to check other hardware against."""
    if not (verilog or vectors):
        raise InputError("give --verilog DIR, --vectors DIR or both")
    machine, is_run = open_machine(run, overrides(settings))
    writers = {vectors: emulator.write_vectors, verilog: emulator.write_verilog}
    folders = list(filter(None, dict.fromkeys([verilog, vectors])))
    with terminal.announcing_compilation():
        if not is_run:
            machine.train()
        for folder in folders:
            written = writers[folder](machine, folder, frames=frames, max_mib=max_mib)
    terminal.say(*written.notes)
    if as_json:
        named = list(map(str, folders))
        terminal.show_json({"folders": named, "frames": written.frames, "notes": written.notes})
    else:
        terminal.say(*(f"Wrote {each}, for {counted(written.frames, 'frame')}" for each in folders))
