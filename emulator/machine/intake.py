"""The way from a source's frames to the retina's lines: lens, photocells, front end, converters."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.errors import InputError, quoted
from emulator.frames import Batch, Layout
from emulator.limits import require_memory
from emulator.machine.scales import Scales
from emulator.program.quantities import hertz, seconds
from emulator.program.schema import Program
from emulator.program.sensing import PHYSICS_KEYS
from emulator.threads import in_blocks
from hardware_models import noise
from hardware_models.distortions import Distortions
from hardware_models.front_end import FrontEnd
from hardware_models.lens import focus
from hardware_models.photocells import Photocells
from hardware_models.retina import NotFiniteError, Retina
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_LARGEST_WHOLE_FLOAT = 2**53


@dataclass(frozen=True)
class Intake:
    """The retina's cells are the layout's numbers, then a cell for each word of a text column.

    With a front end, `sampler` converts the numbers, and the retina's cells are the features.
    """

    program: Program
    layout: Layout
    retina: Retina
    sampler: Retina | None = None
    scales: Scales | None = None  # a network's

    @property
    def width(self) -> int:
        """The retina's lines, and a network's teacher's."""
        targets = len(self.scales.centres) if self.scales else 0
        return self.retina.lines + targets + bool(targets)

    @property
    def bytes_per_frame(self) -> int:
        return self.retina.bytes_per_frame if self.width == self.retina.lines else 4 * self.width

    def blank(self, frames: int) -> Signals:
        """Dark frames, with no teacher."""
        lines = self.retina.signals_for(np.zeros((frames, 0)))
        lines.rows[:] = 0
        return self.scales.with_targets(self.program, lines, None)[0] if self.scales else lines

    @cached_property
    def front_end(self) -> FrontEnd | None:
        return front_end_of(self.program, self.layout)

    def picture_for(self, key: str) -> tuple[int, int, int]:
        """Rows, columns and the lines for each place, which the program's `key` needs."""
        if self.layout.kind not in ("picture", "events") or len(self.layout.shape) < 2:
            raise InputError(f"{key} needs pictures: give retina.shape = [rows, columns]")
        rows, columns = self.layout.shape[:2]
        return rows, columns, self.retina.lines // (rows * columns)

    @cached_property
    def distortions(self) -> Distortions | None:
        if (keys := self.program.distortions) is None:
            return None
        turn, skew = math.radians(keys.rotation), math.tan(math.radians(keys.skew))
        return Distortions(
            noise.stream_key(self.program.seed, "distortions"),
            *self.picture_for("distortions"),
            *map(float, (keys.shift, turn, skew, keys.zoom, keys.warp)),
        )

    def as_shown(self, lines: Signals, frames: Array) -> Signals:
        """A lesson's examples, as the machine meets them in these frames of its life."""
        return self.distortions.of(lines, frames) if self.distortions else lines

    def is_consistent(self) -> bool:
        """Whether the converters are as many as the layout gives values for."""
        cells = math.prod(self.layout.shape)
        if min(self.layout.shape) < 0 or (self.sampler and self.sampler.cells != cells):
            return False
        if self.scales and not self.scales.is_consistent(self.retina.lines):
            return False
        if self.front_end:
            cells = self.front_end.channels * len(self.front_end.names)
        return self.retina.cells == cells + sum(map(len, self.layout.words.values()))

    @property
    def cell_names(self) -> list[str]:
        """Of a table's or a log's cells."""
        layout = self.layout
        columns = layout.numeric_columns or [f"x{n + 1}" for n in range(layout.values_per_row)]
        if self.front_end:
            return [f"{column} {name}" for column in columns for name in self.front_end.names]
        if layout.kind == "series":
            return [f"{column}[{n}]" for n in range(layout.shape[0]) for column in columns]
        return columns + [
            f"{name} = {word}" for name, words in layout.words.items() for word in words
        ]


def front_end_of(program: Program, layout: Layout) -> FrontEnd | None:
    keys = program.front_end
    if keys is None:
        return None
    return FrontEnd(layout.shape[0], layout.shape[1], keys.rms, keys.peak, keys.bands, keys.lanes)


class Sensing:
    """One source's frames on their way in, a batch after another. `use` names its read noise."""

    def __init__(self, intake: Intake, source: Layout, use: str, first_frame: int = 0) -> None:
        self.intake, self.source, self.use = intake, source, use
        self.outside = 0  # inputs outside their range or vocabulary
        self._frames, self._latest_arrival = first_frame, None
        first, cells = intake.sampler or intake.retina, math.prod(intake.layout.shape)
        self._low, self._high = first.low[:cells], first.high[:cells]

    def lines(self, batch: Batch, arrivals: Array | None = None) -> Signals:
        """`arrivals` are a stream's cycles, which lag needs."""
        intake = self.intake
        frames = self._in_range(numbers_of(intake.program, intake.layout, self.source, batch))
        if self._photocells:
            require_finite(frames)
            key = noise.stream_key(intake.program.seed, f"{self.use} read noise")
            frames = self._photocells.sense(
                frames, self._kept(len(frames), arrivals), key, self._frames
            )
        self._frames += len(frames)
        if intake.sampler and intake.front_end:
            frames, outside = features_of(intake.sampler, intake.front_end, frames)
            self.outside += outside
        if intake.layout.words:
            switches = _switches(intake.layout, batch)
            self.outside += len(batch) * len(intake.layout.words) - int(switches.sum())
            frames = np.hstack([frames, switches])
        lines, outside = converted(intake.retina, frames)
        self.outside += outside
        if intake.scales:
            lines, outside = intake.scales.with_targets(intake.program, lines, batch.targets)
            self.outside += outside
        return lines

    def _in_range(self, frames: Array) -> Array:
        """Black and white of a picture span the range, unless it was measured on such pictures."""
        white = self.source.white
        if white is None or self.intake.retina.code == "direct":
            return frames
        if white == self.intake.layout.white != 1 or (
            (self._low == 0).all() and (self._high == white).all()
        ):
            return frames
        stretched: Array = self._low + frames / white * (self._high - self._low)
        return stretched

    @cached_property
    def _photocells(self) -> Photocells | None:
        program = self.intake.program
        keys = {key: getattr(program.sensor, key) for key in PHYSICS_KEYS}
        if not any(keys.values()):
            return None
        del keys["lag"]
        return Photocells.made(
            program.seed, self._low, self._high, self.intake.layout.values_per_row, **keys
        )

    def _kept(self, frames: int, arrivals: Array | None) -> Array:
        program = self.intake.program
        if arrivals is None or program.sensor.lag is None:
            return np.zeros(frames)
        time_constant = float(seconds(program.sensor.lag) * hertz(program.clock.frequency))
        kept: Array = np.exp(-np.diff(arrivals, prepend=self._latest_arrival or 0) / time_constant)
        kept[0] *= self._latest_arrival is not None
        self._latest_arrival = arrivals[-1]
        return kept


def numbers_of(program: Program, layout: Layout, source: Layout, batch: Batch) -> Array:
    """The batch's numbers as (frames, cells). Pictures are scaled where that is surely meant."""
    frames, cells = batch.frames, math.prod(layout.shape)
    given = frames.shape[1:]
    if frames.dtype == bool:
        frames = frames.view(np.uint8)
    if len(given) > 1 and len(layout.shape) > 1 and given != layout.shape:
        may_scale = layout.kind != "series" and (program.retina.shape or source.white)
        fits = bool(may_scale) and math.prod(given[2:]) == math.prod(layout.shape[2:])
        frames = focus(frames, layout.shape[0], layout.shape[1]) if fits else frames
    else:
        fits = math.prod(given) == cells
    if not fits:
        sizes = ["×".join(map(str, shape)) or "1" for shape in (layout.shape, given)]
        raise InputError(f"the retina takes frames of {sizes[0]} values, got frames of {sizes[1]}")
    return frames.reshape(len(frames), cells)


def converted(retina: Retina, frames: Array) -> tuple[Signals, int]:
    """The lines for each frame, and how many values were outside the range."""
    if retina.code == "direct":
        _require_whole(frames)
    require_memory(len(frames) * retina.bytes_per_frame, f"{len(frames):,} frames on this retina")
    lines = retina.signals_for(frames)

    def convert_block(start: int, stop: int) -> int:
        return retina.convert(frames[start:stop], lines.rows[start:stop])

    try:
        work = frames.shape[1] * frames.itemsize + retina.lines // 8
        return lines, sum(in_blocks(convert_block, len(frames), work))
    except NotFiniteError:
        require_finite(frames)
        raise


def features_of(sampler: Retina, front_end: FrontEnd, frames: Array) -> tuple[Array, int]:
    levels, outside = converted(sampler, frames)
    work = 16 * front_end.cycles * front_end.lanes
    blocks = in_blocks(
        lambda start, stop: front_end.features(levels.rows[start:stop]), len(frames), work
    )
    return np.concatenate(blocks), outside


def _switches(layout: Layout, batch: Batch) -> Array:
    if batch.words is None:
        raise InputError(
            f"the machine has text columns, such as {quoted(next(iter(layout.words)))}: give it a "
            "table"
        )
    columns = zip(batch.words.T, layout.words.values(), strict=True)
    return np.hstack([cells[:, None] == np.array(words, object) for cells, words in columns])


def _require(frames: Array, is_right: Array, wanted: str) -> None:
    if not is_right.all():
        frame, cell = np.unravel_index(np.argmin(is_right), is_right.shape)
        raise InputError(
            f"frame {frame}, cell {cell}: expected {wanted}, got {frames[frame, cell]}"
        )


def require_finite(frames: Array) -> None:
    if frames.dtype.kind == "f":
        _require(frames, np.abs(frames) < np.float64(2.0**1022), "a finite number")


def _require_whole(frames: Array) -> None:
    if frames.dtype.kind == "f":
        is_whole = (np.abs(frames) <= np.float64(_LARGEST_WHOLE_FLOAT)) & (
            np.floor(frames) == frames
        )
        _require(frames, is_whole, 'a whole number for retina.code = "direct"')
