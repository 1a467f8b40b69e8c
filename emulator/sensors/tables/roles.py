"""Which of a table's columns are inputs, and which the label."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from emulator.errors import InputError, listed, quoted
from emulator.frames import Layout
from emulator.program.sensing import Table
from emulator.sensors.tables.heading import Heading, loose_name
from emulator.sensors.tables.times import is_time_name, looks_like_times

_INDEX_NAMES = ("id", "index", "row", "rowid", "no", "no.", "#", "unnamed: 0")


@dataclass(frozen=True)
class Wanted:
    """The columns that a program names, and the layout of a machine that is already wired."""

    label: str | int | None = None
    group: str | int | None = None
    time: str | int | None = False  # None looks for one
    known: Layout | None = None
    labelled: bool = True  # whether, unless one is named, the last column is the label
    takes_words: bool = True
    targets: tuple[str | int, ...] = ()
    may_be_labelled: bool = False  # by a last column of words, though no label is needed

    def names(self) -> list[str]:
        known = self.known.header if self.known and self.known.named else ()
        named = (self.label, self.group, self.time, *self.targets)
        return [*known, *(name for name in named if isinstance(name, str))]


@dataclass(frozen=True)
class Roles:
    """Column numbers from 0."""

    layout: Layout
    numbers: list[int]
    words: list[int]
    label: int | None
    group: int | None
    time: int | None
    targets: list[int]
    left_out: dict[int, str] = field(default_factory=dict)  # with the reason

    @classmethod
    def of(cls, heading: Heading, keys: Table, wanted: Wanted) -> Self:
        known, names = wanted.known, heading.names
        if known and known.header:
            return cls._as_before(heading, wanted, known)
        group = None if wanted.group is None else find(heading, wanted.group, "training.group")
        time = _time_column(heading, wanted)
        ignored = {find(heading, column, "table.ignore") for column in keys.ignore}
        text = {find(heading, column, "table.text") for column in keys.text}
        targets = [find(heading, column, "layers.targets") for column in wanted.targets]
        free = [i for i in range(len(names)) if i not in {group, time, *ignored, *targets}]
        left_out = {i: "of row numbers" for i in free if i not in text and _counts_rows(heading, i)}
        blank = _blank_columns(heading)
        left_out |= {i: "found empty" for i in free if i in blank and not heading.is_unnamed(i)}
        inputs = [i for i in free if i not in left_out and i not in blank]

        label = None
        if not (known and len(inputs) == known.values_per_row):
            if wanted.label is not None:
                label = find(heading, wanted.label, "training.label")
            elif inputs and (wanted.labelled or known):
                label = inputs[-1] if wanted.takes_words else _label_of_log(heading, inputs)
            elif inputs and wanted.may_be_labelled and not heading.is_numeric[inputs[-1]]:
                label = inputs[-1]
        inputs = [i for i in inputs if i != label]
        _require_one_role_each(heading, label=[label], group=[group], time=[time], target=targets)
        if not inputs:
            raise InputError(
                "found no input columns beside the label; if the cells are not parted rightly, "
                "set table.separator"
            )
        takes_words = wanted.takes_words and not known
        words = [i for i in inputs if takes_words and (i in text or not heading.is_numeric[i])]
        numbers = [i for i in inputs if i not in words]
        label_name, group_name, time_name = (
            None if i is None else names[i] for i in (label, group, time)
        )
        layout = Layout(
            "table",
            (len(numbers),),
            columns=tuple(names[i] for i in inputs),
            words={names[i]: () for i in words},
            header=tuple(names),
            named=heading.header is not None,
            label=label_name,
            group=group_name,
            time=time_name,
            targets=tuple(names[i] for i in targets),
        )
        return cls(
            layout,
            numbers,
            words,
            label,
            group,
            time,
            targets,
            {i: why for i, why in left_out.items() if i != label},
        )

    @classmethod
    def _as_before(cls, heading: Heading, wanted: Wanted, known: Layout) -> Self:
        by_name = heading.header and known.named
        places = _by_name(heading, known) if by_name else _by_position(heading, known)
        numbers = [places[name] for name in known.numeric_columns]
        words = [places[name] for name in known.words]
        label, group, time = (
            places.get(name or "") for name in (known.label, known.group, known.time)
        )
        if wanted.time is False:
            time = None
        elif by_name and known.time is None:
            time = _time_column(heading, wanted)
        layout = replace(known, kind="table", shape=(len(numbers),))
        targets = [places[name] for name in known.targets if name in places]
        time = None if time in (*numbers, *words, *targets, label, group) else time
        _require_one_role_each(
            heading, input=numbers + words, label=[label], group=[group], target=targets
        )
        return cls(
            layout,
            numbers,
            words,
            label,
            group,
            time,
            targets * (len(targets) == len(known.targets)),
        )


def _label_of_log(heading: Heading, columns: list[int]) -> int:
    """Channels are numbers, so a column of words can only be the label."""
    worded = [i for i in columns if not heading.is_numeric[i]]
    if len(worded) > 1:
        raise InputError(
            f"a log has one column of words, its label, and this has "
            f"{listed(heading.names[i] for i in worded)}: add the others to table.ignore"
        )
    return (worded or columns)[-1]


def _time_column(heading: Heading, wanted: Wanted) -> int | None:
    if wanted.time is not None:
        return find(heading, wanted.time, "sensor.time") if wanted.time else None
    taken = {
        column - 1 if isinstance(column, int) else _place_of(heading, column)
        for column in (wanted.label, wanted.group, *wanted.targets)
        if column is not None
    }
    named = (i for i, name in enumerate(heading.names) if is_time_name(name) and i not in taken)
    return next((i for i in named if looks_like_times(heading.cells_of(i))), None)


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


def _require_one_role_each(heading: Heading, **roles: Sequence[int | None]) -> None:
    for first, second in itertools.combinations(roles, 2):
        for column in {*roles[first]} & {*roles[second]}:
            if column is not None:
                name = quoted(heading.names[column])
                raise InputError(f"column {name} cannot be both the {first} and the {second}")


def _place_of(heading: Heading, name: str) -> int | None:
    if name in heading.names:
        return heading.names.index(name)
    alike = [i for i, other in enumerate(heading.names) if loose_name(other) == loose_name(name)]
    return alike[0] if len(alike) == 1 else None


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
