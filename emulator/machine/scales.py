"""What a network's levels and targets stand for, as measured at its first training."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from emulator.errors import InputError
from emulator.limits import MAX_TARGET
from emulator.program.schema import Program
from hardware_models.retina import Retina
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_STREAM_SCHEDULE = 10_000
_FRAMES_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class Scales:
    """An input is level * gain + offset. A target is taught as (value - centre) / spread."""

    gains: Array
    offsets: Array
    centres: Array
    spreads: Array
    counts: Array  # of the first examples, and of the frames in the schedule

    @classmethod
    def measured(
        cls, program: Program, retina: Retina, frames: Iterable[tuple[Signals, Array | None]]
    ) -> Self:
        """From the training frames' lines and targets."""
        count, moments, found = 0, np.zeros((2, retina.lines)), []
        kind = "raw" if retina.code == "direct" else program.signals.inputs
        for lines, targets in frames:
            count += len(lines)
            found += [] if targets is None else [targets[np.isfinite(targets).all(1)]]
            for start in range(0, len(lines) * (kind in ("centred", "standard")), _FRAMES_AT_ONCE):
                levels = lines[start : start + _FRAMES_AT_ONCE].levels().astype(np.float64)
                moments += [levels.sum(0), (levels * levels).sum(0)]
        mean = moments[0] / max(1, count)
        deviation = np.sqrt(np.maximum(0, moments[1] / max(1, count) - mean * mean))
        gains, offsets = np.broadcast_arrays(*_line_scales(kind, retina, mean, deviation), mean)[:2]
        values = np.concatenate(found) if found else np.zeros((0, 0))
        if program.has_values and not len(values):
            raise InputError("found no targets: give a value to learn for each frame")
        centres, spreads = _target_scales(program, values)
        counts = np.array([count, count * program.training.epochs or _STREAM_SCHEDULE])
        return cls(gains.astype(np.float64), offsets.astype(np.float64), centres, spreads, counts)

    def for_stream(self) -> Self:
        counts = np.array([self.counts[0], _STREAM_SCHEDULE])
        return type(self)(self.gains, self.offsets, self.centres, self.spreads, counts)

    def is_consistent(self, lines: int) -> bool:
        reals = self.gains, self.offsets, self.centres, self.spreads
        return bool(
            self.gains.shape == self.offsets.shape == (lines,)
            and self.centres.shape == self.spreads.shape == (self.centres.size,)
            and all(np.isfinite(each).all() for each in reals)
            and self.counts.shape == (2,)
            and 0 < self.counts[1] < 2**54
        )

    def with_targets(
        self, program: Program, lines: Signals, targets: Array | None
    ) -> tuple[Signals, int]:
        """The lines, then the targets as signals, then whether those are given; and overflows."""
        count, keys = len(self.centres), program.signals
        if not count:
            return lines, 0
        targets = np.full((len(lines), count), np.nan) if targets is None else targets
        if targets.shape[1] != count:
            raise InputError(
                f"the machine takes {count} targets for a frame, got {targets.shape[1]}"
            )
        is_given, highest = np.isfinite(targets).all(1, keepdims=True), 2 ** (keys.bits - 1) - 1
        scaled = np.where(is_given, (targets - self.centres) / self.spreads, 0)
        exact = np.rint(scaled * 2**keys.fraction_bits)
        teacher = np.hstack([exact.clip(-highest, highest), is_given]).astype(np.int32)
        rows = np.hstack([lines.levels(), teacher])
        return Signals.holding(rows, rows.shape[1]), int((np.abs(exact) > highest).sum())

    def inputs_of(self, lines: Signals) -> Array:
        values: Array = lines.levels()[:, : len(self.gains)] * self.gains + self.offsets
        return values


def _line_scales(
    kind: str, retina: Retina, mean: Array, deviation: Array
) -> tuple[Array | float, Array | float]:
    if retina.code == "direct":
        return 1, 0
    tops = np.ones(1) if retina.code == "thermometer" else 2.0**retina.bits - 1
    if kind in ("unit", "bipolar"):
        return (1 / tops, 0) if kind == "unit" else (2 / tops, -1)
    if kind == "standard":
        gains = 1 / np.where(deviation > 0, deviation, tops)
        return gains, -mean * gains
    if retina.code == "thermometer":
        return 1, 0 if kind == "raw" else -mean
    steps = (retina.high - retina.low) / (tops + 1)
    return steps, retina.low + steps / 2 if kind == "raw" else -mean * steps


def _target_scales(program: Program, values: Array) -> tuple[Array, Array]:
    """Only an identity's targets are standardised: other activations have a range of their own."""
    is_linear = [
        layer.activation == "identity"
        for layer in program.network
        if layer.targets not in (None, "classes")
        for _ in (range(values.shape[1]) if layer.targets == "values" else layer.targets or ())
    ]
    if len(is_linear) != values.shape[1]:
        raise InputError(
            f"the layers take {len(is_linear)} targets for a frame, got {values.shape[1]}"
        )
    if not is_linear:
        return np.zeros(0), np.ones(0)
    if (largest := np.abs(values).max()) > MAX_TARGET:
        raise InputError(f"a value to learn must be within ±{MAX_TARGET:g}, got {largest:g}")
    deviation = values.std(0)
    return (
        np.where(is_linear, values.mean(0), 0),
        np.where(np.array(is_linear) & (deviation > 0), deviation, 1),
    )
