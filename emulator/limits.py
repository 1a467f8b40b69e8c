"""Limits on size, set above real use, so that absurd input is refused before it costs time."""

import psutil

from emulator.errors import InputError

MAX_CLASSES = 10_000
MAX_COLUMNS = 100_000
MAX_WORDS = 256  # distinct values of a text column
MAX_LINES = 2**24  # retina lines
MAX_ARRAY_BYTES = 4 * 2**30  # of one array in a data file, decompressed
MAX_LINE_CHARACTERS = 2**24  # in one line of a text file
MAX_PIXELS = 2**27  # in one picture
MAX_UNPACKED_BYTES = 16 * 2**30  # of an archive
MAX_WORKBOOK_BYTES = 2 * 2**30  # decompressed
MAX_SPARSE_CELLS = 2**24  # that a sheet spans, unless its workbook has more bytes than that
MAX_FILES = 10**6  # in an archive
MAX_BLANK_FRAMES = 10**6  # between two events
MAX_TARGET = 1e150  # so that its square is finite
MAX_CYCLES = 2**62 + 2**60  # in a run's life, so that a further lesson stays within 64 bits
MAX_PROGRAM_BYTES = 2**24
_ALWAYS_FITS = 2**26


def free_memory() -> int:
    """The host's, or less under `ulimit -v`."""
    free = psutil.virtual_memory().available
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            return min(free, max(0, cap - process.memory_info().vms))
    return free


def require_memory(size: int, what: str) -> None:
    if size > _ALWAYS_FITS and size > (free := free_memory()):
        raise InputError(
            f"{what} would need {size / 2**30:,.1f} GiB of memory, and {free / 2**30:,.1f} GiB is "
            "free"
        )


def require_at_most(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{what}: {count:,} is past the limit of {limit:,}")
