"""The keys that the page may change. They come from the schema, and none of them is a path."""

import json
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from emulator.errors import InputError, quoted
from emulator.panel.planes import Json
from emulator.program.fields import Section
from emulator.program.layers import RULES
from emulator.program.reading import changed, parse_setting, sections_of
from emulator.program.schema import PATH_KEYS, Program

_LEFT_OUT = ("clock", "sensor", "table", "stimuli", "scene", "front_end", "record", "layers")
_LONGEST = 200  # characters of a value that is offered
_FOREMOST = ("bits", "units", "grid", "weight_bits", "lanes", "rule", "rate", "margin", "epochs")


def form_for(name: str, program: Program) -> list[Json]:
    """A group of fields for each part that the machine has, or could have."""

    def takes(key: str, value: object) -> bool:
        try:
            return bool(changed(name, program, {key: value}, wired=False))
        except InputError:
            return False

    parts: dict[str, Section] = {}
    optional = {}
    for section, kind in sections_of(Program).items():
        given = getattr(program, section)
        if section == "training":
            parts |= {f"layers.{layer.name}": layer for layer in program.network}
        if section not in _LEFT_OUT and (given or takes(section, {})):
            parts[section] = given or kind.model_construct()
            if Program.model_fields[section].default is None:
                optional[section] = bool(given)
    groups = [
        {
            "name": section,
            "fitted": optional.get(section),
            "fields": [
                field
                for field, sample in _fields(f"{section}." * bool(section), keys)
                if takes(field["key"], sample)
            ],
        }
        for section, keys in [*parts.items(), ("", program)]
    ]
    return [group for group in groups if group["fields"]]


def with_settings(name: str, program: Program, given: Mapping[str, str | bool]) -> Program:
    """A key takes text as for `--set`, or "" for its default; an optional part, true or false."""
    form = form_for(name, program)
    parts = {group["name"]: group["fitted"] for group in form if group["fitted"] is not None}
    keys = {field["key"] for group in form for field in group["fields"]}
    changes: dict[str, Any] = {}
    for key, value in sorted(given.items()):  # a part comes before its keys
        if key not in (parts if isinstance(value, bool) else keys):
            raise InputError(f"the panel cannot set {quoted(key)}")
        if isinstance(value, bool):
            changes |= {} if value == parts[key] else {key: {} if value else None}
        elif given.get(key.partition(".")[0]) is not False:
            changes[key] = parse_setting(f"{key}={value}")[1] if value.strip() else None
    return changed(name, program, _without_old_rules(program, changes) | changes, wired=False)


def _without_old_rules(program: Program, changes: Mapping[str, Any]) -> dict[str, None]:
    """Take from a layer that changes its rule the keys that only its old one brought."""
    dropped: dict[str, None] = {}
    for layer in program.network:
        old, new = RULES[layer.rule], RULES.get(str(changes.get(f"layers.{layer.name}.rule")))
        if new:
            brought = (old.defaults | old.requires).items()
            keys = {key for key, value in brought if getattr(layer, key) == value}
            keys |= {*old.keys} - {*new.keys}
            dropped |= {f"layers.{layer.name}.{key}": None for key in keys}
    return dropped


def _fields(prefix: str, keys: Section) -> Iterator[tuple[Json, object]]:
    """Each with a value by which to try whether the program takes the key at all."""
    for name, field in type(keys).model_fields.items():
        key, kinds = prefix + name, list(_kinds(field.annotation))
        is_part = name in sections_of(type(keys))
        if is_part or key in PATH_KEYS or (str in kinds and key != "training.classes"):
            continue
        value = getattr(keys, name, None)
        text = "" if value is None else value if isinstance(value, str) else json.dumps(value)
        choices = [each for each in kinds if isinstance(each, str)]
        choices += ["true", "false"] * (bool in kinds)
        is_open = int in kinds or float in kinds
        sample = {"training.classes": [0, 1]}.get(key, 8 if is_open or not choices else choices[0])
        if len(text) <= _LONGEST:
            shown = {"key": key, "name": name, "value": text, "help": field.description or ""}
            yield (
                shown | {"choices": None if is_open else choices, "foremost": name in _FOREMOST},
                sample if value is None else value,
            )


def _kinds(annotation: Any) -> Iterator[Any]:
    """The plain types, and the literal values, that a key's value may be made of."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Literal:
        yield from arguments
    elif origin is None:
        yield annotation
    else:
        for each in arguments[:1] if origin is typing.Annotated else arguments:
            yield from _kinds(each)
