"""Input past each documented limit is refused, in a process with little memory and time."""

import gzip
import io
import json
import shutil
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest

from emulator.sensors import folders

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")

# Each command may take 1.5 GiB more than the interpreter has, and 20 s of processor time.
CAPPED = """
import contextlib, io, json, resource, sys, time, psutil
import emulator.api
from emulator import cli

def cap(kind, most):
    resource.setrlimit(kind, (int(most), resource.getrlimit(kind)[1]))

for arguments in json.load(sys.stdin):
    cap(resource.RLIMIT_AS, psutil.Process().memory_info().vms + 1.5 * 2**30)
    cap(resource.RLIMIT_CPU, time.process_time() + 20)
    sys.argv[1:] = arguments
    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            cli.main()
        except SystemExit as ending:
            print(json.dumps([ending.code, said.getvalue().splitlines()[-1]]), flush=True)
"""


def text(content):
    return lambda path: path.write_bytes(gzip.compress(content().encode(), 1))


def claiming(size):
    """A ZIP archive whose directory says that it holds so many bytes."""

    def write(path):
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("a.csv", "1,a\n")
            archive.infolist()[0].file_size = size

    return write


def long_tar(path):
    member = tarfile.TarInfo("a.csv")
    member.size = 16 * 2**30 + 1
    path.write_bytes(member.tobuf())


def picture(path):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    header = b"IHDR" + struct.pack(">2I5B", 2**14, 2**13 + 1, 8, 0, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT") + chunk(b"IEND"))


def sparse(corner):
    def write(path):
        book = openpyxl.Workbook()
        for row in ([0, "a"], [1, "b"]):
            book.active.append(row)
        book.active[corner] = 1
        book.save(path)

    return write


def long_npy(path):
    header = {"descr": "|u1", "fortran_order": False, "shape": (2**16 + 1, 2**16)}
    np.lib.format.write_array_header_1_0(file := io.BytesIO(), header)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("frames.npy", file.getvalue())


def far_events(path):
    events = np.zeros(2, [(field, "i8") for field in "xytp"])
    events["t"][1] = 10**11
    np.save(path, events)


def rows(count, cell=lambda n: n % 2, label=lambda n: n % 2):
    return text(lambda: "x,y\n" + "".join(f"{cell(n)},{label(n)}\n" for n in range(count)))


def train(*settings):
    return ["train", "empty.toml", "--data", "{}", *(f"--set={each}" for each in settings)]


# A file, how to write it, a command, and a part of the refusal.
CASES = [
    ("classes.csv", rows(30_003, label=lambda n: f"c{n // 3}"), train(), "limit of 10,000"),
    (
        "classes.npz",
        lambda path: np.savez(path, np.eye(10_001, 1), np.arange(10_001)),
        train(),
        "10,000",
    ),
    ("wide.csv", text(lambda: ("1," * 100_001 + "a\n") * 2), train(), "limit of 100,000"),
    ("words.csv", rows(5000, lambda n: f"w{n % 257}"), train(), "257 different words"),
    ("line.csv", text(lambda: "1" * 2**25), train(), "limit of 16,777,216"),
    ("long.toml", lambda path: path.write_text("#" * (2**24 + 1)), ["train", "{}"], "16,777,216"),
    (
        "lines.csv",
        text(lambda: "1," * 257 + "a\n" + "2," * 257 + "b\n"),
        train("retina.bits=16"),
        "retina lines",
    ),
    (
        "cells.npz",
        lambda path: np.savez(path, np.ones((2, 2, 2)), [0, 1]),
        train("retina.shape=[5000,5000]"),
        "retina cells",
    ),
    ("large.png", picture, train(), "134,217,728"),
    ("large.xlsx", claiming(2 * 2**30 + 1), train(), "bytes in a workbook"),
    ("corner.xlsx", sparse("XFD1048576"), train(), "stray cell"),
    ("far.xlsx", sparse("Q1048576"), train(), "stray cell"),
    ("large.npz", long_npy, train(), "bytes in an array"),
    (
        "large-ubyte",
        lambda path: path.write_bytes(struct.pack(">3I", 0x802, 2**20, 2**20)),
        train(),
        "bytes in an array",
    ),
    ("large.zip", claiming(16 * 2**30 + 1), train(), "bytes in an archive"),
    ("large.tar", long_tar, train(), "bytes in an archive"),
    ("events.npy", far_events, train("training.classes=[0,1]"), "blank frames"),
    (
        "log.csv",
        rows(40_000, label=lambda n: n // 20_000),
        train("sensor.window=16385", "front_end.bands=2"),
        "16,384",
    ),
    (
        "slow.csv",
        text(lambda: "0,1\n1,0\n"),
        ["stream", "textbook", "{}", "--set=sensor.rate=1e-12"],
        "2^62",
    ),
    (
        "units.csv",
        rows(4),
        train("association.units=8000000", "association.excitatory=60", "retina.bits=8"),
        "GiB of memory",
    ),
    (
        "layer.csv",
        rows(4),
        train("layers=[{units=1000000},{units=1000000},{rule='delta'}]"),
        "GiB of memory",
    ),
    (
        "grid.csv",
        rows(4),
        train("layers=[{grid=[1000000,1000000],rule='kohonen'}]"),
        "GiB of memory",
    ),
    (
        "export",
        None,
        [
            "export",
            "letters",
            "--verilog=rtl",
            "--set=decision.lanes=2000",
            "--set=association.units=2000",
        ],
        "8,192",
    ),
    ("stimuli", None, ["train", "letters", "--set=stimuli.count=10000000"], "GiB of memory"),
    ("device", None, ["train", "mark-1", "--set=association.units=4000000"], "GiB of memory"),
    (
        "faults",
        None,
        ["train", "letters", "--set=association.units=2500000", "--set=faults.cut_wires.share=1"],
        "GiB of memory",
    ),
]


@pytest.fixture(scope="module")
def endings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    (folder / "empty.toml").touch()
    for name, write, *_ in CASES:
        if write:
            write(folder / name)
    commands = [[name if each == "{}" else each for each in given] for name, _, given, _ in CASES]
    ended = subprocess.run(
        [sys.executable, "-c", CAPPED],
        input=json.dumps(commands),
        cwd=folder,
        capture_output=True,
        text=True,
    )
    lines = [line for line in ended.stdout.splitlines() if line.startswith("[")]
    assert len(lines) == len(CASES), (CASES[len(lines)][0], ended.returncode, ended.stderr)
    return dict(zip((case[0] for case in CASES), map(json.loads, lines), strict=True))


@pytest.mark.parametrize(("name", "message"), [(case[0], case[-1]) for case in CASES])
def test_past_a_limit(endings, name, message):
    status, said = endings[name]
    assert status == 2
    assert message in said


@pytest.mark.parametrize("kind", ["zip", "tar"])
def test_too_many_files(command, tmp_path, monkeypatch, kind):
    """With a lower limit, as a million files take long to write."""
    monkeypatch.setattr(folders, "MAX_FILES", 2)
    (tmp_path / "data").mkdir()
    for name in "abc":
        (tmp_path / f"data/{name}.csv").write_text("0,a\n1,b\n")
    archive = shutil.make_archive(tmp_path / "many", kind, tmp_path / "data")
    assert "files in an archive" in command("train", "iris", "--data", archive).refusal
