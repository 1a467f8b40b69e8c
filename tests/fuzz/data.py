"""Wiring files, IDX, NPZ, N-MNIST, text patterns and programs as text: sound ones, then damaged."""

import gzip
import io
import struct
import warnings

import numpy as np

import emulator
from emulator.program.reading import bundled_programs
from tests.fuzz.programs import FRAMES, LABELS, look_inside, refusing

_PIECES = [b"", b"\0", b"\xff", b"\xff\xff\xff\x7f", b"\n", b"\r", b"\n\n", b" ", b",", b'"', b"#"]
_PIECES += [
    b".",
    b"-",
    b"[",
    b"=",
    b"16",
    b"4294967296",
    b"1e999",
    b"nan",
    b"\xef\xbb\xbf",
    b"\xc3",
]


def damaged(sound, pick):
    data = bytearray(sound)
    for _ in range(pick([1, 1, 2, 4])):
        place = pick(range(min(len(data), pick([16, 80, 10**6])) + 1))
        piece = pick([pick(_PIECES), bytes([pick(range(256))]), data[place : place + 9] * 3])
        data[place : place + pick([0, len(piece), len(piece), 5, len(data)])] = piece
    return bytes(data)


def _write(path, sound, pick):
    """Damage goes inside gzip, outside it, or in a plain file."""
    way = pick(["plain", "plain", "plain", "inside", "outside"])
    data = damaged(gzip.compress(sound, mtime=0) if way == "outside" else sound, pick)
    path.write_bytes(gzip.compress(data) if way == "inside" else data)
    return path


def _train_and_answer(program, path):
    with refusing():
        machine = emulator.build(program)
        machine.train(path, epochs=1)
        machine.stream(path)


def wiring(pick, folder):
    wires, file, ending = np.arange(12).reshape(4, 3) + 4, io.BytesIO(), pick(["csv", "npy"])
    np.save(file, wires) if ending == "npy" else np.savetxt(file, wires, "%d", ",")
    path = _write(folder / f"wires.{ending}", file.getvalue(), pick)
    with refusing(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*created on Python 2")  # NumPy's, and a fair one
        machine = emulator.build(
            {"association": {"excitatory": 2, "inhibitory": 1, "wiring": path}}
        )
        machine.train(FRAMES, LABELS, epochs=1)
        used = np.hstack([machine.association.excitatory, machine.association.inhibitory])
        assert used.min() >= 0 and used.max() < 16
        look_inside(machine)


def idx(pick, folder):
    code, kind = pick([(8, "u1"), (9, "i1"), (11, ">i2"), (12, ">i4"), (13, ">f4"), (14, ">f8")])
    files = {
        folder / f"{name}-ubyte": struct.pack(
            f">HBB{array.ndim}I", 0, code, array.ndim, *array.shape
        )
        + array.astype(kind).tobytes()
        for name, array in (("images", FRAMES), ("labels", LABELS))
    }
    for path, sound in files.items():
        path.write_bytes(sound)
    _write(path := pick(list(files)), files[path], pick)
    _train_and_answer({}, folder / "images-ubyte")


def npz(pick, folder):
    np.savez_compressed(file := io.BytesIO(), frames=FRAMES, labels=LABELS)
    (folder / "fuzzed.npz").write_bytes(damaged(file.getvalue(), pick))
    _train_and_answer({}, folder / "fuzzed.npz")


def n_mnist(pick, folder):
    sound = b"".join(struct.pack(">BBBH", n, 33 - n, 128 * (n % 2), 1500 * n) for n in range(30))
    for label, data in enumerate([sound, damaged(sound, pick)]):
        (folder / f"events/{label}").mkdir(parents=True, exist_ok=True)
        (folder / f"events/{label}/a.bin").write_bytes(data)
    sensor = {"window": pick(["10 ms", 7]), "polarity": pick(["keep", "merge"])}
    _train_and_answer({"sensor": sensor, "retina": {"shape": [6, 5]}}, folder / "events")


def patterns(pick, folder):
    sound = b"cross\n.#.\n###\n.#.\n\nring:\n###\n#.#\n###\n\n# # #\n# . #\n# # .\n"
    _train_and_answer({}, _write(folder / "patterns.txt", sound, pick))
    text = damaged(sound, pick).decode("latin-1")
    _train_and_answer({}, text + "\n")
    with refusing():
        emulator.build({"training": {"examples": [[text[6:18], 0], [text[25:37], 1]]}}).train()


def program_text(pick, folder):
    lines = bundled_programs()[pick(["textbook", "xor", "neuron"])].read_bytes().splitlines()
    sound = b"\n".join(line.partition(b"#")[0].strip() for line in lines)
    (folder / "fuzzed.toml").write_bytes(damaged(sound, pick))
    with refusing():
        emulator.build(folder / "fuzzed.toml").train(epochs=2)
