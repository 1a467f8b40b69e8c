"""The container: an uncompressed ZIP archive, sealed with the SHA-256 of all its bytes."""

import contextlib
import hashlib
import io
import json
import shutil
import tempfile
import weakref
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np

from emulator.errors import InputError
from emulator.files import require_writable, using_temporary_folder
from emulator.sensors.array_files import read_npy
from emulator.sensors.damage import refusing_damage
from hardware_models.vectors import Array

FORMAT, VERSION = "neurocomputer run", 1
_MANIFEST, _MARK = "run.json", "neurocomputer"
_SEAL = 64  # hexadecimal digits, which are the archive's comment


def is_run_file(path: Path) -> bool:
    with path.open("rb") as file:
        head = file.read(30 + len(_MARK))
    return head.startswith(b"PK") and head.endswith(_MARK.encode())


def require_replaceable(path: Path) -> None:
    """A slip of the hand must not put a run in the place of a program or its data."""
    require_writable(path)
    if path.is_file() and path.stat().st_size and path.suffix != ".run" and not is_run_file(path):
        raise InputError(
            f"{path}: exists and is not a run file, so it is left alone; choose another name"
        )


class _Hashing(io.RawIOBase):
    """Passes bytes on, all but the last `_SEAL`, in whose place `seal` puts their digest."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._digest, self._held = file, hashlib.sha256(), b""

    def write(self, data: Any) -> int:
        joined = self._held + bytes(data)
        passed, self._held = joined[:-_SEAL], joined[-_SEAL:]
        self._digest.update(passed)
        self._file.write(passed)
        return memoryview(data).nbytes

    def seal(self) -> None:
        self._file.write(self._digest.hexdigest().encode())


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._hashing = _Hashing(file)
        self._zip = zipfile.ZipFile(self._hashing, "w")
        self._zip.comment = b"0" * _SEAL
        self._zip.writestr(zipfile.ZipInfo(_MARK), f"{FORMAT}, version {VERSION}\n")

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()
        self._hashing.seal()

    def array(self, name: str, array: Array) -> None:
        with self._zip.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
            np.save(member, array)

    def manifest(self, manifest: dict[str, Any]) -> None:
        self._zip.writestr(
            zipfile.ZipInfo(_MANIFEST),
            json.dumps({"format": FORMAT, "version": VERSION, **manifest}),
        )


class Reader:
    """Works on a private copy, so that the file may be moved or replaced while it is open."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name = name
        copy = tempfile.SpooledTemporaryFile(2**23)  # noqa: SIM115
        weakref.finalize(self, _discard, copy)
        head = file.read(30 + len(_MARK))
        if not (head.startswith(b"PK") and head.endswith(_MARK.encode())):
            raise InputError(f"{name}: not a run file; `train --out` writes one")
        with using_temporary_folder():
            copy.write(head)
            shutil.copyfileobj(file, copy, 2**20)
            copy.flush()
        damaged = InputError(f"{name}: this run file is cut short or damaged")
        with refusing_damage(lambda _: damaged, KeyError, TypeError):
            self._zip = zipfile.ZipFile(copy)
            self.manifest = json.loads(self._zip.read(_MANIFEST))
            version = int(self.manifest["version"])
        if version > VERSION:
            raise InputError(
                f"{name}: written by a newer neurocomputer (format {version}; this reads up to "
                f"{VERSION}): upgrade to open it"
            )
        if not _is_sealed(copy):
            raise InputError(
                f"{name}: this run file has been altered or damaged since it was saved"
            )

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.NameToInfo

    def array(self, name: str, kinds: str = "i", shape: tuple[int, ...] | None = None) -> Array:
        """`kinds` are NumPy's letters for the types that it may have."""
        with refusing_damage(self.malformed, KeyError), self._zip.open(f"{name}.npy") as member:
            array = read_npy(member, name)
        is_usual = array.dtype.kind in kinds and array.dtype.isnative and array.ndim
        if not is_usual or shape not in (None, array.shape):
            raise self.malformed(f"the type or shape of {name}")
        return array if array.flags.c_contiguous else np.ascontiguousarray(array)

    def malformed(self, what: object) -> InputError:
        reason = str(what).partition("\n")[0]
        return InputError(f"{self.name}: this run file is not well formed ({reason})")


def _discard(copy: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # closing tries once more a write that has failed
        copy.close()


def _is_sealed(file: Any) -> bool:
    left, digest = file.seek(0, 2) - _SEAL, hashlib.sha256()
    file.seek(0)
    while left > 0:
        digest.update(piece := file.read(min(left, 2**20)))
        left -= len(piece)
    return bool(file.read() == digest.hexdigest().encode())
