"""The `neurocomputer` command. Commands import what they need when run, so that help is quick."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import emulator
from emulator.cli import (
    completion,
    debugging,
    exporting,
    inspecting,
    panel,
    reporting,
    simplifying,
    starting,
    streaming,
    sweeping,
    timing,
    training,
)
from emulator.cli.ending import with_no_traceback

app = typer.Typer(
    help="Rosenblatt's perceptron as a physical machine, emulated to the bit and the cycle.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    starting.demo,
    starting.programs,
    starting.new,
    starting.schema,
    training.train,
    training.predict,
    streaming.stream,
    inspecting.inspect,
    debugging.debug,
    reporting.report,
    panel.panel,
    simplifying.simplify,
    sweeping.sweep,
    timing.timing,
    exporting.export,
):
    app.command()(command)


@app.callback()
def _load_plugins(
    plugin: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="First run this Python file, which adds a rule, device or source."
        ),
    ] = None,
) -> None:
    for path in plugin or ():
        emulator.load_plugin(path)


def main() -> None:
    """Exit status: 0 for a result, 2 for bad input, 130 for Ctrl-C."""
    with with_no_traceback():
        sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
        completion.mend_bash_words()
        app(prog_name="neurocomputer")
