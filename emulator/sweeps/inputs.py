"""What a result depends on beside its program: the files that it names, and the emulator."""

import copy
import functools
import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Self

from emulator.errors import InputError
from emulator.program.reading import Tree, bundled_programs, with_paths
from emulator.sensors.array_files import labels_beside
from emulator.sensors.folders import files_under

_WITHOUT_EFFECT = ("cli", "views")  # on results


def digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


@functools.cache
def emulator_digest() -> str:
    """Of its source, since a version number does not change with every edit."""
    sources = [
        path
        for folder in (Path(str(resources.files(name))) for name in ("emulator", "hardware_models"))
        for path in folder.rglob("*.py")
        if path.relative_to(folder).parts[0] not in _WITHOUT_EFFECT
    ]
    sources += bundled_programs("technologies").values()
    return digest_of(sorted(path.read_text("utf-8") for path in sources))


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        return files_under(path)
    return [path, *filter(None, [labels_beside(path)])]


def _stamp_of(files: list[Path]) -> str:
    found = [(str(path), path.stat()) for path in files]
    return digest_of([(name, status.st_size, status.st_mtime_ns) for name, status in found])


@dataclass(frozen=True)
class Input:
    """A file or folder that a program names, as it was when the sweep was planned."""

    path: Path
    digest: str  # of names and contents, wherever they lie
    stamp: str  # of sizes and times, which is quick to check again

    @classmethod
    def at(cls, given: str) -> Self:
        path = Path(given)
        if given != "-" and not path.exists():
            raise InputError(f"{given}: no such file or folder")
        if given == "-" or not all(each.is_file() for each in _files_of(path)):
            raise InputError(f"{given}: a sweep reads its data many times, so it must be in files")
        files, contents = _files_of(path), {}
        stamp = _stamp_of(files)
        for each in files:
            with each.open("rb") as file:
                name = each.relative_to(path.parent).as_posix()
                contents[name] = hashlib.file_digest(file, "sha256").hexdigest()
        return cls(path, digest_of(contents), stamp)

    def files(self) -> list[Path]:
        return _files_of(self.path)

    def require_unchanged(self) -> None:
        if not self.path.exists() or _stamp_of(self.files()) != self.stamp:
            raise InputError(f"{self.path.name}: changed during the sweep")


def relocated(tree: Tree, change: Callable[[str], str]) -> Tree:
    return with_paths({key: copy.copy(value) for key, value in tree.items()}, change)
