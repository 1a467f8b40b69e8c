"""A table's time column: numbers in some unit, or dates and times of day as people write them."""

import contextlib
import itertools
import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from decimal import Decimal

import numpy as np

from emulator.errors import InputError, quoted
from emulator.program.sensing import Sensor
from emulator.sensors.tables.grid import as_text
from emulator.sensors.tables.numbers import Spelling, is_numeric
from hardware_models.vectors import Array

_NANOSECONDS = {
    "s": 10**9,
    "sec": 10**9,
    "seconds": 10**9,
    "ms": 10**6,
    "ns": 1,
    "d": 86_400 * 10**9,
}
_NANOSECONDS |= dict.fromkeys(["us", "µs", "μs", "usec"], 10**3)
_UNIT = rf"[ _(\[/]+({'|'.join(_NANOSECONDS)})[)\]]?$"
_NAME = re.compile(rf"(time|time[ _]?stamp|date[ _]?time|date)({_UNIT}|$)|t{_UNIT}", re.IGNORECASE)
_DATES = [
    "%d/%m/%Y",
    "%m/%d/%Y",
    "%Y/%m/%d",
    "%d/%m/%y",
    "%m/%d/%y",
    "%d %b %Y",
    "%b %d %Y",
    "%d %B %Y",
    "%B %d %Y",
    "%d %b %y",
]
_TIMES = ["%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"]
_EXACT_IN_FLOAT = 2**48
_SERIAL_DAYS = 36_526, 73_051  # a spreadsheet's numbers for the years 2000 to 2099
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
Parse = Callable[[str], int]


class UnreadableTimeError(ValueError):
    def __init__(self, place: int) -> None:
        self.place = place


def is_time_name(name: str) -> bool:
    return name == "t" or bool(_NAME.fullmatch(name))


def looks_like_times(cells: Sequence[str]) -> bool:
    """Dates, or numbers that rise; a "time" that goes up and down is a measurement."""
    present = [cell for cell in cells if any(map(str.isdigit, cell))]
    if 2 * len(present) <= len(cells) or not is_numeric(present[0]):
        return 2 * len(present) > len(cells) and bool(_readings(present[:1]))
    with contextlib.suppress(ValueError):
        steps = np.diff([float(cell.replace(",", ".")) for cell in present])
        return not len(steps) or bool((steps < 0).mean() <= 0.05 and (steps > 0).mean() >= 0.25)
    return False


def _may_be_days(name: str, numbers: Sequence[float | None]) -> bool:
    """A time of day, as a share of one, runs to more decimals than logged seconds mostly do."""
    known = [each for each in numbers if each is not None]
    is_recent = bool(known) and all(_SERIAL_DAYS[0] <= each < _SERIAL_DAYS[1] for each in known)
    return is_recent and ("date" in name.lower() or any(round(each, 4) != each for each in known))


def _since_epoch(moment: datetime) -> int:
    return (
        (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    )


def _iso(cell: str) -> int:
    return _since_epoch(datetime.fromisoformat(cell))


def _by_date_format(date: str) -> Parse:
    formats = [f"{date} {time}".strip() for time in (*_TIMES, "")][: len(_TIMES) + bool(date)]
    if not date:
        formats = [f"%Y {each}" for each in formats]

    def parse(cell: str) -> int:
        cell = re.sub(r"^(\d+)[-.](\d+)[-.](\d+)", r"\1/\2/\3", cell)
        cell = " ".join(
            re.sub(r"(?<=:\d\d),(?=\d)", ".", cell).replace(",", " ").replace("-", " ").split()
        )
        for place, each in enumerate(formats):
            with contextlib.suppress(ValueError):
                moment = datetime.strptime(cell if date else f"1970 {cell}", each)
                formats.insert(0, formats.pop(place))  # the next cell is likely the same
                return _since_epoch(moment)
        raise ValueError(cell)

    return parse


def _readings(cells: Sequence[str]) -> dict[tuple[int, ...], Parse]:
    """Each way to read all the cells, by the nanoseconds that it gives."""
    readings: dict[tuple[int, ...], Parse] = {}
    for parse in (_iso, *map(_by_date_format, ["", *_DATES])):
        with contextlib.suppress(ValueError):
            readings.setdefault(tuple(map(parse, cells)), parse)
    return readings


class Clock:
    """Reads one column's cells as nanoseconds, in the way that its first cells show."""

    def __init__(self, name: str, sample: Sequence[str], spelling: Spelling, keys: Sensor) -> None:
        present = [cell for cell in sample if any(map(str.isdigit, cell))]
        unit = re.search(_UNIT, name, re.IGNORECASE)
        self._unit = _NANOSECONDS[keys.time_unit or (unit[1].lower() if unit else "s")]
        self._spelling = spelling
        self._is_plain = not keys.time_format and all(map(is_numeric, present[:1]))
        numbers = [spelling.parse(cell) for cell in present[:: max(1, len(present) - 1)]]
        if self._is_plain and not (keys.time_unit or unit) and _may_be_days(name, numbers):
            raise InputError(
                f"column {quoted(name)}: {present[0]} may be seconds or a spreadsheet's date: set "
                'sensor.time_unit to "s" or "d"'
            )
        # Stamps since 1970 have more digits than a float holds, so those are read as text.
        self.takes_floats = self._is_plain and all(
            each is not None and abs(each) * self._unit < _EXACT_IN_FLOAT for each in numbers
        )
        self._parsers: list[Parse] = [self._number]
        self._name = name
        self._gaps: list[int] | None = None
        if given := keys.time_format:
            self._parsers = [lambda cell: _since_epoch(datetime.strptime(cell, given))]
        elif not self._is_plain:
            self._parsers = self._date_parsers(present)

    def _date_parsers(self, cells: list[str]) -> list[Parse]:
        readings = _readings(cells) or _readings(cells[:1])
        if not readings:
            raise InputError(
                f"column {quoted(self._name)}: cannot read {quoted(cells[0])} as a time: set "
                "sensor.time_format"
            )
        rising = [
            parse
            for times, parse in readings.items()
            if all(a <= b for a, b in itertools.pairwise(times))
        ]
        return rising or list(readings.values())

    def _number(self, cell: str) -> int:
        plain = self._spelling.plain(cell)
        if plain is None or abs(float(plain)) > 2**63:
            raise ValueError(cell)
        return round(Decimal(plain) * self._unit)

    def nanoseconds(self, cells: Array, missing: set[str]) -> tuple[Array, Array]:
        """The times, and which of the cells are missing."""
        if cells.dtype == np.float64:
            is_missing = ~(np.abs(cells) < 2**62 / self._unit)
            return np.rint(np.where(is_missing, 0, cells) * self._unit).astype(np.int64), is_missing
        texts = [as_text(cell) for cell in cells]
        is_missing = np.array([text.casefold() in missing for text in texts], bool)
        times = np.zeros(len(cells), np.int64)
        for place in np.flatnonzero(~is_missing).tolist():
            try:
                times[place] = self._parse(texts[place])
            except (ValueError, OverflowError) as error:
                raise (
                    error if isinstance(error, InputError) else UnreadableTimeError(place)
                ) from None
        return times, is_missing

    def _parse(self, cell: str) -> int:
        """Day first or month first matters only once the two would space the frames differently."""
        if len(self._parsers) == 1:
            return self._parsers[0](cell)
        with contextlib.suppress(ValueError):
            times = [parse(cell) for parse in self._parsers]
            self._gaps = self._gaps or [time - times[0] for time in times]
            if self._gaps == [time - times[0] for time in times]:
                return times[0]
        raise InputError(
            f"column {quoted(self._name)}: dates such as {quoted(cell)} may have the day or the "
            "month "
            'first: set sensor.time_format, as in "%d/%m/%Y %H:%M"'
        )
