"""A user's mistake, as distinct from a bug in the emulator, and how to word one."""

import json
from collections.abc import Iterable


class InputError(ValueError):
    """A program, data file, run file or argument cannot be used. The message is one line."""


def quoted(value: object, longest: int = 60) -> str:
    """A user's value as it would be typed, on one line and cut to length."""
    text = printable(json.dumps(value, ensure_ascii=False, default=str))
    return text if len(text) <= longest else text[: longest - 1] + "…"


def listed(values: Iterable[object], most: int = 8) -> str:
    items = list(values)
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(map(quoted, items[:most])) + more


def printable(text: object) -> str:
    """Text with control characters spelled out, so that it cannot drive a terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
