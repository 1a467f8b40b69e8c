"""The values of a varied key, from text and back to it."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

from emulator.errors import InputError, quoted
from emulator.program.reading import parse_setting

MAX_POINTS = 100_000
_NUMBER = r"-?\d{1,20}(?:\.\d{1,20})?"
_RANGE = re.compile(rf"({_NUMBER})\.\.({_NUMBER})(?::(x?)({_NUMBER}))?")
# A quote opens text only where a value starts, so a name may hold an apostrophe.
_TOKEN = re.compile(r"""(?<![^\s,=\[{])(?:"(?:\\.|[^"\\])*"|'[^']*')|.""", re.DOTALL)


def parse_varied(options: Iterable[str]) -> dict[str, str]:
    """From each "key=a,b…"."""
    varied: dict[str, str] = {}
    for option in options:
        key, equals, text = (part.strip() for part in option.partition("="))
        if not equals or not key:
            raise InputError(
                f"--vary takes key=a,b…, such as decision.weight_bits=4,8, got {quoted(option)}"
            )
        if key in varied:
            raise InputError(f"--vary gives {key} twice: list all its values in one")
        varied[key] = text
    return varied


def values_of(key: str, given: Any) -> list[Any]:
    """From a collection of values, or from text as `--vary` takes it."""
    if isinstance(given, str):
        given = (value for item in _items(key, given) for value in _parsed(key, item))
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"{key}: the values to vary must be a list, got {quoted(given)}")
    values = [plain_value(each) for each in itertools.islice(given, MAX_POINTS + 1)]
    if not 0 < len(values) <= MAX_POINTS:
        raise InputError(f"{key}: must be given from 1 to {MAX_POINTS:,} values")
    seen: set[str] = set()
    for value in values:
        if repr(value) in seen:
            raise InputError(f"{key}: the value {as_text(value)} is given twice")
        seen.add(repr(value))
    return values


def plain_value(value: Any) -> Any:
    """In JSON's types. "none" is None, which removes a key or a table."""
    if isinstance(value, str) and value == "none":
        return None
    return json.loads(json.dumps(value, default=_simpler))


def as_text(value: Any) -> str:
    if value is None:
        return "none"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _simpler(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, range):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _items(key: str, text: str) -> list[str]:
    """Split at the commas that are outside quotes, lists and tables."""
    items, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and not depth:
            items.append("")
        else:
            items[-1] += token
    if depth or not all(item.strip() for item in items):
        fault = "its brackets don't match" if depth else "a value is empty"
        raise InputError(f"{key}: {fault} in {quoted(text)}")
    return [item.strip() for item in items]


def _parsed(key: str, item: str) -> Iterator[Any]:
    if not (match := _RANGE.fullmatch(item)):
        yield parse_setting(f"{key}={item}")[1]
        return
    value, last, step = (Decimal(match[place] or 1) for place in (1, 2, 4))
    if value > last or (step <= 1 or value <= 0 if match[3] else step <= 0):
        raise InputError(f"{key}: a range must rise, like 2..8, 0..1:0.25 or 8..64:x2, got {item}")
    kind = float if "." in match[1] + (match[4] or "") else int
    while value <= last:
        yield kind(value)
        value = value * step if match[3] else value + step
