"""The moment of a frame's sum, for parts that age, fail or are noisy."""

from typing import Any, NamedTuple

from hardware_models.noise import mix
from hardware_models.vectors import Array

TIME, LUCK = range(2)


class OnTheClock(NamedTuple):
    """The time is the cycle before the sum. The luck is a key for that frame's noise."""

    now: Array
    key: Any

    def step(self, frame: int, cycle: int) -> int:
        self.now[TIME], self.now[LUCK] = cycle - 1, mix(self.key, cycle)
        return 0


class OffTheClock(NamedTuple):
    """Time stands still, so the luck goes by the frame's number in its source."""

    now: Array
    key: Any
    first_frame: int

    def step(self, frame: int, cycle: int) -> int:
        self.now[LUCK] = mix(self.key, -2 - self.first_frame - frame)
        return 0
