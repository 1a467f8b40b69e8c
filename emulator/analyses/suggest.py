"""Writing a commented program that suits a data file."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from emulator.api import build
from emulator.frames import Layout
from emulator.loader.wiring import looks_measured
from emulator.machine.calibration import is_free_text
from emulator.program.schema import Program
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import own_test_data
from emulator.sensors.playlists import Playlist
from emulator.sensors.source import Source
from emulator.sensors.tables.heading import LABEL_NAMES, loose_name
from emulator.sensors.tables.source import TableSource, as_label

_UNITS = 4096
_LARGEST_SIDE = 40


@dataclass(frozen=True)
class Line:
    key: str
    value: Any
    why: str = ""


def suggest_program(data: Path, folder: Path, given: dict[str, Any]) -> str:
    """The text of a program, to be saved in `folder`. `given` holds the user's own keys."""
    lines = [Line("seed", 1, "decides wiring, order and holdout")]
    lines.append(
        Line(
            "training.data", Path(os.path.relpath(data, folder)).as_posix(), "relative to this file"
        )
    )

    def program() -> Program:
        return build(
            {}, {**{line.key: line.value for line in lines}, "training.data": data, **given}
        ).program

    source = Opener(program(), training=True).open(data, program().training.labels)
    if isinstance(source, TableSource):
        lines += _column_lines(source, program())
        source = Opener(program(), training=True).open(data, program().training.labels)
    if source.layout.kind == "table" and (window := _window_for(source)):
        lines.append(Line("sensor.window", window, "this looks like a log: samples in a frame"))
        lines.append(Line("sensor.hop", window // 4, "samples from one frame to the next"))
        source = Opener(program(), training=True).open(data, program().training.labels)
    frames = sum(map(len, source.batches(large=True)))
    lines += _LINES_FOR[source.layout.kind](source.layout)
    lines.append(Line("training.epochs", max(10, min(100, 10**6 // frames))))
    if own_test_data(Opener(program(), source.layout)) is None:
        lines.append(Line("training.holdout", 0.3, "the share kept for testing"))
    lines += [
        Line("decision.weight_bits", 16),
        Line(
            "decision.lanes", 16, "registers read or written in a cycle: more lanes, fewer cycles"
        ),
        Line("clock.frequency", "100 MHz"),
    ]
    chosen = {line.key: line for line in lines} | {
        key: Line(key, value) for key, value in given.items()
    }
    build({}, {**{key: line.value for key, line in chosen.items()}, "training.data": data}).hardware  # noqa: B018
    return _as_toml(
        f"A machine for {json.dumps(data.name, ensure_ascii=False)}: {frames:,} frames.",
        list(chosen.values()),
    )


def _column_lines(source: TableSource, program: Program) -> list[Line]:
    heading, roles = source.heading, source.roles
    used = sorted({*roles.numbers, *roles.words, roles.label or 0})
    present = {
        i: [cell for cell in heading.cells_of(i) if cell.casefold() not in source.missing]
        for i in used
    }

    def name(column: int) -> str | int:
        return column + 1 if heading.is_unnamed(column) else heading.names[column]

    def could_be_label(column: int) -> bool:
        values: list[object] = [as_label(cell) for cell in {*present[column]}]
        is_mostly_there = 2 * len(present[column]) > len(heading.body)
        return is_mostly_there and not looks_measured(values, len(heading.body))

    label = roles.label
    if program.training.label is None:
        named = [i for word in LABEL_NAMES for i in used if loose_name(heading.names[i]) == word]
        ends = [used[-1], used[0]]
        candidates = [*named, *(i for i in [*ends, *used] if not heading.is_numeric[i]), *ends]
        label = next(filter(could_be_label, candidates), label)
    assert label is not None
    lines = [
        Line(
            "training.label", name(label), "the column to learn; check that it is the one you mean"
        )
    ]
    useless = [
        i
        for i in used
        if i != label
        and (
            2 * len(present[i]) < len(heading.body)
            or (not heading.is_numeric[i] and is_free_text(len({*present[i]}), len(heading.body)))
        )
    ]
    if useless:
        ignored = [*program.table.ignore, *map(name, useless)]
        lines.append(Line("table.ignore", ignored, "mostly empty, or names and dates"))
    return lines


def _window_for(source: Source) -> int | None:
    """A table is a log if it is timed or one of a folder's, and its labels stay for long."""
    rows = stretches = 0
    is_timed = isinstance(source, Playlist) and source.layout.label is None
    for batch in source.batches(large=True):
        is_timed |= batch.times is not None
        if not is_timed or batch.words is not None or batch.labels is None:
            return None
        rows += len(batch)
        stretches += 1 + int(np.count_nonzero(batch.labels[1:] != batch.labels[:-1]))
    longest = rows // stretches // 4
    return min(256, 1 << longest.bit_length() - 1) if longest >= 32 else None


def _association(units: int, wires: int, margin: int) -> list[Line]:
    return [
        Line(
            "association.units", units, "A-units let the boundary bend; more are slower and better"
        ),
        Line(
            "association.excitatory", wires + 1, "one more, so that all lines lit differs from none"
        ),
        Line("association.inhibitory", wires),
        Line("association.threshold", 1),
        Line("training.margin", margin, "corrects narrow wins too, which helps on unseen frames"),
    ]


def _table_lines(layout: Layout) -> list[Line]:
    lines = 15 * layout.shape[0] + len(layout.words)
    return [
        Line("retina.code", "thermometer", "a line for each level of each column"),
        Line("retina.bits", 4),
        *_association(_UNITS, min(2, (lines - 1) // 2), 4 * _UNITS),
    ]


def _series_lines(layout: Layout) -> list[Line]:
    bands = min(16, layout.shape[0] // 2)
    return [
        Line("front_end.bands", bands, "beside each channel's RMS and peak"),
        *_table_lines(layout),
    ]


def _picture_lines(layout: Layout) -> list[Line]:
    height, width = layout.shape[:2]
    scale = min(1, _LARGEST_SIDE / max(height, width))
    shape = [max(1, round(height * scale)), max(1, round(width * scale))]
    return [
        Line("retina.shape", shape, "pictures are scaled to this"),
        Line("retina.bits", 1, "each cell is on or off"),
        *_association(_UNITS, min(4, (math.prod(shape) - 1) // 2), _UNITS // 2),
    ]


def _event_lines(layout: Layout) -> list[Line]:
    return [
        Line("sensor.window", "50 ms", "a frame's time; or its number of events"),
        Line("sensor.polarity", "keep", 'or "merge"'),
        *_picture_lines(layout),
    ]


_LINES_FOR = {
    "table": _table_lines,
    "series": _series_lines,
    "picture": _picture_lines,
    "events": _event_lines,
}


def _as_value(value: Any) -> str:
    if isinstance(value, dict):
        return (
            "{"
            + ", ".join(f"{_as_value(key)} = {_as_value(item)}" for key, item in value.items())
            + "}"
        )
    return json.dumps(value, ensure_ascii=False).replace(
        "\x7f", "\\u007f"
    )  # JSON's other forms are TOML's too


def _as_toml(title: str, lines: list[Line]) -> str:
    text = [f"# {title}", "# Every key is explained in docs/programs.md."]
    for section in ["", *Program.model_fields]:
        own = [line for line in lines if line.key.rpartition(".")[0] == section]
        if own:
            text += ["", f"[{section}]"] if section else [""]
        for line in own:
            setting = f"{line.key.rpartition('.')[2]} = {_as_value(line.value)}"
            text.append(f"{setting:<24}  # {line.why}" if line.why else setting)
    return "\n".join(text) + "\n"
