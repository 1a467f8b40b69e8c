"""Lens: casts a picture of any size on the retina.

Rule     each cell takes the mean of the picture over its own area
Timing   none
Omitted  blur; keeping the aspect ratio
"""

import numpy as np

from hardware_models.kernels import kernel
from hardware_models.vectors import Array


def focus(pictures: Array, rows: int, columns: int) -> Array:
    """Scale (frames, height, width) or (frames, height, width, channels) to rows by columns."""
    count, height, width = pictures.shape[:3]
    if pictures.dtype not in (np.uint8, np.float32):
        pictures = pictures.astype(np.float64, copy=False)
    channels = int(np.prod(pictures.shape[3:]))
    flat = np.ascontiguousarray(pictures).reshape(count, height, width * channels)
    out = np.empty((count, rows, columns, channels), np.promote_types(flat.dtype, np.float32))
    _average(flat, _spans(height, rows), _spans(width, columns), np.empty(width * channels), out)
    return out.reshape(count, rows, columns, *pictures.shape[3:])


def _spans(pixels: int, cells: int) -> Array:
    """For each cell, its first and last pixel and their overlaps, a pixel being `cells` long."""
    start = np.arange(cells) * pixels
    first, last = start // cells, (start + pixels - 1) // cells
    head = np.minimum((first + 1) * cells - start, pixels)
    return np.stack(
        [first, last, head, np.where(last > first, start + pixels - last * cells, 0)], 1
    )


@kernel
def _average(pictures: Array, down: Array, across: Array, strip: Array, out: Array) -> None:
    _, rows, columns, channels = out.shape
    area = pictures.shape[1] * pictures.shape[2] // channels
    for frame in range(len(pictures)):
        picture = pictures[frame]
        for row in range(rows):
            top, bottom = picture[down[row, 0]], picture[down[row, 1]]
            head, tail = float(down[row, 2]), float(down[row, 3])
            for x in range(len(strip)):
                strip[x] = top[x] * head + bottom[x] * tail
            for y in range(down[row, 0] + 1, down[row, 1]):
                between = picture[y]
                for x in range(len(strip)):
                    strip[x] += between[x] * float(rows)
            for column in range(columns):
                left, right = across[column, 0], across[column, 1]
                for channel in range(channels):
                    light = strip[left * channels + channel] * across[column, 2]
                    light += strip[right * channels + channel] * across[column, 3]
                    for x in range(left + 1, right):
                        light += strip[x * channels + channel] * columns
                    out[frame, row, column, channel] = light / area
