"""Saving, resuming, and files that are not as they were saved."""

import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.records import archive
from tests.machines import pipelined_case, random_case
from tests.test_history import as_tuples

COMMAND = [sys.executable, "-m", "emulator"]


def whole_history(machine):
    return machine.cycle, machine.weights.tolist(), as_tuples(machine.history.writes())


def test_n_passes_then_m_equal_n_plus_m(tmp_path):
    compared = 0
    for seed in range(90):
        program, frames, labels = (random_case if seed % 4 else pipelined_case)(seed)
        whole, parts = emulator.build(program), emulator.build(program)
        stop = whole.train(frames, labels, epochs=5).stop
        if parts.train(frames, labels, epochs=2).stop == "epoch-limit":
            parts.save(tmp_path / "a.run")
            parts = emulator.load(tmp_path / "a.run")
            given = (frames, labels) if seed % 2 else ()  # else, the run's own copy
            assert parts.train(*given, epochs=3).stop == stop, seed
            assert whole_history(parts) == whole_history(whole), seed
            compared += 1
    assert compared > 40


def test_a_new_process_resumes_after_the_data_has_gone(command, tmp_path):
    shutil.copy(emulator.build("iris").program.training.data, tmp_path / "flowers.csv")
    for name, epochs in (("whole.run", 7), ("parts.run", 3)):
        command(
            "train",
            "iris",
            "--data",
            "flowers.csv",
            "--set",
            f"training.epochs={epochs}",
            "--out",
            name,
        )
    (tmp_path / "flowers.csv").unlink()
    subprocess.run(
        [*COMMAND, "train", "parts.run", "--set", "training.epochs=4", "--out", "parts.run"],
        check=True,
        capture_output=True,
    )
    assert whole_history(emulator.load("parts.run")) == whole_history(emulator.load("whole.run"))


def test_ctrl_c_leaves_a_run_that_resumes(tmp_path):
    script = """
import signal, sys
from emulator import cli
from emulator.history.recorder import Recorder
advance = Recorder.advance
Recorder.advance = lambda *given: (advance(*given), signal.raise_signal(signal.SIGINT))
cli.main()
"""
    ended = subprocess.run(
        [sys.executable, "-c", script, "train", "letters", "--engine", "event", "--out", "a.run"],
        cwd=tmp_path,
        capture_output=True,
    )
    assert ended.returncode == 130
    parts, whole = emulator.load(tmp_path / "a.run"), emulator.build("letters")
    assert parts.lesson.stop == "interrupted"
    assert parts.train().stop == whole.train().stop == "converged"
    assert whole_history(parts) == whole_history(whole)


def test_a_kill_in_mid_save_leaves_the_previous_file_whole(command, tmp_path):
    command("train", "textbook", "--out", "a.run")
    before = (tmp_path / "a.run").read_bytes()
    script = """
import os, signal, emulator
from emulator.records.archive import Writer
Writer.manifest = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
emulator.load("a.run", {"training.step": 2}).save("a.run")
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert (tmp_path / "a.run").read_bytes() == before


def test_cut_altered_and_newer_files_are_refused(command, tmp_path, monkeypatch):
    command("train", "textbook", "--out", "a.run")
    whole, bad = (tmp_path / "a.run").read_bytes(), tmp_path / "bad.run"
    for place in range(0, len(whole), 23):
        for spoilt in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :],
        ):
            bad.write_bytes(spoilt)
            with pytest.raises(emulator.InputError, match=r"not a run file|damaged"):
                emulator.load(bad)
    with monkeypatch.context() as patch:
        patch.setattr(archive, "VERSION", archive.VERSION + 1)
        command("train", "textbook", "--out", "new.run")
    assert "written by a newer neurocomputer" in command("inspect", "new.run").refusal


def test_each_distinct_frame_is_stored_once(tmp_path):
    frames = np.tile(np.random.default_rng(0).integers(0, 2, (50, 20, 20)), (40, 1, 1))
    machine = emulator.build({"training": {"epochs": 2}})
    machine.train(frames, np.arange(2000) % 3)
    machine.stream(frames, np.arange(2000) % 2, learn=True)
    machine.save(tmp_path / "a.run")
    with zipfile.ZipFile(tmp_path / "a.run") as run:
        assert (
            sum(len(np.load(run.open(name))) for name in run.namelist() if "frames/" in name) == 50
        )


def test_a_file_of_format_1_opens_whole():
    """It holds the worked example, a poke, and a stream of one frame that was corrected."""
    machine = emulator.load(Path(__file__).parent / "fixtures/format-1.run")
    assert machine.history.writes()["cycle"].tolist() == [
        7,
        18,
        20,
        33,
        44,
        46,
        59,
        95,
        100,
        101,
        102,
    ]
    assert (machine.weights.tolist(), machine.lesson.cycles) == ([[-3, 4, 0]], 95)
    assert machine.train().stop == "converged"


@pytest.mark.parametrize("name", ["xor-backprop", "memristor-letters"])
def test_other_machines_files_of_format_1_open_whole(name):
    """Each holds three passes of its bundled program."""
    stored = emulator.load(Path(__file__).parent / f"fixtures/format-1-{name}.run")
    fresh = emulator.Machine(name, stored.program)
    fresh.train(epochs=3)
    assert whole_history(stored) == whole_history(fresh)
    assert stored.train().counts() == fresh.train().counts()
