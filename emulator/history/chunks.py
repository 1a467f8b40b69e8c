"""Arrays that are put aside, so that a long run's memory stays bounded."""

import functools
import tempfile
import threading
import weakref
from collections.abc import Callable
from typing import IO

import numpy as np

from hardware_models.vectors import Array

Chunk = Callable[[], Array]  # gives the array back
_IN_MEMORY = 2**22


class Spool:
    """The first few megabytes stay in memory; the rest go to a nameless temporary file.

    Where the disk has no room, they stay in memory too, so that a lesson is not lost.
    """

    def __init__(self) -> None:
        self._kept = 0
        self._lock = threading.Lock()

    @functools.cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def put(self, array: Array) -> Chunk:
        """`array` must not be changed afterwards."""
        self._kept += array.nbytes
        if self._kept <= _IN_MEMORY or not array.size:
            return lambda: array
        shape, dtype, size = array.shape, array.dtype, array.size
        with self._lock:
            try:
                offset = self._file.seek(0, 2)
                np.ascontiguousarray(array).tofile(self._file)
                is_whole = self._file.seek(0, 2) == offset + array.nbytes
            except OSError:
                is_whole = False

        def fetch() -> Array:
            with self._lock:
                self._file.seek(offset)
                return np.fromfile(self._file, dtype, size).reshape(shape)

        return fetch if is_whole else functools.partial(np.asarray, array)


def narrowed(array: Array) -> Array:
    """A copy of signed integers, in as few bytes each as they need."""
    reach = max(int(array.max(initial=0)), -1 - int(array.min(initial=0)))
    return array.astype(np.min_scalar_type(-1 - reach))
