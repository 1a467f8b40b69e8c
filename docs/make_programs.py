"""Write docs/programs.md from the schema and the bundled programs."""

import json
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic.fields import FieldInfo

from emulator.program.fields import Section
from emulator.program.layers import RULES
from emulator.program.reading import bundled_programs, read_program, sections_of
from emulator.program.schema import Program

PAGE = Path(__file__).with_name("programs.md")
_OPENING = """\
# Programs

<!-- Written by make_programs.py -->

A program is a TOML file. Every key has a default. An unknown key, or one that belongs to an absent
part, is an error that names it. Paths are relative to the program. Frequencies are written like
`"30 Hz"` or `"100 MHz"`, and times like `"5 ms"` or `"1 h"`.

`neurocomputer programs NAME` prints a bundled program, to copy and change.

| program | |
|---|---|"""


def _meaning(field: FieldInfo) -> str:
    kinds = (field.annotation, *typing.get_args(field.annotation))
    literals = [kind for kind in kinds if typing.get_origin(kind) is typing.Literal]
    choices = ", ".join(f"`{each}`" for kind in literals for each in typing.get_args(kind))
    is_told = not choices or all(each in (field.description or "") for each in choices.split(", "))
    return f"{field.description}{'' if is_told else f' One of {choices}.'}"


def _keys(section: type[Section]) -> Iterator[str]:
    yield "\n| key | default | |\n|---|---|---|"
    for key, field in section.model_fields.items():
        if key not in sections_of(section):
            default = "" if field.default is None else f"`{json.dumps(field.default)}`"
            yield f"| `{key}` | {default} | {_meaning(field)} |"


def _tables(section: type[Section]) -> Iterator[str]:
    """Like tables share one list of keys."""
    kinds, told = sections_of(section), set[str]()
    yield "\n| key | in | default | |\n|---|---|---|---|"
    for kind in kinds.values():
        for row in list(_keys(kind))[1:]:
            if row not in told:
                told.add(row)
                homes = ", ".join(f"`{home}`" for home in kinds if row in _keys(kinds[home]))
                yield row.replace(" | ", f" | {homes} | ", 1)


def _rules() -> Iterator[str]:
    def listed(keys: Mapping[str, object]) -> str:
        given = {key: value for key, value in keys.items() if value is not None}
        return ", ".join(f"`{key} = {json.dumps(value)}`" for key, value in given.items())

    yield "\nA rule changes some of those defaults, and fixes other keys."
    yield "\n| rule | its defaults | fixed |\n|---|---|---|"
    for name, rule in RULES.items():
        yield f"| `{name}` | {listed(rule.defaults)} | {listed(rule.requires)} |"


def page() -> str:
    lines = [_OPENING]
    lines += [f"| `{name}` | {read_program(name)[1].description} |" for name in bundled_programs()]
    lines += ["\n## At the top", *_keys(Program)]
    for name, section in sections_of(Program).items():
        lines.append(f"\n## `{'[[layers]]' if name == 'layers' else f'[{name}]'}`")
        lines += [f"\n{' '.join(section.__doc__.split())}"] if section.__doc__ else []
        lines += _tables(section) if sections_of(section) else _keys(section)
        lines += _rules() if name == "layers" else []
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
