"""Photocells: what a real sensor does to the values before they reach the converters.

Order    gain (about the range's low end), lag, read noise; then dead and stuck cells
Lag      y += (v - y) * (1 - exp(-dt / tau)), from the first frame's own values
Timing   none
Omitted  shot noise, blooming, noise that is shared between cells
"""

from typing import Any, NamedTuple, Self

import numpy as np

from hardware_models import noise
from hardware_models.kernels import kernel
from hardware_models.vectors import Array


class Photocells(NamedTuple):
    """Each array has an entry for each cell. `fixed` is NaN for a cell that works."""

    low: Array
    gain: Array
    fixed: Array
    sigma: Array
    charge: Array  # the lagging values

    @classmethod
    def made(
        cls,
        seed: int,
        low: Array,
        high: Array,
        elements: int,
        *,
        read_noise: float,
        dead: float,
        stuck: float,
        gain_spread: float,
    ) -> Self:
        """Cell i is sensed by element i % elements, as a log's window repeats its channels."""
        element = np.arange(len(low)) % elements
        rank = noise.permutations(noise.stream_key(seed, "faulty cells"), 1, elements)[0][element]
        fixed = np.where(elements - rank <= round(stuck * elements), high, np.nan)
        fixed = np.where(rank < round(dead * elements), low, fixed)
        gain = (
            1 + gain_spread * noise.normal(noise.stream_key(seed, "gains"), elements, 1)[element, 0]
        )
        return cls(
            np.array(low), gain.clip(0), fixed, read_noise * (high - low), np.zeros(len(low))
        )

    def sense(self, frames: Array, kept: Array, key: np.uint64, first: int) -> Array:
        """`kept` is exp(-dt / tau) for each frame, and `first` the number of the first."""
        out = frames.astype(np.float64, order="C")
        _sense(self, out, kept, key, first)
        return out


@kernel
def _sense(cells: Photocells, frames: Array, kept: Array, key: Any, first: int) -> None:
    for frame in range(len(frames)):
        for cell in range(frames.shape[1]):
            value = frames[frame, cell]
            value += (value - cells.low[cell]) * (cells.gain[cell] - 1)
            cells.charge[cell] = value = value + (cells.charge[cell] - value) * kept[frame]
            if cells.sigma[cell]:
                value += cells.sigma[cell] * noise.normal_at(key, first + frame, cell)
            frames[frame, cell] = value if np.isnan(cells.fixed[cell]) else cells.fixed[cell]
