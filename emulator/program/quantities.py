"""Frequencies and times, as exact fractions."""

import functools
import re
from fractions import Fraction

_PREFIXES = {"G": 9, "M": 6, "k": 3, "": 0, "m": -3, "µ": -6, "n": -9, "p": -12}
_HERTZ = {"hz": 1, "fps": 1, "khz": 10**3, "mhz": 10**6, "ghz": 10**9}
_SECONDS = {
    f"{prefix}s": Fraction(10) ** power for prefix, power in _PREFIXES.items() if power <= 0
}
_SECONDS |= {"us": _SECONDS["µs"], "μs": _SECONDS["µs"], "min": Fraction(60), "h": Fraction(3600)}
_SECONDS |= {"d": Fraction(86_400), "y": Fraction(31_557_600)}
_QUANTITY = re.compile(r"\s*(\d{1,20}/[1-9]\d{0,19}|[\d.]{1,40}(?:[eE][-+]?\d\d?)?)\s*(\D*?)\s*")


@functools.lru_cache
def _parse(given: str, is_time: bool) -> Fraction:
    units = _SECONDS if is_time else _HERTZ
    example = '"5 ms" or "1 h"' if is_time else '"30 Hz" or "100 MHz"'
    match = _QUANTITY.fullmatch(given)
    try:
        if match and match[2] == "mHz" and units is _HERTZ:
            raise KeyError  # millihertz to a physicist, megahertz to a hasty typist
        value = Fraction(match[1]) * (units[match[2].lower()] if match[2] else 1) if match else 0
    except (KeyError, ValueError):
        value = 0
    if not value:
        raise ValueError(f"must be above zero and written like {example}")
    return Fraction(value)


def hertz(given: object) -> Fraction:
    """A number of hertz, or text such as "100 MHz" or "30000/1001 Hz"."""
    return _parse(str(given), False)


def seconds(given: object) -> Fraction:
    """A number of seconds, or text such as "5 ms"."""
    return _parse(str(given), True)


def pattern_for(*, is_time: bool) -> str:
    """A regular expression for such text, with no flags, as JSON Schema has none."""
    units = (
        "".join(f"[{letter}{letter.upper()}]" for letter in unit)
        for unit in (_SECONDS if is_time else _HERTZ)
    )
    return "^" + _QUANTITY.pattern.replace(r"\D*?", "|".join([*units, ""])) + "$"


def with_prefix(value: float | Fraction, unit: str, digits: int = 4) -> str:
    """Such as "1.25 ms"."""
    rounded = float(f"{float(value):.{digits}g}")
    if not rounded or (unit == "s" and abs(rounded) >= 1) or (unit == "Hz" and abs(rounded) < 1):
        return f"{rounded:,.10g} {unit}"
    prefix = next((name for name, power in _PREFIXES.items() if abs(rounded) >= 10.0**power), "p")
    return f"{rounded / 10.0 ** _PREFIXES[prefix]:.{digits}g} {prefix}{unit}"
