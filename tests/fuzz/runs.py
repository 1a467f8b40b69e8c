"""Run files that were altered and sealed again, so that the checks behind the seal are reached."""

import copy
import functools
import hashlib
import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np

import emulator
from emulator.records.archive import Writer
from tests.fuzz.programs import JUNK, STARTS, alter, data_for, look_inside, refusing, use

_NUMBERS = [0, 1, -1, 2, 64, -128, 2**15, 2**31 - 1, -(2**31), 2**62, 2**63 - 1, -(2**63)]


@functools.cache
def _saved(start):
    machine = emulator.build(STARTS[start])
    with tempfile.TemporaryDirectory() as folder:
        data = data_for(start, Path(folder))
        machine.train(*data, epochs=2)
        machine.poke(0, int(machine.hardware.core.exists()[0].argmax()), 1)
        machine.stream(*data, learn=True)
    return machine.__reduce__()[1][0]


def opened(start):
    """The manifest and the arrays of a run with a lesson, a poke and a stream."""
    with zipfile.ZipFile(io.BytesIO(_saved(start))) as run:
        names = [name for name in run.namelist() if name.endswith(".npy")]
        arrays = {name.removesuffix(".npy"): np.load(io.BytesIO(run.read(name))) for name in names}
        return json.loads(run.read("run.json")), arrays


def sealed(path, manifest, arrays):
    with path.open("wb") as file, Writer(file) as writer:
        for name, array in arrays.items():
            writer.array(name, array)
        writer.manifest(manifest)
    return path


def _alter_manifest(holder, pick):
    key = pick(list(holder) if isinstance(holder, dict) else range(len(holder)))
    value = holder[key]
    if isinstance(value, dict | list) and value and pick(range(8)):
        _alter_manifest(value, pick)
    elif not pick(range(8)):
        del holder[key]
    elif isinstance(value, int) and pick(range(4)):
        holder[key] = pick([value + 1, value - 1, value * 2, *_NUMBERS])
    else:
        doubled = [value * 2, value[::-1]] if isinstance(value, list) else []
        holder[key] = copy.deepcopy(pick(JUNK + doubled * 4))


def _altered_array(array, pick):
    way = pick(["value", "value", "value", "fill", "type", "shape"])
    if way == "type":
        with np.errstate(all="ignore"):
            return array.astype(pick(["i8", "u8", ">i4", "f8", "c8", "?", "U3", "M8[s]"]))
    if way == "shape":
        rows = np.atleast_1d(array)
        shapes = rows[1:], rows[..., 1:], rows[:0], rows.T, rows[None], np.zeros((), rows.dtype)
        return pick([*shapes, np.concatenate([rows, rows])])
    wide = array.astype(np.int64 if array.dtype.kind == "i" and pick([0, 1]) else array.dtype)
    odd = [np.nan, np.inf, 1e308, 1e-320] * (array.dtype.kind == "f")
    place = slice(None) if way == "fill" or not wide.size else pick(range(wide.size))
    wide.flat[place] = np.array(pick(_NUMBERS + odd)).astype(wide.dtype)
    return wide


def run_file(pick, folder):
    manifest, arrays = opened(start := pick(list(STARTS)))
    way = pick(["array", "array", "manifest", "manifest", "program", "bytes"])
    if way == "program":
        alter(pick(manifest["programs"]), pick)
    elif way == "manifest":
        for _ in range(pick([1, 1, 2])):
            _alter_manifest(manifest, pick)
    elif way == "array":
        for name in {pick(list(arrays)): None for _ in range(pick([1, 1, 2]))}:
            arrays[name] = _altered_array(arrays[name], pick)
    path = sealed(folder / "fuzzed.run", manifest, arrays)
    if way == "bytes":  # in the archive's directory, which comes last
        body = bytearray(path.read_bytes()[:-64])
        body[pick(range(body.index(b"PK\1\2"), len(body)))] = pick([0, 1, 8, 12, 14, 64, 255])
        path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())
    try:
        machine = emulator.load(path)
    except emulator.InputError:
        return
    with refusing():
        look_inside(machine)
    use(machine, data_for(start, folder), folder, is_altered=True)
    with refusing():
        machine.save(folder / "fuzzed.run")
