"""The read path of a bank of devices: noise, then a converter.

Rule     a read adds normal noise, and stays within the word
         the converter's codes span the end stops; a read stands for the nearest
Timing   none of its own
"""

from typing import Any, NamedTuple

import numpy as np

from hardware_models.moments import LUCK
from hardware_models.noise import ring_start
from hardware_models.vectors import Array, add_saturating, load, vector_of
from hardware_models.weight_bank import Bank, read
from hardware_models.words import Word


class NoisyReads(NamedTuple):
    """Each read takes a run from the ring `noise`."""

    bank: Bank
    noise: Array
    highest: int
    now: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        run = load(self.noise, ring_start(np.uint64(self.now[LUCK]), (unit << 32) + start))
        raw = add_saturating(read(self.bank, unit, start, cycle), run)
        return min(max(raw, -1 - self.highest), self.highest)


class ConvertedReads(NamedTuple):
    """On a word's top 16 bits, code = raw * gain / 2**(16 + shift), within ±top: code * size."""

    bank: Bank
    coarse: int
    gain: Any
    shift: int
    top: int
    size: Any

    def read(self, unit: int, start: int, cycle: int) -> Any:
        raw = vector_of(read(self.bank, unit, start, cycle) >> (self.coarse & 15), np.int16)
        upper = vector_of(vector_of(raw, np.int32) * self.gain >> 16, np.int16)  # one instruction
        code = (upper + (1 << self.shift >> 1)) >> (self.shift & 15)
        return vector_of(min(max(code, -self.top), self.top - 1), self.size) * self.size


def converted(bank: Bank, word: Word, reach: float, bits: int, dtype: np.dtype[Any]) -> Any:
    top, coarse = 1 << bits - 1, max(0, word.bits - 16)
    size = min(round(reach / top), -word.lowest // top, np.iinfo(dtype).max)
    if size <= 1:
        return bank
    shift = max(0, (size >> coarse).bit_length() - 2)
    gain = np.int16(min(round(2 ** (16 + shift + coarse) / size), 2**15 - 1))
    return ConvertedReads(bank, coarse, gain, shift, top, dtype.type(size))


class GappedReads(NamedTuple):
    """Where there is no device there is no noise. `connected` is -1 for each that exists."""

    bank: Any
    connected: Array

    def read(self, unit: int, start: int, cycle: int) -> Any:
        wired = load(self.connected, unit * self.connected.shape[1] + start)
        return read(self.bank, unit, start, cycle) & wired
