"""What the shell offers on Tab. Nothing here may import NumPy or Numba, which take too long."""

import glob
import json
import os
import re
import typing
from collections.abc import Iterator
from pathlib import Path

_KEY_IN_HAND = "_NEUROCOMPUTER_COMPLETE_KEY"
_ANY = "VALUE"


def mend_bash_words() -> None:
    """Bash splits `key=value` into three words, and replaces only the last: hand on just that."""
    if os.environ.get("_NEUROCOMPUTER_COMPLETE") != "complete_bash":
        return
    last = int(os.environ["COMP_CWORD"])
    words = [*os.environ["COMP_WORDS"].split("\n"), ""][: last + 1]
    words += [""] * (words[-1] == "=")
    if words[-4:-3] == ["--set"] and words[-2] == "=":
        os.environ[_KEY_IN_HAND] = words[-3]
    typed = re.sub(r"(\n--set\n)[^\n]*\n=\n", r"\1", "\n".join(words))
    os.environ.update(COMP_WORDS=typed, COMP_CWORD=str(typed.count("\n")))


def _bundled(kind: str = "") -> list[str]:
    from emulator.program.reading import bundled_programs

    return list(bundled_programs(kind))


def bundled_names() -> list[str]:
    return [name for kind in ("", "technologies", "devices", "sweeps") for name in _bundled(kind)]


def programs_and_files(incomplete: str) -> list[str]:
    """A shell offers files by itself only when it is given nothing, so then it is given nothing."""
    names = [name for name in _bundled() if name.startswith(incomplete)]
    if not names:
        return []
    paths = sorted(Path().glob(f"{glob.escape(incomplete)}*"))
    return names + [
        f"{path}{os.sep * path.is_dir()}"
        for path in paths
        if (path.is_dir() or path.suffix in (".toml", ".run")) and not path.name.startswith(".")
    ]


def settings(incomplete: str) -> list[str]:
    """Keys or, once one is left, its values: given several, a shell adds no space after the `=`."""
    keys = dict(_keys())
    if key := os.environ.get(_KEY_IN_HAND):
        return [value for value in keys.get(key, []) if value != _ANY]
    found = [
        key for key in keys if f"{key}=".startswith(incomplete) or incomplete.startswith(f"{key}=")
    ]
    if len(found) != 1:
        return [f"{key}=" for key in found]
    values = keys[found[0]]
    return [f"{found[0]}={value}" for value in (values if len(values) > 1 else ["", *values])]


def _keys() -> Iterator[tuple[str, list[str]]]:
    """Each dotted key, with its choices or else its default."""
    from emulator.program.kinds import KINDS_BY_KEY
    from emulator.program.reading import sections_of
    from emulator.program.schema import Program

    sections = sections_of(Program)
    sections |= {f"faults.{name}": each for name, each in sections_of(sections["faults"]).items()}
    named = {"clock.technology": _bundled("technologies")}
    named |= {key: list(kinds) for key, kinds in KINDS_BY_KEY.items()}
    yield "device", _bundled("devices")
    prefixed = {f"{name}.": section for name, section in sections.items()}
    for prefix, section in (prefixed | {"": Program}).items():
        for key, field in section.model_fields.items():
            if prefix + key in sections:
                continue
            kinds = (field.annotation, *typing.get_args(field.annotation))
            literals = (kind for kind in kinds if typing.get_origin(kind) is typing.Literal)
            choices = [choice for kind in literals for choice in typing.get_args(kind)]
            choices += [False, True] * (field.annotation is bool)
            choices = named.get(prefix + key, choices)
            typed = (each if isinstance(each, str) else json.dumps(each) for each in choices)
            is_number = type(field.default) in (int, float)
            yield prefix + key, list(typed) or [str(field.default) if is_number else _ANY]
