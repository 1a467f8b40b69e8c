"""Arrays that are put aside, so that a long run's memory stays bounded."""

import tempfile
import threading
import weakref
from collections.abc import Callable

import numpy as np

from hardware_models.vectors import Array

Chunk = Callable[[], Array]  # gives the array back
_IN_MEMORY = 2**22


class Spool:
    """The first few megabytes stay in memory; the rest go to a nameless temporary file."""

    def __init__(self) -> None:
        self._kept = 0
        self._file = tempfile.SpooledTemporaryFile(1)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def put(self, array: Array) -> Chunk:
        """`array` must not be changed afterwards."""
        self._kept += array.nbytes
        if self._kept <= _IN_MEMORY or not array.size:
            return lambda: array
        shape, dtype, size = array.shape, array.dtype, array.nbytes
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(np.ascontiguousarray(array).data)

        def fetch() -> Array:
            with self._lock:
                self._file.seek(offset)
                return np.frombuffer(bytearray(self._file.read(size)), dtype).reshape(shape)

        return fetch


def narrowed(array: Array) -> Array:
    """A copy of signed integers, in as few bytes each as they need."""
    reach = max(int(array.max(initial=0)), -1 - int(array.min(initial=0)))
    return array.astype(np.min_scalar_type(-1 - reach))
