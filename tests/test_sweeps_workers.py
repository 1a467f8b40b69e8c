"""The same file from any number of workers, and from a real Dask cluster on loopback."""

import glob
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import emulator

IRIS = Path(emulator.build("iris").program.training.data)
VARY = {
    "decision.weight_bits": [3, 8],
    "association.excitatory": [3, 99],
    "sensor.read_noise": [0.1],
}


@pytest.fixture
def cluster(tmp_path):
    """The address, the scheduler and two workers, each in a folder of its own."""
    processes = []

    def start(role, *arguments):
        folder = tmp_path / f"{role}{len(processes)}"
        folder.mkdir()
        local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        with (folder / "log").open("w") as log:
            processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", role, *local, *arguments],
                    cwd=folder,
                    stderr=log,
                    env=os.environ | {"TMPDIR": str(folder), "NUMBA_NUM_THREADS": "1"},
                )
            )

    try:
        start("scheduler", "--port", "0", "--scheduler-file", card := tmp_path / "scheduler.json")
        for _ in range(2):
            start("worker", "--scheduler-file", card, "--nthreads", "1", "--no-nanny")
        while (tmp_path / "scheduler0/log").read_text().count("Starting worker compute") < 2:
            assert all(process.poll() is None for process in processes)
            time.sleep(0.05)
        yield json.loads(card.read_text())["address"], *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_any_workers_and_either_back_end_write_one_file(tmp_path, cluster):
    address, scheduler, doomed, _ = cluster
    (data := tmp_path / "data").mkdir()
    shutil.copy(IRIS, data)

    def written(name, **options):
        emulator.sweep(
            "iris", VARY, seeds=25, data=data / "iris.csv", out=tmp_path / name, **options
        )
        return (tmp_path / name).read_text()

    alone = written("1.csv", workers=1)
    assert (alone.count(",ok,"), alone.count(",failed,")) == (50, 50)
    assert written("3.csv", workers=3) == alone

    def copies():
        return glob.glob(f"{tmp_path}/worker2/**/iris.csv", recursive=True)  # noqa: PTH207

    def disturb(now):
        if now.done == 1:  # by now it has been sent, and no worker can read the original
            data.rename(tmp_path / "hidden")
        if now.done == 5:
            doomed.kill()
        if now.done == 60:
            assert copies()

    assert written("dask.csv", scheduler=address, on_progress=disturb) == alone
    assert doomed.wait() == -9
    for _ in itertools.takewhile(lambda _: copies(), range(600)):
        time.sleep(0.05)
    assert not copies()

    def lose_the_scheduler(now):
        if now.done == 5:
            scheduler.kill()

    with pytest.raises(emulator.InputError, match="the connection to the scheduler was lost"):
        out = tmp_path / "cut.csv"
        emulator.sweep(
            "iris", seeds=999, out=out, scheduler=address, on_progress=lose_the_scheduler
        )
    assert out.read_text().count(",ok,") >= 5
