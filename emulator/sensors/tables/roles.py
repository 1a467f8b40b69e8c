"""Which of a table's columns are inputs, and which the label."""

import math
from dataclasses import dataclass, field
from typing import Self

from emulator.errors import InputError, listed, quoted
from emulator.frames import Layout
from emulator.program.schema import Table
from emulator.sensors.tables.heading import Heading, loose_name

_INDEX_NAMES = ("id", "index", "row", "rowid", "no", "no.", "#", "unnamed: 0")


@dataclass(frozen=True)
class Wanted:
    """The columns that a program names, and the layout of a machine that is already wired."""

    label: str | int | None = None
    group: str | int | None = None
    known: Layout | None = None
    labelled: bool = True

    def names(self) -> list[str]:
        known = self.known.header if self.known and self.known.named else ()
        return [*known, *(name for name in (self.label, self.group) if isinstance(name, str))]


@dataclass(frozen=True)
class Roles:
    """Column numbers from 0."""

    layout: Layout
    numbers: list[int]
    words: list[int]
    label: int | None
    group: int | None
    left_out: dict[int, str] = field(default_factory=dict)  # with the reason

    @classmethod
    def of(cls, heading: Heading, keys: Table, wanted: Wanted) -> Self:
        known = wanted.known
        if known and known.header:
            return cls._as_before(heading, wanted, known)
        names = heading.names
        group = None if wanted.group is None else find(heading, wanted.group, "training.group")
        set_aside = {group, *(find(heading, column, "table.ignore") for column in keys.ignore)}
        empty = [i for i in _blank_columns(heading) - set_aside if not heading.is_unnamed(i)]
        set_aside |= _blank_columns(heading)
        label = (
            None
            if wanted.label is None
            or (known and not heading.header and _fills(heading, set_aside, known))
            else find(heading, wanted.label, "training.label")
        )
        text = {find(heading, column, "table.text") for column in keys.text}
        counters = [
            i
            for i in range(len(names))
            if i not in {label, *set_aside, *text} and _counts_rows(heading, i)
        ]
        inputs = [i for i in range(len(names)) if i not in {label, *set_aside, *counters}]
        if (
            label is None
            and wanted.labelled
            and inputs
            and not (known and len(inputs) == math.prod(known.shape))
        ):
            label = inputs.pop()
        if not inputs:
            raise InputError(
                "found no input columns beside the label; if the cells are not parted rightly, "
                "set table.separator"
            )
        words = [
            i
            for i in inputs
            if (i in text or not heading.is_numeric[i]) and wanted.labelled and not known
        ]
        numbers = [i for i in inputs if i not in words]
        layout = Layout(
            "table",
            (len(numbers),),
            columns=tuple(names[i] for i in inputs),
            words={names[i]: () for i in words},
            header=tuple(names),
            named=heading.header is not None,
            label=None if label is None else names[label],
        )
        return cls(
            layout,
            numbers,
            words,
            label,
            group,
            dict.fromkeys(counters, "of row numbers") | dict.fromkeys(empty, "found empty"),
        )

    @classmethod
    def _as_before(cls, heading: Heading, wanted: Wanted, known: Layout) -> Self:
        places = (
            _by_name(heading, known)
            if heading.header and known.named
            else _by_position(heading, known)
        )
        numbers = [places[name] for name in known.numeric_columns]
        group = (
            known.header[wanted.group - 1 :][:1]
            if isinstance(wanted.group, int)
            else [
                name for name in known.header if loose_name(name) == loose_name(wanted.group or "")
            ]
        )
        return cls(
            known,
            numbers,
            [places[name] for name in known.words],
            places.get(known.label or ""),
            places.get(group[0]) if group else None,
        )


def find(heading: Heading, column: str | int, key: str) -> int:
    if isinstance(column, int):
        if column > len(heading.names):
            raise InputError(f"{key} must be a column from 1 to {len(heading.names)}, got {column}")
        return column - 1
    place = _place_of(heading, column)
    if place is None:
        has = (
            f"the columns are {listed(heading.names)}"
            if heading.header
            else "the file has no header, so give a number"
        )
        raise InputError(f"{key} names no column: {quoted(column)}; {has}")
    return place


def _place_of(heading: Heading, name: str) -> int | None:
    if name in heading.names:
        return heading.names.index(name)
    alike = [i for i, other in enumerate(heading.names) if loose_name(other) == loose_name(name)]
    return alike[0] if len(alike) == 1 else None


def _fills(heading: Heading, set_aside: set[int | None], known: Layout) -> bool:
    return len({*range(len(heading.names))} - set_aside) == math.prod(known.shape)


def _blank_columns(heading: Heading) -> set[int]:
    return {i for i in range(len(heading.names)) if not any(heading.cells_of(i))}


def _counts_rows(heading: Heading, column: int) -> bool:
    """A row's number would give the class away in a sorted file, and mean nothing in the next."""
    is_index = heading.names[column].casefold() in _INDEX_NAMES or (
        column == 0 and heading.is_unnamed(0)
    )
    if not (heading.header and is_index):
        return False
    cells = heading.cells_of(column)
    return len(cells) > 2 and len({*cells}) == len(cells) and all(map(str.isdecimal, cells))


def _by_name(heading: Heading, known: Layout) -> dict[str, int]:
    exact = {name: place for place, name in enumerate(heading.names)}
    found = {
        name: exact[name] if name in exact else _place_of(heading, name) for name in known.header
    }
    absent = [name for name in known.columns if found[name] is None]
    if absent:
        raise InputError(
            f"the machine was trained with the columns {listed(absent)}, and the file has "
            f"{listed(heading.names)}"
        )
    return {name: place for name, place in found.items() if place is not None}


def _by_position(heading: Heading, known: Layout) -> dict[str, int]:
    everything = range(len(heading.names))
    skipped = _blank_columns(heading) | {i for i in everything if _counts_rows(heading, i)}
    without_label = [name for name in known.header if name != known.label]
    with_label = [name for name in known.header if name in (known.label, *known.columns)]
    for places in ([i for i in everything if i not in skipped], everything):
        for names in (known.header, known.columns, without_label, with_label):
            if len(names) == len(places):
                return dict(zip(names, places, strict=True))
    raise InputError(
        f"expected {len(known.columns)} input columns, with or without the label, got "
        f"{len(heading.names)} columns"
    )
