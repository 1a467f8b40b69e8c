"""Pictures typed as text: `#` is lit and `.` is dark.

Blank lines part the pictures, and any other line labels those that follow it.
"""

import re
from collections.abc import Iterable

import numpy as np

from emulator.errors import InputError, quoted
from emulator.sensors.arrays import ArraySource
from emulator.sensors.tables.source import as_label

_ROW = re.compile(r"[#.](?: ?[#.])*")


def is_pattern(lines: Iterable[str]) -> bool:
    written = [line.strip() for line in lines if line.strip()]
    return bool(written) and 2 * sum(bool(_ROW.fullmatch(line)) for line in written) >= len(written)


def read_patterns(name: str, lines: Iterable[str], label: object = None) -> ArraySource:
    pictures: list[list[str]] = []
    labels, starts, is_open = [], [], False
    for number, line in enumerate(map(str.strip, lines), 1):
        if not _ROW.fullmatch(line):
            if is_open and len(line) > 2 and 2 * (line.count("#") + line.count(".")) > len(line):
                raise InputError(
                    f'{name}, row {number}: expected only "#" and ".", got {quoted(line)}'
                )
            label, is_open = as_label(line.removesuffix(":").strip()) if line else label, False
            continue
        if not is_open:
            pictures.append([])
            labels.append(label)
            starts.append(number)
            is_open = True
        row = line.replace(" ", "")
        pictures[-1].append(row)
        if len(row) != len(pictures[0][0]):
            raise InputError(
                f"{name}, row {number}: expected {len(pictures[0][0])} cells, got {len(row)}"
            )
    for start, picture in zip(starts, pictures, strict=True):
        if len(picture) != len(pictures[0]):
            raise InputError(
                f"{name}, row {start}: expected a picture of {len(pictures[0])} rows, got "
                f"{len(picture)}"
            )
    has_labels = any(each is not None for each in labels)
    cells = np.array(pictures, "S")[..., None].view(np.uint8) == ord("#")
    source = ArraySource(name, cells.view(np.uint8), labels if has_labels else None, white=1)
    source.no_labels = "the pictures have no labels: write each one's on the line above it"
    return source
