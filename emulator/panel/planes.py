"""Arrays as the page takes them: a byte for each lamp, and no more lamps than a screen has."""

import base64
from typing import Any

import numpy as np

from hardware_models.vectors import Array

Json = dict[str, Any]
FULL = 255


def stride_for(count: int, most: int) -> int:
    """Showing every so many of `count` things shows no more than `most`."""
    return -(-count // most)


def plane(codes: Array) -> Json:
    rows, columns = codes.shape
    data = base64.b64encode(codes.astype(np.uint8).tobytes()).decode()
    return {"rows": rows, "columns": columns, "bytes": data}


def lamps(shares: Array) -> Json:
    """From 0 for dark to 1 for fully lit."""
    return plane(np.rint(shares.clip(0, 1) * FULL))


def signed(values: Array, exists: Array | None = None, reach: float | None = None) -> Json:
    """128 is zero, 1 and 255 are ∓`reach`, and 0 is a gap."""
    reach = reach or float(np.abs(values).max()) or 1
    codes = 128 + np.rint((values / reach).clip(-1, 1) * 127)
    return plane(codes if exists is None else codes * exists)


def rounded(values: Array) -> list[Any]:
    """To five figures of the largest, which is finer than a chart can show."""
    largest = float(np.abs(values).max(initial=0)) or 1
    listed: list[Any] = np.round(values, 4 - int(np.floor(np.log10(largest)))).tolist()
    return listed
