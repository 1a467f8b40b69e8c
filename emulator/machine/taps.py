"""Taps: only some of the retina's lines reach the registers. They are wire, and take no time."""

from dataclasses import dataclass

import numpy as np

from emulator.errors import InputError
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@dataclass(frozen=True)
class Taps:
    lines: list[int]
    name = "taps"

    @classmethod
    def on(cls, lines: list[int], count: int) -> "Taps":
        if max(lines) >= count:
            raise InputError(f"decision.taps must be from 0 to {count - 1}, got {max(lines)}")
        return cls(lines)

    @property
    def units(self) -> int:
        return len(self.lines)

    @property
    def work(self) -> int:
        return 16 * len(self.lines)

    def arrays(self) -> dict[str, Array]:
        return {}

    def signals_for(self, inputs: Signals) -> Signals:
        return Signals.of_levels(len(inputs), self.units, inputs.peak)

    def work_out(self, inputs: Signals, outputs: Signals) -> None:
        outputs.rows[:] = np.take(inputs.levels(), self.lines, 1)
