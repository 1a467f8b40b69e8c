import gzip
import struct

import numpy as np
import pytest

import emulator

FRAMES = np.random.default_rng(0).integers(0, 256, (12, 4, 4), np.uint8)
LABELS = np.arange(12, dtype=np.uint8) % 3


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def trained(*data):
    machine = emulator.build({})
    machine.train(*data)
    return machine.weights.tolist(), machine.classes


@pytest.mark.parametrize(
    "names",
    [
        ("frames", "labels"),
        ("X", "y"),
        ("x_train", "y_train"),
        ("data", "target"),
        ("arr_0", "arr_1"),
    ],
)
def test_npz(tmp_path, names):
    np.savez_compressed(
        tmp_path / "d.npz", **dict(zip(names, (np.asfortranarray(FRAMES), LABELS), strict=True))
    )
    assert trained(tmp_path / "d.npz") == trained(FRAMES, LABELS)


def test_npy_with_labels_beside_it_or_in_its_last_column(tmp_path):
    np.save(tmp_path / "cats_images.npy", FRAMES)
    np.save(tmp_path / "cats_labels.npy", LABELS)
    np.save(tmp_path / "table.npy", np.c_[FRAMES[:, 0] / 2, LABELS])
    assert trained(tmp_path / "cats_images.npy") == trained(FRAMES, LABELS)
    assert trained(tmp_path / "table.npy") == trained(FRAMES[:, 0] / 2, LABELS)


@pytest.mark.parametrize(("ending", "pack"), [("", bytes), (".gz", gzip.compress)])
def test_idx_folder_brings_labels_and_test_frames(tmp_path, ending, pack):
    for part, count in (("train", 12), ("t10k", 5)):
        (tmp_path / f"{part}-images-idx3-ubyte{ending}").write_bytes(pack(idx(FRAMES[:count])))
        (tmp_path / f"{part}-labels.idx1-ubyte{ending}").write_bytes(pack(idx(LABELS[:count])))
    assert trained(tmp_path / f"train-images-idx3-ubyte{ending}") == trained(FRAMES, LABELS)
    lesson = emulator.build({"training": {"data": tmp_path}}).train()
    assert (lesson.train.frames, lesson.test.frames) == (12, 5)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a-images.idx", idx(FRAMES), "found no labels"),
        ("a.idx", idx(FRAMES)[:-1], "not the size that its header gives"),
        ("a.idx.gz", gzip.compress(idx(FRAMES))[:-20], "damaged"),
        ("a.idx", struct.pack(">HBB2I", 0, 8, 2, 2**31, 2**31), "past the limit"),
        ("a.npy", b"hello", "not an NPY or IDX file"),
        ("a.npy", b"\x93NUMPY\x01\x00\x04\x00{{{{", "damaged"),
        ("a.npz", b"hello", "damaged"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_damaged_files(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(emulator.InputError, match=message):
        trained(tmp_path / name)


def test_pickles_are_never_loaded(tmp_path):
    np.savez(tmp_path / "d.npz", frames=FRAMES, labels=LABELS.astype(object))
    with pytest.raises(emulator.InputError, match="pickled"):
        trained(tmp_path / "d.npz")
