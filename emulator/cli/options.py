"""Arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

import emulator
from emulator.cli import completion
from emulator.errors import InputError, quoted
from emulator.files import require_writable

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run file, from train --out.")]
MachineArgument = Annotated[
    str,
    typer.Argument(
        metavar="RUN",
        help="A run file, or a program.",
        autocompletion=completion.programs_and_files,
    ),
]
LabelsOption = Annotated[
    Path | None, typer.Option(help="A table of start, end and label, for recordings.")
]
EngineOption = Annotated[
    str,
    typer.Option(
        help="burst, or event; their results are the same.",
        autocompletion=lambda: ["burst", "event"],
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Set a program key, as in decision.weight_bits=8.",
        autocompletion=completion.settings,
    ),
]


def overrides(settings: list[str] | None, **options: object) -> dict[str, Any]:
    """Dotted keys from `--set`, and from options that stand for keys of `[training]`."""
    from emulator.program.reading import parse_setting

    given = {f"training.{key}": value for key, value in options.items() if value is not None}
    return dict(map(parse_setting, settings or [])) | given


def names_a_run(given: str) -> bool:
    from emulator.records.archive import is_run_file

    path = Path(given)
    return path.suffix == ".run" or (path.is_file() and is_run_file(path))


def open_machine(given: str, changes: dict[str, Any]) -> tuple["emulator.Machine", bool]:
    """A saved run or a program, and whether it was a run."""
    from emulator.costs.technology import read_technology

    is_run = names_a_run(given)
    machine = (emulator.load if is_run else emulator.build)(given, changes)
    if machine.program.clock.gives("technology") and (not is_run or "clock.technology" in changes):
        read_technology(machine.program.clock.technology)  # to refuse it before the work
    return machine, is_run


def require_apart(outputs: list[Path | None], *inputs: Path | None) -> None:
    """No output may take the place of an input, or of another output."""
    taken = {path.resolve(): "an input" for path in inputs if path}
    for path in filter(None, outputs):
        require_writable(path)
        if path.resolve() in taken and not path.is_char_device():
            raise InputError(
                f"{path}: is {taken[path.resolve()]} of this command, so it is left alone; choose "
                "another name"
            )
        taken[path.resolve()] = "another output"


def register_named(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,9})\s*[, ]\s*(\d{1,9})\s*", text)):
        raise InputError(f"a register is UNIT,ADDRESS, such as 0,2, got {quoted(text)}")
    return int(match[1]), int(match[2])
