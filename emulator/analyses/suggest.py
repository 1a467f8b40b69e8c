"""Writing a commented program that suits a data file."""

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from emulator.api import build
from emulator.frames import Batch
from emulator.loader.examples import looks_measured
from emulator.machine.intake import is_free_text
from emulator.program.schema import Program
from emulator.sensors.opening import open_source, own_test_data
from emulator.sensors.tables.heading import LABEL_NAMES, loose_name
from emulator.sensors.tables.source import TableSource, as_label

_TABLE_UNITS = 4096
_LARGEST_SIDE = 32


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

    source = open_source(data, None, program(), None, training=True)
    if isinstance(source, TableSource):
        lines += _column_lines(source, program())
        source = open_source(data, None, program(), None, training=True)
    batch = source.read_all()
    lines += _picture_lines(batch) if source.layout.kind == "picture" else _table_lines(batch)
    if own_test_data(program(), source.layout) is None:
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
        f"A machine for {json.dumps(data.name, ensure_ascii=False)}: {len(batch):,} frames.",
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


def _table_lines(batch: Batch) -> list[Line]:
    lines = 15 * batch.frames.shape[1] + 2 * (0 if batch.words is None else batch.words.shape[1])
    wires = min(2, lines // 2)
    return [
        Line("retina.code", "thermometer", "a line for each level of each column"),
        Line("retina.bits", 4),
        Line(
            "association.units",
            _TABLE_UNITS,
            "A-units let the boundary bend; remove the section for a linear machine",
        ),
        Line("association.excitatory", wires),
        Line("association.inhibitory", wires),
        Line("association.threshold", 1),
        Line(
            "training.margin",
            4 * _TABLE_UNITS,
            "corrects narrow wins too, which helps on unseen frames",
        ),
        Line("training.epochs", _epochs(len(batch))),
    ]


def _picture_lines(batch: Batch) -> list[Line]:
    height, width, *channels = batch.frames.shape[1:]
    scale = min(1, _LARGEST_SIDE / max(height, width))
    shape = [max(1, round(height * scale)), max(1, round(width * scale))]
    cells = math.prod([*shape, *channels])
    units, wires = (4096 if cells > 25 else 512), min(5, cells // 2)
    return [
        Line("retina.shape", shape, "pictures are scaled to this"),
        Line("retina.bits", 1, "each cell is on or off"),
        Line("association.units", units, "more units are slower and more accurate"),
        Line("association.excitatory", max(1, wires)),
        Line("association.inhibitory", wires),
        Line("association.threshold", 1),
        Line(
            "training.margin", units // 2, "corrects narrow wins too, which helps on unseen frames"
        ),
        Line("training.epochs", _epochs(len(batch))),
    ]


def _epochs(frames: int) -> int:
    return max(10, min(100, 10**6 // frames))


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
