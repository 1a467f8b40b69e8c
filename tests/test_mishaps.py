"""A full disk, a closed pipe, a kill, and two writers: nothing is lost, or left unsaid."""

import contextlib
import errno
import io
import os
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.history import chunks
from emulator.records.archive import Writer
from tests.test_run_files import COMMAND, whole_history

resource = pytest.importorskip("resource")
needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")


@pytest.fixture
def run(command, tmp_path, monkeypatch):
    """The worked example, saved; the temporary folder is beside it."""
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    command("train", "textbook", "--out", "a.run")
    Path("wrong.csv").write_text("0,0,second\n")
    return Path("a.run")


@contextlib.contextmanager
def no_file_larger_than(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextlib.contextmanager
def learning_from_a_pipe(*options, **streams):
    """A process that has read a.run, and has learnt from one frame so far."""
    with subprocess.Popen(
        [*COMMAND, "stream", "a.run", "-", "--learn", *options],
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
        text=True,
    ) as process:
        print("1,1,first", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("frame,")
        assert process.stdout.readline().startswith("0,second,first")
        yield process


def test_the_later_of_two_writers_saves_beside_the_earlier(run, command):
    with learning_from_a_pipe() as later:
        assert command("stream", run, "wrong.csv", "--learn").status == 0
        said = later.communicate()[1]
    assert later.returncode == 2
    assert "something else wrote it meanwhile" in said and "saved as a-2.run" in said
    assert emulator.load(run).weights.tolist() == [[-2, 0, 0]]
    assert emulator.load("a-2.run").weights.tolist() == [[-1, 1, 2]]


@pytest.mark.parametrize("arguments", [("train", "a.run", "--out", "a.run"), ("debug", "a.run")])
def test_a_save_since_the_run_was_read_is_kept(run, command, monkeypatch, arguments):
    def load_as_another_saves(*given):
        own, other = load(*given), load(*given)
        other.poke(0, 1, 7)
        other.save(run)
        return own

    load = emulator.load
    monkeypatch.setattr(emulator, "load", load_as_another_saves)
    monkeypatch.setattr(sys, "stdin", io.StringIO("save a.run\n"))
    assert "saved as a-2.run" in command(*arguments).err
    assert [load(name).weights[0, 1] for name in (run, "a-2.run")] == [7, 0]


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_kill_saves_what_was_learnt(run, name):
    if signal.getsignal(getattr(signal, name)) is signal.SIG_IGN:
        pytest.skip("it is ignored here, as under nohup")
    with learning_from_a_pipe() as process:
        process.send_signal(getattr(signal, name))
        assert process.wait() == 130
    assert emulator.load(run).weights.tolist() == [[-1, 1, 2]]


def test_a_closed_pipe_saves_what_was_learnt(run):
    with learning_from_a_pipe() as process:
        process.stdout.close()
        print("0,0,second", file=process.stdin, flush=True)
        assert process.wait() == 1
        assert process.stderr.read().endswith("with what was learnt before the trouble\n")
    assert emulator.load(run).weights.tolist() == [[-1, 1, 1]]


def test_a_kill_while_saving_waits_for_the_save(run, command, monkeypatch):
    manifest = Writer.manifest
    monkeypatch.setattr(
        Writer, "manifest", lambda *given: (signal.raise_signal(signal.SIGTERM), manifest(*given))
    )
    assert command("stream", run, "wrong.csv", "--learn").status == 130
    assert emulator.load(run).weights.tolist() == [[-2, 0, 0]]


def test_a_kill_that_python_drops_still_ends_the_command(run, command, monkeypatch):
    class Finalised:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    def work_long(*_):
        Finalised()
        for _ in range(1000):
            time.sleep(0.01)

    monkeypatch.setattr(emulator, "write_report", work_long)
    outcome = command("report", run)
    assert (outcome.status, outcome.err) == (130, "")


@needs_full_device
def test_progress_that_cannot_be_shown_does_not_end_a_lesson(run):
    script = "from emulator import cli; cli.terminal._PLAIN_PROGRESS_SECONDS = 0; cli.main()"
    with Path("/dev/full").open("w") as full:
        arguments = [sys.executable, "-c", script, "train", "textbook", "--out", "b.run"]
        subprocess.run(arguments, stdout=subprocess.DEVNULL, stderr=full, check=True)
    assert emulator.load("b.run").cycle == 95


@needs_full_device
def test_results_that_cannot_be_printed_get_one_line():
    with Path("/dev/full").open("w") as full:
        ended = subprocess.run(
            [*COMMAND, "programs", "xor"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
        )
    assert (ended.returncode, ended.stderr) == (2, "standard output: No space left on device\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "train a.run --out a.run",
        "stream a.run wrong.csv --learn",
        "stream a.run wrong.csv --learn --out old.csv",
        "predict a.run wrong.csv --out old.csv",
        "inspect a.run --writes --out old.npy",
        "inspect a.run --vcd old.vcd",
        "timing a.run --chart old.svg",
        "export a.run --vectors vectors",
        "train iris --data packed.zip",
    ],
)
def test_a_full_disk_changes_no_file(run, command, arguments):
    for ending in ("csv", "npy", "vcd", "svg"):
        Path(f"old.{ending}").write_text("precious")
    with zipfile.ZipFile("packed.zip", "w") as archive:
        archive.writestr("a.csv", "0,a\n1,b\n" * 9)
    before = files()
    with no_file_larger_than(12):
        outcome = command(*arguments.split())
    assert outcome.status == 2
    assert f": {os.strerror(errno.EFBIG)}" in outcome.err
    assert {path: data for path, data in files().items() if path.name != "a.csv"} == before


def test_a_run_with_no_room_goes_to_the_temporary_folder(run, command, monkeypatch):
    def fail_once(_):
        monkeypatch.setattr(os, "fsync", sync)
        raise OSError(errno.ENOSPC, "No space left on device")

    sync, before = os.fsync, run.read_bytes()
    monkeypatch.setattr(os, "fsync", fail_once)
    trouble, _, kept = command("stream", run, "wrong.csv", "--learn").refusal.partition("; this ")
    assert (trouble, run.read_bytes()) == ("a.run: No space left on device", before)
    assert emulator.load(kept.removeprefix("run is saved as ")).weights.tolist() == [[-2, 0, 0]]


@pytest.mark.parametrize("room", [0, 700, 10**6])
def test_a_full_temporary_folder_costs_a_lesson_nothing(monkeypatch, room):
    whole, cramped = (emulator.build("iris") for _ in range(2))
    whole.train()
    monkeypatch.setattr(chunks, "_IN_MEMORY", 0)
    with no_file_larger_than(room):
        cramped.train()
    assert whole_history(cramped) == whole_history(whole)


def test_a_list_of_writes_is_a_whole_npy_file(run, command):
    command("inspect", run, "--writes", "--out", "writes.npy")
    assert np.load("writes.npy")["cycle"].tolist() == [7, 18, 20, 33, 44, 46, 59]
