"""Saving the run that a command has worked for, so that no one's learning is lost."""

import contextlib
import itertools
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import emulator
from emulator.errors import InputError
from emulator.files import explained


class Destination:
    """Make it before the run is read, so that another writer's save in between is seen."""

    def __init__(self, path: Path, *, checked: bool = True) -> None:
        from emulator.records.archive import require_replaceable

        if checked:
            require_replaceable(path)
        self.path, self._version = path, _version_of(path)

    def save(self, machine: "emulator.Machine") -> None:
        """Where the path can't have it, the run goes elsewhere, and the refusal says where."""
        from emulator.loader.interrupts import deferred_interrupt

        if self.path.exists() and not self.path.is_file():  # a pipe may wait for ever
            machine.save(self.path)
            return
        with deferred_interrupt() as pressed:
            try:
                kept = self._save_here_or_beside(machine)
                trouble = f"{self.path}: something else wrote it meanwhile, so it is left alone"
            except (InputError, OSError) as error:
                trouble = explained(error)
                kept = self._save_in_temporary_folder(machine, trouble)
        if kept != self.path:
            raise InputError(f"{trouble}; this run is saved as {kept}")
        if pressed.is_set():
            raise KeyboardInterrupt

    def _save_here_or_beside(self, machine: "emulator.Machine") -> Path:
        path = self.path
        with _taking_turns(path.resolve().parent):
            if _version_of(path) in (None, self._version):
                machine.save(path)
                self._version = _version_of(path)
                return path
            names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
            machine.save(free := next(name for name in names if not os.path.lexists(name)))
            return free

    def _save_in_temporary_folder(self, machine: "emulator.Machine", trouble: str) -> Path:
        try:
            with contextlib.ExitStack() as on_failure:
                folder = Path(tempfile.mkdtemp(prefix="neurocomputer-"))
                on_failure.callback(folder.rmdir)
                machine.save(folder / self.path.name)
                on_failure.pop_all()
        except (InputError, OSError):
            raise InputError(f"{trouble}; the run is not saved, and no file has changed") from None
        return folder / self.path.name


def _version_of(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


@contextlib.contextmanager
def _taking_turns(folder: Path) -> Iterator[None]:
    """The lock is on the folder itself, so that not even a kill leaves anything behind."""
    with contextlib.ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with contextlib.suppress(OSError):  # some network file systems lock no folder
                stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
                fcntl.flock(handle, fcntl.LOCK_EX)
        yield
