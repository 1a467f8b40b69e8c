"""NPY, NPZ and IDX files, and the labels that lie beside them."""

import contextlib
import gzip
import math
import re
import struct
import zipfile
from pathlib import Path
from typing import IO

import numpy as np

from emulator.errors import InputError, listed
from emulator.frames import Layout
from emulator.limits import MAX_ARRAY_BYTES, require_at_most, require_memory
from emulator.sensors.arrays import ArraySource
from emulator.sensors.damage import refusing_damage
from hardware_models.vectors import Array

_IDX_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}
_FRAME_WORDS = ("frames", "images", "x", "data", "features", "inputs")
_LABEL_WORDS = ("labels", "y", "target", "targets", "label")
_TEST_WORDS = {"test", "t10k"}
_ARRAY_FILE = re.compile(r"(\.npy|\.idx\d?|[-._]?ubyte)(\.gz)?$", re.IGNORECASE)


def is_array_file(path: Path) -> bool:
    return bool(_ARRAY_FILE.search(path.name))


def open_bytes(path: Path) -> IO[bytes]:
    """The file's bytes, decompressed if it is gzipped."""
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")  # type: ignore[return-value]


def _reading(path: Path) -> contextlib.AbstractContextManager[None]:
    return refusing_damage(
        lambda error: InputError(f"{path.name}: damaged, or not an array file ({error})")
    )


def read_npy(file: IO[bytes], name: str) -> Array:
    """Checks the size that the header claims before making room for it."""
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read_header = (
        np.lib.format.read_array_header_1_0
        if is_first_version
        else np.lib.format.read_array_header_2_0
    )
    shape, by_columns, dtype = read_header(file)
    if dtype.hasobject:
        raise InputError(
            f"{name}: holds pickled objects, which are never loaded; save numbers or text"
        )
    values = _read_values(file, name, shape, dtype)
    return values.reshape(shape, order="F" if by_columns else "C")


def _read_values(file: IO[bytes], name: str, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    size = math.prod(shape) * dtype.itemsize
    require_at_most(size, MAX_ARRAY_BYTES, f"{name}: bytes in an array")
    require_memory(size, name)
    values = np.empty(math.prod(shape), dtype)
    room, filled = values.view(np.uint8).data, 0
    while count := file.readinto(room[filled : filled + 2**20]):  # type: ignore[attr-defined]
        filled += count
    if filled < size or file.read(1):
        raise InputError(
            f"{name}: the file is not the size that its header gives for shape {shape}"
        )
    return values


def read_array(path: Path) -> Array:
    with _reading(path), open_bytes(path) as file:
        magic = file.read(4)
        if magic == b"\x93NUM":
            if isinstance(file, gzip.GzipFile):
                file.seek(0)
                return read_npy(file, path.name)
            return np.asarray(np.load(path, mmap_mode="r"))
        zeros, kind, dimensions = struct.unpack(">HBB", magic)
        if zeros or kind not in _IDX_TYPES:
            raise InputError(f"{path.name}: not an NPY or IDX file")
        shape = struct.unpack(f">{dimensions}I", file.read(4 * dimensions))
        return _read_values(file, path.name, shape, np.dtype(_IDX_TYPES[kind])).reshape(shape)


def _words(name: str) -> list[str]:
    return [
        word
        for word in re.findall(r"[^\W_]+", name.lower())
        if not re.fullmatch(r"idx\d?|ubyte|npy|gz", word)
    ]


def _labels_for(frames_name: str, names: list[str]) -> str | None:
    """The name that differs from that of the frames only in saying "labels"."""
    rest = [word for word in _words(frames_name) if word not in _FRAME_WORDS]
    for name in names:
        words = _words(name)
        others = [word for word in words if word not in _LABEL_WORDS]
        if others == rest and others != words:
            return name
    return None


def _frames_among(names: list[str], *, testing: bool) -> str | None:
    """The one array of frames that is meant for testing, or else the one that isn't."""
    frames = [name for name in names if not {*_words(name)} & {*_LABEL_WORDS}]
    frames = [name for name in frames if {*_words(name)} & {*_FRAME_WORDS}] or frames
    frames = [name for name in frames if bool({*_words(name)} & _TEST_WORDS) == testing]
    frames = [name for name in frames if "train" in _words(name)] or frames
    one_in_all_forms = len({tuple(_words(name)) for name in frames}) == 1
    return frames[0] if one_in_all_forms else None


def _array_names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if is_array_file(path) and path.is_file())


def frames_file_in(folder: Path, *, testing: bool) -> Path | None:
    name = _frames_among(_array_names(folder), testing=testing)
    return folder / name if name else None


def labels_beside(path: Path) -> Path | None:
    name = _labels_for(path.name, _array_names(path.parent)) if is_array_file(path) else None
    return path.with_name(name) if name else None


def with_labels_beside(
    path: Path, frames: Array, known: Layout | None, *, labelled: bool
) -> ArraySource:
    labels = read_array(beside) if (beside := labels_beside(path)) else None
    return _source(path.name, frames, labels, known, labelled)


def open_npz(
    path: Path, known: Layout | None, *, testing: bool, labelled: bool
) -> ArraySource | None:
    """The test frames or the others; None where the file has no test frames."""
    with _reading(path), zipfile.ZipFile(path) as archive:

        def read(name: str) -> Array:
            with archive.open(name) as member:
                return read_npy(member, f"{path.name}, {name}")

        names = archive.namelist()
        frames = _frames_among(names, testing=testing)
        labels = frames and _labels_for(frames, names)
        if names == ["arr_0.npy", "arr_1.npy"] and not testing:
            frames, labels = names
        if frames is None and testing:
            return None
        if frames is None:
            raise InputError(
                f'{path.name}: name the arrays "frames" and "labels"; it has {listed(names)}'
            )
        return _source(path.name, read(frames), read(labels) if labels else None, known, labelled)


def _source(
    name: str, frames: Array, labels: Array | None, known: Layout | None, labelled: bool
) -> ArraySource:
    frames = frames[:, None] if frames.ndim == 1 else frames  # a log of one channel
    is_table = labels is None and frames.ndim == 2 and frames.shape[1] > 1
    if is_table and (frames.shape[1] == known.values_per_row + 1 if known else labelled):
        frames, labels = frames[:, :-1], frames[:, -1]
        if labels.dtype.kind == "f" and (np.abs(labels) < 2**53).all() and (labels % 1 == 0).all():
            labels = labels.astype(np.int64)
    source = ArraySource(name, frames, labels)
    source.typed_by_hand = is_table  # its last column may not be a label at all
    source.no_labels = (
        'found no labels: name them like the frames, with "labels" for "images" or "frames"'
    )
    return source
