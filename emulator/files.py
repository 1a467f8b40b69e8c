"""Writing files whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from emulator.errors import InputError

PathLike = str | os.PathLike[str]


def require_writable(path: Path) -> None:
    """Refuse a hopeless output path now, not after the work."""
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    if not os.access(path if path.exists() else folder, os.W_OK):
        raise InputError(f"{path}: no permission to write there")


@contextlib.contextmanager
def replacing(path: PathLike, mode: str = "wb") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only once it is complete."""
    require_writable(Path(path))
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device is not to be replaced
        with Path(path).open(mode, **text) as file:
            yield file
        return
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.part")
    try:
        with draft.open(mode, **text) as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        error.filename = os.fspath(path) if error.filename in (None, str(draft)) else error.filename
        raise
    finally:
        draft.unlink(missing_ok=True)
