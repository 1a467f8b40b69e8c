"""Motor-driven potentiometer, read against its centre.

Rule     the motor first takes up any slack in the gear, then turns the wiper. The slack is
         `backlash` pulses wide, and starts half taken up
         left alone, the wiper returns toward the centre as exp(-t / decay)
Omitted  the motor's run-up; the track's nonlinearity
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.devices.laws import Lot


class Potentiometer(NamedTuple):
    play: float  # each way from the middle of the slack
    decay_rate: float

    def moved(
        self, position: float, memory: float, pulses: int, cell: int, luck: Any
    ) -> tuple[float, float]:
        slack = min(max(memory + pulses, -self.play), self.play)
        return position + (memory + pulses - slack), slack

    def aged(self, position: float, seconds: float, cell: int) -> float:
        return float(position * np.exp(-seconds * self.decay_rate))


def potentiometer(lot: Lot) -> Potentiometer:
    return Potentiometer(lot.keys.backlash / 2, 1 / (lot.keys.decay_seconds or np.inf))
