"""What the standard library and NumPy raise for a damaged array, archive or compressed file."""

import contextlib
import errno
import lzma
import struct
import tarfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator

from emulator.errors import InputError

_DAMAGE = (
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,  # a ZIP member that claims a password, or an unknown compression
    ValueError,
    lzma.LZMAError,
    struct.error,
    tarfile.TarError,
    tokenize.TokenError,
    zipfile.BadZipFile,
    zlib.error,
)


@contextlib.contextmanager
def refusing_damage(
    refusal: Callable[[Exception], InputError], *more: type[Exception]
) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE + more as error:
        # A decompressor's OSError has no number; an offset before the start gives EINVAL.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise
        raise refusal(error) from None
