"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

RunArgument = Annotated[Path, typer.Argument(metavar="RUN", help="A run file, from train --out.")]
EngineOption = Annotated[str, typer.Option(help="burst, or event; their results are the same.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object and nothing else.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--set", metavar="KEY=VALUE", help="Set a program key, as in decision.weight_bits=8."
    ),
]


def overrides(settings: list[str] | None, **options: object) -> dict[str, Any]:
    """Dotted keys from `--set`, and from options that stand for keys of `[training]`."""
    from emulator.program.reading import parse_setting

    given = {f"training.{key}": value for key, value in options.items() if value is not None}
    return dict(map(parse_setting, settings or [])) | given
