"""Interruptions, changed inputs, other people's files, and workers that die."""

import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import emulator
from emulator.sweeps import local, runner
from emulator.sweeps.points import run_point

IRIS = Path(emulator.build("iris").program.training.data)
SWEEP = ("sweep", "iris", "--data", "flowers.csv", "--out", "out.csv", "--json")
BITS = ("--vary", "decision.weight_bits=4,8")


@pytest.fixture
def ran(command, monkeypatch):
    """The points that were worked out. They run in this process, which spares starting workers."""
    points = []

    def run_here(waiting, *_):
        for point in waiting:
            points.append((*point.setting.values.values(), point.seed))
            yield point, run_point(point)

    monkeypatch.setattr(runner, "_as_they_end", run_here)
    shutil.copy(IRIS, "flowers.csv")
    return points


def test_a_sweep_goes_on_and_can_grow(command, ran):
    def interrupt(now):
        if now.done == 3:
            raise KeyboardInterrupt

    with pytest.raises(emulator.Interrupted) as stop:
        vary = {"decision.weight_bits": [4, 8]}
        emulator.sweep(
            "iris", vary, seeds=2, data="flowers.csv", out="out.csv", on_progress=interrupt
        )
    assert len(stop.value.result.rows) == 3
    Path("out.csv").write_bytes(Path("out.csv").read_bytes()[:-9])  # as a power cut might leave it
    larger = ("--vary", "decision.weight_bits=2,4,8", "--seeds", 2)
    resumed = command(*SWEEP, *larger).json
    assert ran[3:] == [(2, 1), (2, 2), (8, 1), (8, 2)] and resumed["resumed"] == 2
    written = Path("out.csv").read_bytes()
    assert command(*SWEEP, *larger, "--restart").json == resumed | {"resumed": 0}
    assert Path("out.csv").read_bytes() == written


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("change", "arguments", "message"),
    [
        (("flowers.csv", "5.1", "5.2"), BITS, "holds 2 results of other"),
        (None, (*BITS, "--set", "training.margin=3"), "holds 2 results of other"),
        (None, ("--vary", "decision.weight_bits=4"), "holds 1 result of other"),
        (("out.csv", ",ok,", ",ok,x"), BITS, "row 2 was edited"),
        (("out.csv", "\n8,", "\n9,"), BITS, "row 3 was edited"),
    ],
)
def test_other_results_are_neither_used_nor_lost(command, ran, change, arguments, message):
    assert command(*SWEEP, *BITS).status == 0
    if change:
        edit(*change)
    before = Path("out.csv").read_bytes()
    assert message in command(*SWEEP, *arguments).refusal
    assert Path("out.csv").read_bytes() == before
    assert command(*SWEEP, *arguments, "--restart").json["resumed"] == 0


def test_another_emulators_results_are_not_used(command, ran, monkeypatch):
    assert command(*SWEEP).status == 0
    monkeypatch.setattr("emulator.sweeps.plans.emulator_digest", lambda: "newer")
    assert "holds 1 result of other" in command(*SWEEP).refusal


def test_labels_beside_the_frames_are_data_too(command, ran):
    np.save("frames.npy", np.eye(4))
    np.save("labels.npy", [0, 0, 1, 1])
    arguments = ("sweep", "textbook", "--data", "frames.npy", "--set", "training.classes=[0,1]")
    assert command(*arguments, "--out", "out.csv").status == 0
    np.save("labels.npy", [0, 1, 1, 1])
    assert "holds 1 result of other" in command(*arguments, "--out", "out.csv").refusal


def test_data_may_move(command, ran):
    assert command(*SWEEP).status == 0
    Path("elsewhere").mkdir()
    shutil.move("flowers.csv", "elsewhere")
    assert command(*SWEEP, "--data", "elsewhere/flowers.csv").json["resumed"] == 1


def test_data_that_changes_meanwhile_fails_the_rest(ran):
    def change(now):
        if now.done == 1:
            edit("flowers.csv", "5.1", "5.25")

    found = emulator.sweep("iris", seeds=2, data="flowers.csv", on_progress=change)
    assert [row["error"] for row in found.rows] == [None, "flowers.csv: changed during the sweep"]


@pytest.mark.parametrize("option", ["--out", "--summary"])
def test_other_files_are_left_alone(command, ran, option):
    Path("mine.csv").write_text("seed,status\n1,sown\n")
    assert "left alone" in command(*SWEEP, option, "mine.csv", "--restart").refusal
    assert "which the sweep reads" in command(*SWEEP, option, "flowers.csv").refusal
    assert Path("mine.csv").read_text() == "seed,status\n1,sown\n" and not ran


def test_two_sweeps_do_not_share_a_file(ran):
    def meanwhile(now):
        if not now.done:
            emulator.sweep("textbook", out="out.csv")

    with pytest.raises(emulator.InputError, match="something else changed it"):
        emulator.sweep("iris", out="out.csv", on_progress=meanwhile)
    assert emulator.sweep("textbook", out="out.csv").resumed == 1


def test_failed_points_are_tried_again(command, ran):
    wires = ("--vary", "association.excitatory=3,99")
    assert command(*SWEEP, *wires).json["failed"] == 1
    assert command(*SWEEP, *wires).json["failed"] == 1
    assert ran == [(3, 1), (99, 1), (99, 1)]
    before = Path("out.csv").read_bytes()
    hopeless = command(*SWEEP, "--set", "association.excitatory=99", "--restart")
    assert "every point failed" in hopeless.refusal and Path("out.csv").read_bytes() == before


def dying_on_seed_2(point):
    return os._exit(9) if point.seed == 2 else {"status": "ok", "cycles": point.seed}


def test_a_point_that_kills_its_worker_loses_no_other(monkeypatch):
    monkeypatch.setattr(local, "run_point", dying_on_seed_2)
    found = emulator.sweep("iris", seeds=3, workers=1)
    assert [row["cycles"] for row in found.rows] == [1, None, 3]
    assert "its worker died" in found.failed[0]["error"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_command_keeps_its_rows_and_leaves_no_worker(tmp_path, how):
    out, vary = tmp_path / "out.csv", {"training.epochs": [3, 10**7]}
    with psutil.Popen(
        [
            *(sys.executable, "-m", "emulator", "sweep", "iris", "--workers", "1", "--out", out),
            *("--vary", "training.epochs=3,10000000", "--set", "association.units=2"),
        ],
        stderr=subprocess.PIPE,
        start_new_session=True,
        env=os.environ | {"TMPDIR": str(tmp_path)},
    ) as process:
        while not out.exists():
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.02)
        workers = process.children()
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
        said = process.communicate(timeout=60)[1].decode()  # the workers hold this pipe too
    assert workers and "Traceback" not in said
    if how == signal.SIGINT:
        assert process.returncode == 130 and "Interrupted after 1 of 2 points" in said
    vary["training.epochs"].pop()
    assert emulator.sweep("iris", vary, overrides={"association.units": 2}, out=out).resumed == 1
