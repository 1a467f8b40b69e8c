"""Integers side by side in wide words, the first lowest, each in two's complement."""

import numpy as np

from hardware_models.vectors import Array

_DIGITS = np.frombuffer(b"0123456789abcdef", np.uint8)


def hex_lines(rows: Array, bits: int) -> bytes:
    """A line of hexadecimal for each row, as `$readmemh` takes them."""
    rows = rows.reshape(len(rows), -1) if len(rows) else rows.reshape(0, 1)
    if bits == 1:
        planes = rows.astype(bool)
    else:
        shifts = np.minimum(np.arange(bits), 63)
        planes = (rows.astype(np.int64)[:, :, None] >> shifts & 1).astype(bool)
    octets = np.packbits(planes.reshape(len(rows), rows.shape[1] * bits), 1, "little")[:, ::-1]
    text = np.full((len(rows), 2 * octets.shape[1] + 1), ord("\n"), np.uint8)
    text[:, :-1:2], text[:, 1::2] = _DIGITS[octets >> 4], _DIGITS[octets & 15]
    return text[:, -1 - -(-rows.shape[1] * bits // 4) :].tobytes()


def packed(row: Array, bits: int, lanes: int) -> list[int]:
    """A row's words, of `lanes` values each."""
    words = np.pad(row, (0, -len(row) % lanes)).reshape(-1, lanes)
    return [int(line, 16) for line in hex_lines(words, bits).split()]
