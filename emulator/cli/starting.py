"""The commands to start with: `demo`, `programs`, `new` and `schema`."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

import emulator
from emulator.cli import completion, terminal
from emulator.cli.options import JsonOption, SetOption, overrides, require_apart
from emulator.cli.training import teach
from emulator.errors import InputError, listed, quoted
from emulator.files import replacing


def demo(
    out: Annotated[
        Path, typer.Option(help="The report. The run and a picture go beside it.")
    ] = Path("neurocomputer-demo.html"),
) -> None:
    """Teach a machine eight letters, and show what it learnt."""
    from emulator.views import summaries

    run, picture, page = (out.with_suffix(ending) for ending in (".run", ".png", ".html"))
    require_apart([run, picture, page])
    machine = emulator.build("letters")
    terminal.say(machine.program.description)
    lesson = teach(machine, "burst", every_step=True)
    terminal.show_facts(summaries.lesson_facts(machine, lesson))
    if lesson.stop == "interrupted":
        raise typer.Exit(130)
    machine.save(run)
    terminal.say("Drawing…")
    emulator.figures.save(emulator.figures.overview(machine), picture)
    emulator.write_report(machine, page)
    terminal.show_facts({"run": str(run), "picture": str(picture), "report": str(page)})


def programs(
    name: Annotated[
        str | None,
        typer.Argument(
            help="Print this program or technology, to copy and change.",
            autocompletion=completion.bundled_names,
        ),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the bundled programs, or print one."""
    from emulator.program.reading import bundled_programs, read_program

    bundled = bundled_programs()
    if name is not None:
        bundled |= (
            bundled_programs("technologies")
            | bundled_programs("devices")
            | bundled_programs("sweeps")
        )
        if name not in bundled:
            raise InputError(f"there is no program {quoted(name)} among {listed(bundled, 99)}")
        text = bundled[name].read_text("utf-8")
        own_data = (bundled[name].parent / "data").as_posix()
        text = text.replace('"data/', f'"{own_data}/')  # so that a copy still finds it
        print(text, end="") if not as_json else terminal.show_json({"name": name, "text": text})
        return
    descriptions = {each: read_program(path)[1].description for each, path in bundled.items()}
    if as_json:
        terminal.show_json({"programs": descriptions})
    else:
        terminal.print_lines(
            f"{each:<{max(map(len, bundled))}}  {text}" for each, text in descriptions.items()
        )


def new(
    data: Annotated[Path, typer.Argument(help="The data to learn from.")],
    out: Annotated[
        Path | None, typer.Option(metavar="PROGRAM", help="Write it here, not to standard output.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(help="The column to learn: its name, or its number from 1.")
    ] = None,
    settings: SetOption = None,
) -> None:
    """Write a commented program that suits a data file."""
    from emulator.analyses.suggest import suggest_program

    if out and out.is_file() and out.stat().st_size:
        raise InputError(f"{out}: exists, so it is left alone; remove it or choose another name")
    column = int(label) if label and label.isdecimal() else label
    with terminal.announcing_compilation():
        text = suggest_program(
            data, out.resolve().parent if out else Path(), overrides(settings, label=column)
        )
    if out is None:
        print(text, end="")
        return
    with replacing(out, "w") as file:
        file.write(text)
    terminal.say(
        f"Wrote {out}. Next: neurocomputer train {shlex.quote(str(out))} --out "
        f"{shlex.quote(str(out.with_suffix('.run')))}"
    )


def schema(
    out: Annotated[Path | None, typer.Option(help="Write it here, not to standard output.")] = None,
) -> None:
    """Print the JSON Schema of programs, with which an editor can check and complete them."""
    from emulator.program.json_schema import program_schema

    text = json.dumps(program_schema(), indent=2) + "\n"
    if out is None:
        print(text, end="")
        return
    with replacing(out, "w") as file:
        file.write(text)
