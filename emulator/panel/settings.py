"""The keys that the page may change. They come from the schema, and none of them is a path."""

import json
import typing
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from emulator.errors import InputError, listed, quoted
from emulator.panel.planes import Json
from emulator.program.fields import Section
from emulator.program.kinds import KINDS_BY_KEY
from emulator.program.layers import RULES
from emulator.program.reading import bundled_programs, changed, parse_setting, sections_of
from emulator.program.schema import DATA_KEYS, PATH_KEYS, Program

_LEFT_OUT = ("clock", "sensor", "table", "stimuli", "scene", "front_end", "record", "layers")
_PRESET = "device.preset"  # no key of a program: it stands for `device = "NAME"`
_LONGEST = 200  # characters of a value that is offered
_FOREMOST = (
    *("bits", "units", "grid", "threshold", "weight_bits", "lanes", "preset"),
    *("rule", "system", "rate", "margin", "epochs"),
)


def form_for(name: str, program: Program) -> list[Json]:
    """A group of fields for each part that the machine has, or could have."""

    def takes(key: str, value: object) -> bool:
        try:
            return bool(changed(name, program, {key: value}, wired=False))
        except InputError:
            return False

    groups = []
    for section, keys, is_fitted in [*_parts(program, ""), ("", program, None)]:
        if is_fitted is False and not takes(section, {}):
            continue
        offered = _fields(f"{section}." * bool(section), keys)
        fields = [field for field, sample in offered if takes(field["key"], sample)]
        if section == "device":
            presets = list(bundled_programs("devices"))
            fields.insert(0, _field(_PRESET, "", "A bundled device, for the whole table.", presets))
        groups += [{"name": section, "fitted": is_fitted, "fields": fields}] * bool(fields)
    return groups


def with_settings(name: str, program: Program, given: Mapping[str, str | bool]) -> Program:
    """A key takes text as for `--set`, or "" for its default; an optional part, true or false."""
    form = form_for(name, program)
    parts = {group["name"]: group["fitted"] for group in form if group["fitted"] is not None}
    choices = {field["key"]: field["choices"] for group in form for field in group["fields"]}
    changes: dict[str, Any] = {}
    for key, value in sorted(given.items()):  # a part comes before its keys
        if key not in (parts if isinstance(value, bool) else choices):
            raise InputError(f"the panel cannot set {quoted(key)}")
        if isinstance(value, bool):
            changes |= {} if value == parts[key] else {key: {} if value else None}
        elif choices[key] and value not in ("", *choices[key]):
            raise InputError(f"{key} must be one of {listed(choices[key])}, got {quoted(value)}")
        elif given.get(key.rpartition(".")[0]) is not False:
            changes[key] = parse_setting(f"{key}={value}")[1] if value.strip() else None
    if preset := changes.pop(_PRESET, None):
        changes["device"] = preset
    dropped = dict.fromkeys(_keys_left_behind(program, changes))
    return changed(name, program, dropped | changes, wired=False)


def _keys_left_behind(program: Program, changes: Mapping[str, Any]) -> Iterator[str]:
    """Those that came with a rule or device that is being replaced, and that the new one lacks."""
    for key, kinds in KINDS_BY_KEY.items():
        was, now = kinds.get(str(program.value_of(key))), kinds.get(str(changes.get(key)))
        if was and now:
            own = {*was.keys, "options"} - {*now.keys}
            yield from (f"{key.partition('.')[0]}.{each}" for each in own)
    for layer in program.network:
        old, new = RULES[layer.rule], RULES.get(str(changes.get(f"layers.{layer.name}.rule")))
        if new:
            brought = (old.defaults | old.requires).items()
            own = {key for key, value in brought if getattr(layer, key) == value}
            yield from (f"layers.{layer.name}.{key}" for key in own | {*old.keys} - {*new.keys})


def _parts(holder: Section, prefix: str) -> Iterator[tuple[str, Section, bool | None]]:
    """Each one's name, its keys and, if it is optional, whether the machine has it."""
    for name, kind in sections_of(type(holder)).items():
        if name == "layers" and isinstance(holder, Program):
            yield from ((f"layers.{layer.name}", layer, None) for layer in holder.network)
        if prefix + name not in _LEFT_OUT:
            given, is_optional = (
                getattr(holder, name),
                type(holder).model_fields[name].default is None,
            )
            keys = given or kind.model_construct()
            yield prefix + name, keys, given is not None if is_optional else None
            yield from _parts(keys, f"{prefix}{name}.")


def _fields(prefix: str, keys: Section) -> Iterator[tuple[Json, object]]:
    """Each with a value by which to try whether the program takes the key at all."""
    for name, field in type(keys).model_fields.items():
        key, value = prefix + name, getattr(keys, name)
        kinds = list(KINDS_BY_KEY.get(key) or _kinds(field.annotation))
        is_number = int in kinds or float in kinds
        is_free_text = str in kinds and not is_number
        is_table = name in sections_of(type(keys)) or isinstance(value, dict)
        if is_table or is_free_text or key in (*PATH_KEYS, *DATA_KEYS):
            continue
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        choices = [each for each in kinds if isinstance(each, str)]
        choices = [] if is_number else choices + ["true", "false"] * (bool in kinds)
        sample = [0, 1] if key == "training.classes" else choices[0] if choices else 8
        if len(text) <= _LONGEST:
            shown = _field(key, "" if value is None else text, field.description or "", choices)
            yield shown, sample if value is None else value


def _field(key: str, value: str, about: str, choices: list[str]) -> Json:
    name = key.rpartition(".")[2]
    shown: Json = {"key": key, "name": name, "value": value, "help": about}
    return shown | {"choices": choices, "foremost": name in _FOREMOST}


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
