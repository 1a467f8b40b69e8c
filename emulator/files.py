"""Writing files whole or not at all."""

import contextlib
import errno
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from emulator.errors import InputError, quoted

PathLike = str | os.PathLike[str]


def explained(error: Exception) -> str:
    """A refusal, or the system's, in one line."""
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror


def as_path(given: PathLike) -> Path:
    """With `~` spelt out where it names a home. Text that no file could be named is refused."""
    path = Path(os.path.expanduser(given))  # noqa: PTH111 (pathlib raises for an unknown user)
    try:
        path.lstat()
    except (OSError, ValueError) as error:
        if getattr(error, "errno", errno.ENAMETOOLONG) == errno.ENAMETOOLONG:
            raise InputError(f"{quoted(given)} cannot be the name of a file") from None
    return path


def require_writable(path: Path) -> None:
    """Refuse a hopeless output path now, not after the work."""
    folder = path.resolve().parent
    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file name")
    if not folder.is_dir():
        raise InputError(f"{path}: the folder {path.parent} does not exist")
    needed = [path, folder] if path.is_file() else [path] if path.exists() else [folder]
    if not all(os.access(each, os.W_OK) for each in needed):
        raise InputError(f"{path}: no permission to write there")


@contextlib.contextmanager
def naming(place: PathLike) -> Iterator[None]:
    """A failed write names no file: say which it was."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or os.fspath(place)
        raise


def using_temporary_folder() -> contextlib.AbstractContextManager[None]:
    return naming("the temporary folder, which TMPDIR chooses")


@contextlib.contextmanager
def replacing(path: PathLike, mode: str = "wb") -> Iterator[IO[Any]]:
    """Open a file that takes the place of `path` only once it is complete."""
    require_writable(Path(path))
    text: dict[str, Any] = {} if "b" in mode else {"encoding": "utf-8", "newline": ""}
    if Path(path).exists() and not Path(path).is_file():  # a pipe or device is not to be replaced
        with naming(path), Path(path).open(mode, **text) as file:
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
