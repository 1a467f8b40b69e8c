"""Front end: integer features of each channel of a window of samples.

Ports    a window of W levels for each channel in; for each channel RMS, peak, then the bands, out
Rule     x = level - floor(mean level); RMS = isqrt(sum(x*x) // W); peak = max |x|
         X = radix-2 FFT of x padded with zeros to N, twiddles in Q15, products rounded half up
         band = isqrt(2 * sum(|X|^2) // (N * W)) over its share of the bins 1 to N/2: an RMS too
Timing   for each channel ceil(2W / lanes), a pass for the mean and one for RMS and peak; with
         bands, ceil((N/2 * log2(N) + N/2) / lanes) more, for the butterflies and the bins
Limits   W is at most 16,384, so that no sum can overflow
Omitted  a tapered window
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hardware_models.kernels import inlined, kernel
from hardware_models.vectors import Array
from hardware_models.words import cycles_for_row

LONGEST_WINDOW = 2**14
_ONE = 15


@dataclass(frozen=True)
class FrontEnd:
    window: int
    channels: int
    rms: bool
    peak: bool
    bands: int
    lanes: int

    @property
    def points(self) -> int:
        return 1 << (self.window - 1).bit_length()

    @property
    def names(self) -> list[str]:
        """Of one channel's features."""
        return ["rms"] * self.rms + ["peak"] * self.peak + [f"band {n}" for n in range(self.bands)]

    @property
    def cycles(self) -> int:
        spectrum = self.points // 2 * self.points.bit_length() if self.bands else 0
        each = cycles_for_row(2 * self.window, self.lanes) + cycles_for_row(spectrum, self.lanes)
        return self.channels * each

    def features(self, levels: Array) -> Array:
        """From levels, a sample's channels side by side, to (frames, features)."""
        out = np.empty((len(levels), self.channels, 2 + self.bands), np.int64)
        windows = levels.reshape(len(levels), self.window, self.channels)
        _features(windows, *self._tables, np.empty((2, self.points), np.int64), out)
        return out[:, :, [self.rms, self.peak, *[True] * self.bands]].reshape(len(levels), -1)

    @cached_property
    def _tables(self) -> tuple[Array, Array]:
        """The bit-reversed order; the twiddles of the stage of half-length h, at h to 2h - 1."""
        digits = self.points.bit_length() - 1
        order = np.array([int(f"{n:0{digits}b}"[::-1], 2) for n in range(self.points)])
        halves = 2 ** np.floor(np.log2(np.arange(self.points).clip(1)))
        angles = -np.pi * (np.arange(self.points) - halves) / halves
        return order, np.rint(np.array([np.cos(angles), np.sin(angles)]) * 2**_ONE).astype(np.int64)


@inlined
def _root(value: int) -> int:
    return int(np.sqrt(value))  # exact, as every value here is far below 2**52


@inlined
def _transform(real: Array, imaginary: Array, twiddles: Array) -> None:
    half = 1
    while half < len(real):
        for start in range(0, len(real), 2 * half):
            for offset in range(half):
                low, high = np.uint64(start + offset), np.uint64(start + offset + half)
                cos, sin = (
                    twiddles[0, np.uint64(half + offset)],
                    twiddles[1, np.uint64(half + offset)],
                )
                x = (real[high] * cos - imaginary[high] * sin + (1 << _ONE - 1)) >> _ONE
                y = (real[high] * sin + imaginary[high] * cos + (1 << _ONE - 1)) >> _ONE
                real[high], imaginary[high] = real[low] - x, imaginary[low] - y
                real[low], imaginary[low] = real[low] + x, imaginary[low] + y
        half *= 2


@kernel
def _features(windows: Array, order: Array, twiddles: Array, work: Array, out: Array) -> None:
    frames, window, channels = windows.shape
    real, imaginary, bands, bins = work[0], work[1], out.shape[2] - 2, len(order) // 2
    for frame in range(frames):
        for channel in range(channels):
            total = squares = peak = 0
            for sample in range(window):
                total += windows[frame, sample, channel]
            mean = total // window
            for sample in range(len(order)):
                x = windows[frame, sample, channel] - mean if sample < window else 0
                real[order[sample]], imaginary[sample] = x, 0
                squares, peak = squares + x * x, max(peak, abs(x))
            out[frame, channel, 0], out[frame, channel, 1] = _root(squares // window), peak
            if bands:
                _transform(real, imaginary, twiddles)
            for band in range(bands):
                power = 0
                for k in range(band * bins // bands + 1, (band + 1) * bins // bands + 1):
                    power += real[k] * real[k] + imaginary[k] * imaginary[k]
                out[frame, channel, 2 + band] = _root(2 * power // (len(order) * window))
