"""Finding a program, applying overrides, and saying in one line what is wrong with it."""

import difflib
import os
import tomllib
import typing
from collections.abc import Callable, Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import pydantic

from emulator.errors import InputError, listed, quoted
from emulator.files import PathLike, as_path
from emulator.limits import MAX_PROGRAM_BYTES, require_at_most
from emulator.program.devices import Device
from emulator.program.fields import Section
from emulator.program.kinds import PERCEPTRON_RULES
from emulator.program.layers import ADJUSTABLE_KEYS
from emulator.program.quantities import hertz
from emulator.program.schema import DATA_KEYS, PATH_KEYS, WIRING_KEYS, Program

Tree = dict[str, Any]
Model = typing.TypeVar("Model", bound=Section)
_ADJUSTABLE_DEVICE_KEYS = {
    *("age", "read_noise", "converter_bits", "pulse_noise", "pulse_time", "slew"),
    *("pulse_energy", "read_energy"),
}
_WANTED = {
    "int_type": "must be a whole number",
    "float_type": "must be a number",
    "bool_type": "must be true or false",
    "string_type": "must be text",
    "list_type": "must be a list",
    "string_pattern_mismatch": "must be up to 16 of a–z, 0–9 and _, the first a letter",
    "model_type": "must be a table of keys",
}


class _DeviceFile(Section):
    device: Device


def bundled_programs(kind: str = "") -> dict[str, Path]:
    """`kind` is a folder within the package `programs`."""
    folder = Path(str(resources.files("programs")), kind)
    return {path.stem: path for path in sorted(folder.glob("*.toml"), key=lambda path: path.stem)}


def read_toml(given: PathLike, noun: str, bundled: Mapping[str, Path]) -> tuple[Path, Tree]:
    """A file, or else the bundled one of that name."""
    path = as_path(given) if as_path(given).is_file() else bundled.get(str(given))
    if path is None:
        raise InputError(f"{given}: no such file, nor one of {listed(bundled, 99)}")
    require_at_most(path.stat().st_size, MAX_PROGRAM_BYTES, f"{path.name}: bytes in a {noun}")
    try:
        return path, tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path.name}: not a {noun} in TOML and UTF-8: {error}") from None


def validated(name: str, model: type[Model], tree: Tree) -> Model:
    try:
        return model.model_validate(tree)
    except pydantic.ValidationError as error:
        raise InputError(f"{name}: {_explain(model, error.errors()[0])}") from None


def read_program(
    given: PathLike | Mapping[str, Any], overrides: Mapping[str, Any] | None = None
) -> tuple[str, Program]:
    """The name and contents of a program given as a path, a bundled name or a dict."""
    if isinstance(given, Mapping):
        return "program", checked("program", with_paths(_plain(given), _absolute), overrides)
    path, tree = read_toml(given, "program", bundled_programs())
    return path.name, checked(path.name, anchored(tree, path.parent), overrides)


def checked(name: str, tree: Tree, overrides: Mapping[str, Any] | None = None) -> Program:
    """Validate `tree`, after setting the dotted keys of `overrides` in it; None removes a key."""
    changes: Tree = _plain(overrides or {})
    _expand_device(tree, Path())
    for key, value in sorted(changes.items(), key=lambda change: change[0] != "device"):
        if key in DATA_KEYS and value is not None:  # new data takes the place of the program's own
            for replaced in {*DATA_KEYS, "training.test", "training.labels"} - changes.keys():
                _set(name, tree, replaced, None)
        _set(
            name,
            tree,
            key,
            _absolute(value) if _is_path(key, value) else value,
        )
        _expand_device(tree, Path())
    return validated(name, Program, tree)


def _expand_device(tree: Tree, folder: Path) -> None:
    """A name or a path stands for the [device] table of that file."""
    if not isinstance(given := tree.get("device"), str):
        return
    bundled = bundled_programs("devices")
    path, found = read_toml(given if given in bundled else folder / given, "device", bundled)
    keys = found.get("device", found)
    if not (found and isinstance(keys, dict)):
        raise InputError(f"{path.name}: has no [device] table")
    validated(path.name, _DeviceFile, {"device": keys})
    tree["device"] = anchored({"device": keys}, path.parent)["device"]


def as_tree(program: Program) -> Tree:
    """The keys that the program sets, shaped like its TOML."""
    return program.model_dump(exclude_unset=True)


def parse_setting(setting: str) -> tuple[str, Any]:
    """Split "key=value". The value is TOML where it parses as TOML, and text where it doesn't."""
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals or not key:
        raise InputError(
            f"--set takes key=value, such as training.epochs=10, got {quoted(setting)}"
        )
    if key in PATH_KEYS and not text.startswith("[["):
        return key, text.strip("\"'")
    if text.startswith("[") and text.endswith("]") and _as_toml(text) == text:
        return key, [_as_toml(item.strip()) for item in text[1:-1].split(",")]
    return key, _as_toml(text)


def _as_toml(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (ValueError, RecursionError):
        return text


def anchored(tree: Tree, folder: Path) -> Tree:
    """`tree` with its paths taken from `folder`."""
    _expand_device(tree, folder)
    return with_paths(
        tree,
        lambda path: path if path == "-" else _absolute(folder.resolve() / as_path(path)),
    )


def with_paths(tree: Tree, change: Callable[[str], str]) -> Tree:
    for section, key in (dotted.split(".") for dotted in PATH_KEYS):
        keys = tree.get(section)
        if isinstance(keys, dict) and _is_path(f"{section}.{key}", keys.get(key)):
            keys[key] = change(keys[key])
    return tree


def _is_path(key: str, value: Any) -> bool:
    is_bundled = key == "clock.technology" and not str(value).lower().endswith(".toml")
    return key in PATH_KEYS and isinstance(value, str) and not is_bundled


def _absolute(path: PathLike) -> str:
    return "-" if str(path) == "-" else os.path.normpath(as_path(path).absolute())


def _plain(value: Any) -> Any:
    """A copy in TOML's types, of what may hold tuples, paths and NumPy values."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _set(name: str, tree: Tree, dotted: str, value: Any) -> None:
    *sections, key = dotted.split(".")
    if sections[:1] == ["layers"]:
        for layer in _layers_named(name, tree, sections[1:]):
            _set(name, layer, key, value)
        return
    for section in sections:
        if tree.get(section) is None:
            if value is None:
                return
            tree[section] = {}
        tree = tree[section]
        if not isinstance(tree, dict):
            raise InputError(f"{name}: cannot set {dotted}, as {section} is not a table of keys")
    if value is None:
        tree.pop(key, None)
    else:
        tree[key] = value


def _layers_named(name: str, tree: Tree, chosen: list[str]) -> list[Tree]:
    """layers.NAME.key is one layer's, and layers.key every layer's."""
    given = tree.get("layers")
    layers = {
        str(layer.get("name") or f"layer{number}"): layer
        for number, layer in enumerate(given if isinstance(given, list) else [], 1)
        if isinstance(layer, dict)
    }
    if not layers or (chosen and ".".join(chosen) not in layers):
        raise InputError(
            f"{name}: no such layer as {quoted('.'.join(['layers', *chosen]))}; it has "
            f"{listed(layers) or 'no [[layers]]'}"
        )
    return [layers[chosen[0]]] if chosen else list(layers.values())


def sections_of(model: type[Section]) -> dict[str, type[Section]]:
    return {
        name: kind
        for name, field in model.model_fields.items()
        for kind in (field.annotation, *typing.get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, Section)
    }


def _known_keys(model: type[Section]) -> list[str]:
    nested = sections_of(model).items()
    return [
        *model.model_fields,
        *(f"{name}.{key}" for name, kind in nested for key in _known_keys(kind)),
    ]


def _explain(model: type[Section], error: Any) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"])[1:]
    if error["type"] == "missing":
        return f"{key} is missing"
    if error["type"] == "extra_forbidden":
        known = _known_keys(model)
        elsewhere = [each for each in known if each.endswith(f".{error['loc'][-1]}")]
        near = elsewhere or difflib.get_close_matches(key.lower(), known, 1, 0.7)
        return f"unknown key {key}" + (f"; did you mean {' or '.join(near)}?" if near else "")
    rule = error["msg"].removeprefix("Value error, ").replace("'", '"')
    if error["type"] == "value_error" and not rule.startswith("must"):
        return str(error["ctx"]["error"])  # a rule across keys, which names them itself
    if error["type"] == "value_error":
        rule = str(error["ctx"]["error"])
    rule = _WANTED.get(
        error["type"], "must" + rule.partition("should")[2] if "should" in rule else rule
    )
    return f"{key} {rule.partition(' after validation')[0]}, got {quoted(error['input'])}"


def changed(name: str, program: Program, overrides: Mapping[str, Any], *, wired: bool) -> Program:
    """`program` with `overrides`, which must leave the wires of a `wired` machine as they are."""
    if not overrides:
        return program
    new = checked(name, as_tree(program), overrides)
    if wired:
        require_same_wires(name, program, new)
    return new


def _physical_differences(old: Program, new: Program) -> dict[str, bool]:
    """A physical machine's state means something only with the devices and faults that made it."""
    if not (keys := old.physical_keys + new.physical_keys):
        return {}

    def fixed(program: Program) -> Tree:
        device = program.device and program.device.model_dump(exclude=_ADJUSTABLE_DEVICE_KEYS)
        ages = program.device and program.device.tick_cycles(1)  # by stamps that are in cycles
        return {
            "device": bool(device),
            **{f"device.{key}": value for key, value in (device or {}).items()},
            "faults": program.faults.in_learning,
            "training.rule": PERCEPTRON_RULES[program.training.rule].remembers,
            "seed": program.seed,
            "clock.frequency": bool(ages or program.faults.go_by_seconds)
            and hertz(program.clock.frequency),
        }

    if not (old.physical_keys and new.physical_keys):
        return {keys[0]: True}
    after = fixed(new)
    return {key: value != after.get(key) for key, value in fixed(old).items()}


def require_same_wires(name: str, old: Program, new: Program) -> None:
    def wiring(program: Program, key: str) -> object:
        value = program.value_of(key)
        return value.model_dump() if isinstance(value, Section) else value

    differences = {key: wiring(new, key) != wiring(old, key) for key in WIRING_KEYS}
    differences |= _physical_differences(old, new)
    differences["layers"] = len(old.layers) != len(new.layers)
    for before, after in zip(old.network, new.network, strict=False):
        kept = {key: value for key, value in before if key not in ADJUSTABLE_KEYS}
        differences |= (
            {f"layers.{key}": getattr(after, key) != kept[key] for key in kept}
            if before != after
            else {}
        )
        if any(differences.values()):
            break
    for key, differs in differences.items():
        if differs:
            raise InputError(
                f"{name}: {key} is fixed once a machine is wired; train anew from its program"
            )
