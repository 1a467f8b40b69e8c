"""The command `simplify`."""

from pathlib import Path
from typing import Annotated

import typer

import emulator
from emulator.cli import terminal
from emulator.cli.keeping import Destination
from emulator.cli.options import JsonOption, RunArgument, require_apart
from emulator.errors import listed
from emulator.files import replacing

_MOST_PRINTED = 6000  # characters of rules


def simplify(
    run: RunArgument,
    loss: Annotated[
        float, typer.Option(help="Accuracy that may be given up; 0.01 is one point.")
    ] = 0.01,
    test: Annotated[Path | None, typer.Option(help="Report on this data too.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Save the simpler machine here.")
    ] = None,
    rules: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write its rules here.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Prune and narrow a trained machine, and say what it does as rules."""
    from emulator.views.timing_text import as_object, table_lines

    require_apart([out, rules], run, test)
    destination = Destination(out) if out else None
    machine = emulator.load(run)
    with terminal.announcing_compilation(), terminal.progress() as report:
        found = emulator.simplify(
            machine, loss=loss, test=test, on_progress=lambda text: report(text, 0, None)
        )
    if destination:
        destination.save(found.machine)
    if rules and found.rules:
        with replacing(rules, "w") as file:
            file.writelines(f"{line}\n" for line in found.rules)
    terminal.say(
        *found.notes, *["Only a machine of thresholds has rules"] * bool(rules and not found.rules)
    )
    if as_json:
        terminal.show_json(as_object(found))
        return
    noun, form = ("accuracy", ".2%") if machine.program.has_classes else ("RMS error", ".4g")
    rows = []
    for name, before, after in zip(found.before._fields, found.before, found.after, strict=True):
        title = name.replace("cross_", "cross-").replace("_", " ").replace("score", noun)
        if isinstance(before, int):
            rows.append(
                (title, before, after, f"{1 - (after or 0) / before:.0%}" if before else "")
            )
        elif before is not None:
            rows.append((title, format(before, form), format(after, form), ""))
    terminal.print_lines(table_lines(["", "before", "after", "saved"], rows))
    terminal.print_lines([f"Inputs kept: {listed(found.inputs, 40)}", ""] * bool(found.inputs))
    if found.rules and sum(map(len, found.rules)) <= _MOST_PRINTED:
        terminal.print_lines(found.rules)
    elif found.rules and not rules:
        terminal.say(f"The rules are {len(found.rules):,} long lines: --rules FILE writes them")
    terminal.say(f"Saved {out}" if out else "Not saved: add --out NAME.run to keep the machine.")
