"""Finding the files of a data set, in a folder or an archive."""

import atexit
import functools
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path

from emulator.errors import InputError
from emulator.files import using_temporary_folder
from emulator.limits import MAX_FILES, MAX_UNPACKED_BYTES, require_at_most
from emulator.sensors.damage import refusing_damage

ARCHIVES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
_PARTS = {False: ("train", "training"), True: ("test", "testing")}


def _is_shown(name: str) -> bool:
    return not name.startswith((".", "~$")) and name.lower() not in _CLUTTER


def _as_people_sort(name: str) -> list[str]:
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name), name]


def files_under(folder: Path) -> list[Path]:
    """In order of name, 2 before 10. Links are followed, each folder once."""
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(filter(_is_shown, folders), key=_as_people_sort)
        found += [
            Path(parent, name) for name in sorted(filter(_is_shown, files), key=_as_people_sort)
        ]
    return found


def part_of(folder: Path, *, testing: bool) -> Path | None:
    """The `train` or `test` subfolder; for training, the folder itself if it has no such parts."""
    parts = {each.name.lower(): each for each in folder.iterdir() if each.is_dir()}
    train, test = (
        next((parts[name] for name in _PARTS[side] if name in parts), None)
        for side in (False, True)
    )
    others = parts.keys() - {*_PARTS[False], *_PARTS[True], "val", "valid", "validation"}
    if train is None or (test is None and any(map(_is_shown, others))):  # "train" may be a class
        return None if testing else folder
    return test if testing else train


def unpacked(archive: Path) -> Path:
    """A temporary folder with the archive's files, less any one folder that holds them all."""
    status = archive.stat()
    with using_temporary_folder():
        folder = _unpack(archive.resolve(), status.st_mtime_ns, status.st_size)
    shown = [each for each in folder.iterdir() if _is_shown(each.name)]
    return shown[0] if len(shown) == 1 and shown[0].is_dir() else folder


@functools.cache
def _unpack(archive: Path, *_identity: int) -> Path:
    scratch, size = tempfile.mkdtemp(prefix="neurocomputer-"), 0
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)

    def admit(count: int, member_size: int) -> None:
        nonlocal size
        size += member_size
        require_at_most(count, MAX_FILES, f"{archive.name}: files in an archive")
        require_at_most(size, MAX_UNPACKED_BYTES, f"{archive.name}: bytes in an archive")

    with refusing_damage(lambda _: InputError(f"{archive.name}: damaged, or not an archive")):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zipped:
                admit(len(zipped.infolist()), sum(member.file_size for member in zipped.infolist()))
                zipped.extractall(scratch)
        else:
            with tarfile.open(archive) as tar:
                for count, member in enumerate(tar, 1):
                    admit(count, member.size)
                    if member.isfile():
                        tar.extract(member, scratch, set_attrs=False, filter="data")
    return Path(scratch)
