"""Generated scenes: one figure after another, moving and turning in emulated time."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from emulator.errors import InputError
from emulator.frames import Batch, Layout
from emulator.program.quantities import seconds
from emulator.program.schema import Program
from emulator.program.sensing import Scene
from emulator.sensors.arrivals import Schedule
from emulator.sensors.source import BATCH_BYTES, Source
from emulator.sensors.stimuli import Painter
from hardware_models import noise
from hardware_models.vectors import Array


def _bouncing(distance: Array, limit: float) -> Array:
    """Where something is that has gone `distance` to and fro between ±limit."""
    place: Array = (
        np.abs((distance + 3 * limit) % (4 * limit) - 2 * limit) - limit if limit else 0 * distance
    )
    return place


class SceneSource(Source):
    """`stream` names the use, so that a machine is not streamed the very frames it was taught."""

    def __init__(self, program: Program, classes: Sequence[object] | None, stream: str) -> None:
        self.program, self.keys, self._stream = program, program.scene or Scene(), stream
        kind = self.keys.kind or (program.stimuli.kind if program.stimuli else "shapes")
        if kind == "points":
            raise InputError("random points make no scene: give scene.kind")
        self.painter = Painter(program, kind, classes or program.training.classes)
        super().__init__("scene", Layout("picture", tuple(self.painter.shape), white=1))

    def _batches(self) -> Iterator[Batch]:
        keys, names, schedule = self.keys, self.painter.names, Schedule(self.program)
        paths, speckle = (
            noise.stream_key(self.program.seed, f"{self._stream} {use}")
            for use in ("paths", "speckle")
        )
        changed_from = (
            math.ceil(seconds(keys.change_at) / schedule.tick) if keys.change_at else math.inf
        )
        size = max(1, min(2**14, BATCH_BYTES // math.prod(self.layout.shape)))
        for first in range(0, keys.frames, size):
            ticks = schedule.take(min(size, keys.frames - first))
            visits = (first + np.arange(len(ticks))) // keys.dwell
            draws = noise.uniform(paths, int(visits[-1] - visits[0]) + 1, 5, int(visits[0]))[
                visits - visits[0]
            ]
            which = (draws[:, 0] * len(names)).astype(np.int64)
            poses = self._poses(ticks * float(schedule.tick), draws[:, 1:])
            labels = names[(which + (ticks >= changed_from)) % len(names)]
            yield Batch(
                self.painter.draw(which, poses, keys.noise, speckle, first), labels, groups=visits
            )

    def _poses(self, times: Array, draws: Array) -> Array:
        keys, heading = self.keys, 2 * np.pi * draws[:, 0]
        x = _bouncing(
            4 * keys.shift * draws[:, 1] + keys.speed * np.cos(heading) * times, keys.shift
        )
        y = _bouncing(
            4 * keys.shift * draws[:, 2] + keys.speed * np.sin(heading) * times, keys.shift
        )
        turned = 4 * keys.rotation * draws[:, 3] + keys.spin * times
        angle = turned if keys.rotation == 180 else _bouncing(turned, keys.rotation)
        return np.stack([x, y, np.radians(angle)], 1)
