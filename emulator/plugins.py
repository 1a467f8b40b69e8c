"""Rules, devices and sources from a user's own code. Only Python or `--plugin` ever runs it."""

import importlib.util
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from emulator.errors import InputError, quoted
from emulator.files import PathLike
from emulator.program.kinds import DEVICES, PERCEPTRON_RULES, Kind
from emulator.sensors.iterables import READERS


def add_rule(
    name: str,
    maker: Callable[[Any], Any],
    *,
    options: Mapping[str, float] | None = None,
    remembers: bool = False,
) -> None:
    """Offer `training.rule = name`. `maker` takes a `Teaching`, and gives a part with a `step`."""
    _add(PERCEPTRON_RULES, name, Kind(maker, (), dict(options or {}), remembers))


def add_device(
    name: str, maker: Callable[[Any], Any], *, options: Mapping[str, float] | None = None
) -> None:
    """Offer `device.kind = name`. `maker` takes a `Lot`, and gives a `Law`."""
    _add(DEVICES, name, Kind(maker, (), dict(options or {})))


def add_source(ending: str, reader: Callable[[Path], Iterable[Any]]) -> None:
    """Read files whose names end so as frames, (frame, label) or (frame, label, seconds)."""
    if not re.fullmatch(r"\.\w+", ending):
        raise InputError(f'an ending is written like ".xyz", got {quoted(ending)}')
    READERS[ending.lower()] = reader


def _add(kinds: dict[str, Kind], name: str, kind: Kind) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,10}", name):
        raise InputError(
            f"a name is up to 11 of a–z, 0–9 and -, the first a letter, got {quoted(name)}"
        )
    if name in kinds and kinds[name].is_bundled:
        raise InputError(f"{quoted(name)} is bundled: choose another name")
    kinds[name] = kind


def load_plugin(path: PathLike) -> None:
    """Run a Python file, which may call `add_rule`, `add_device` and `add_source`."""
    spec = importlib.util.spec_from_file_location(f"plugin_{Path(path).stem}", path)
    if not (spec and spec.loader and Path(path).is_file()):
        raise InputError(f"{path}: no such Python file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
