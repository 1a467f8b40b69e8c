"""Generated stimuli: figures that are shifted, turned and speckled at random, or random points."""

import math
from collections.abc import Sequence

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.program.schema import Program
from emulator.program.sensing import Stimuli
from emulator.sensors import figures
from emulator.sensors.arrays import ArraySource
from hardware_models import noise
from hardware_models.kernels import kernel
from hardware_models.vectors import Array

_DEFAULT_SHAPE = [20, 20]
_HALF_STROKE = 0.055  # of the retina's side
_FURTHEST = 1000  # a point's coordinates take so many values that few points share a plane


class Painter:
    """Draws a program's figures on its retina."""

    def __init__(self, program: Program, kind: str, names: Sequence[object] | None) -> None:
        self.shape = program.retina.shape or _DEFAULT_SHAPE
        if len(self.shape) != 2:
            raise InputError(
                f"retina.shape must be [rows, columns] for generated pictures, got {self.shape}"
            )
        self.names = np.array(names or figures.names_of(kind), object)
        each = [figures.segments_of(kind, name) for name in self.names]
        self._segments = np.concatenate(each) * min(self.shape)
        self._starts = np.cumsum([0, *map(len, each)])

    def draw(
        self, which: Array, poses: Array, speckle: float, key: np.uint64, first: int = 0
    ) -> Array:
        """Pictures of 0 and 1. A pose is x and y in cells, and an angle in radians."""
        require_memory(len(which) * self.shape[0] * self.shape[1], "the generated pictures")
        pictures = np.zeros((len(which), *self.shape), np.uint8)
        reach = max(0.6, _HALF_STROKE * min(self.shape))
        _draw(self._segments, self._starts, which, poses, reach, pictures)
        if speckle:
            _speckle(key, first, speckle, pictures.reshape(len(which), -1))
        return pictures


@kernel
def _draw(
    segments: Array, starts: Array, which: Array, poses: Array, reach: float, out: Array
) -> None:
    _, rows, columns = out.shape
    for frame in range(len(out)):
        centre_x, centre_y = poses[frame, 0] + (columns - 1) / 2, poses[frame, 1] + (rows - 1) / 2
        cos, sin = np.cos(poses[frame, 2]), np.sin(poses[frame, 2])
        for index in range(starts[which[frame]], starts[which[frame] + 1]):
            start, end = segments[index, 0], segments[index, 1]
            x0, y0 = (
                centre_x + cos * start[0] - sin * start[1],
                centre_y + sin * start[0] + cos * start[1],
            )
            x1, y1 = centre_x + cos * end[0] - sin * end[1], centre_y + sin * end[0] + cos * end[1]
            dx, dy = x1 - x0, y1 - y0
            inverse = 1 / (dx * dx + dy * dy)
            for y in range(
                max(0, int(min(y0, y1) - reach)), min(rows, int(max(y0, y1) + reach) + 1)
            ):
                for x in range(
                    max(0, int(min(x0, x1) - reach)), min(columns, int(max(x0, x1) + reach) + 1)
                ):
                    along = min(max(((x - x0) * dx + (y - y0) * dy) * inverse, 0.0), 1.0)
                    gap = (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2
                    out[frame, y, x] |= gap <= reach * reach


@kernel
def _speckle(key: np.uint64, first: int, share: float, cells: Array) -> None:
    for frame in range(cells.shape[0]):
        for cell in range(cells.shape[1]):
            cells[frame, cell] ^= noise.uniform_at(key, first + frame, cell) < share


def _generate(program: Program, keys: Stimuli, count: int, stream: str) -> tuple[Array, Array]:
    painter = Painter(program, keys.kind, program.training.classes)
    which = np.arange(count) % len(painter.names)
    reach = np.array([keys.shift, keys.shift, np.radians(keys.rotation)])
    poses = (
        2 * noise.uniform(noise.stream_key(program.seed, f"{stream} poses"), count, 3) - 1
    ) * reach
    key = noise.stream_key(program.seed, f"{stream} speckle")
    return painter.draw(which, poses, keys.noise, key), painter.names[which]


def _points(program: Program, count: int, stream: str) -> ArraySource:
    shape, classes = program.retina.shape, np.array(program.training.classes or [0, 1], object)
    if not shape:
        raise InputError('stimuli.kind = "points" needs retina.shape, such as [10] for 10 inputs')
    require_memory(24 * count * math.prod(shape), "the generated points")
    draws = noise.uniform(
        noise.stream_key(program.seed, f"{stream} points"), count, 1 + math.prod(shape)
    )
    points = (draws[:, 1:] * (2 * _FURTHEST + 1)).astype(np.int16) - _FURTHEST
    labels = classes[(draws[:, 0] * len(classes)).astype(int)]
    return ArraySource("points", points.reshape(count, *shape), labels)


def training_stimuli(program: Program, keys: Stimuli) -> ArraySource:
    if keys.kind == "points":
        return _points(program, keys.count, "training")
    return ArraySource(keys.kind, *_generate(program, keys, keys.count, "training"), white=1)


def unseen_stimuli(program: Program, keys: Stimuli) -> ArraySource | None:
    """Test pictures, none of which equals a training picture."""
    if not keys.test:
        return None
    if keys.kind == "points":
        return _points(program, keys.test, "test")
    seen = {picture.tobytes() for picture in _generate(program, keys, keys.count, "training")[0]}
    pictures, labels = _generate(program, keys, keys.test, "test")
    unseen = np.array([picture.tobytes() not in seen for picture in pictures])
    return (
        ArraySource(keys.kind, pictures[unseen], labels[unseen], white=1) if unseen.any() else None
    )
