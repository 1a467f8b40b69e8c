"""What recording costs; seeking, file size and memory for a lesson of 10 million frames."""

import os
import signal
import subprocess
import sys
import tempfile
import time
import zipfile
from functools import partial
from pathlib import Path
from unittest import mock

import numpy as np

import emulator
from benchmarks.reference_job import PROGRAM, images_and_labels
from benchmarks.timing import best_seconds, data_folder, peak_memory
from emulator.history.writes import WRITE
from emulator.views.listings import Listing
from hardware_models.vectors import Array

LONG = {"training.epochs": 167, "training.shuffle": True}
_LESSON = """
import pathlib, emulator
from benchmarks.reference_job import PROGRAM, images_and_labels
machine = emulator.build(PROGRAM, {{"training.epochs": {epochs}, "training.shuffle": True}})
machine.train(*images_and_labels(pathlib.Path({data!r})))
machine.save({run!r})
"""


def recording_cost(images: Array, labels: Array) -> None:
    def train(keys: dict[str, object]) -> None:
        emulator.build(PROGRAM, keys).train(images, labels)

    def unrecorded(keys: dict[str, object]) -> None:
        silent = type("Silent", (), {"journal": None, "advance": id, "close": int})
        with mock.patch("emulator.loader.teacher.Recorder", lambda *_: silent()):
            train(keys)

    for name, keys in {"1 pass": {}, "10 shuffled passes": LONG | {"training.epochs": 10}}.items():
        seconds = best_seconds({"on": partial(train, keys), "off": partial(unrecorded, keys)}, 25)
        print(f"recording, {name}: {1 - seconds['off'] / seconds['on']:.1%} of training speed")


def csv_size(history: emulator.History) -> float:
    """Of the whole write log: its rows, times the mean length of rows from 200 windows."""
    with tempfile.TemporaryFile("w") as file:
        starts = np.linspace(0, history.cycles, 200, endpoint=False).astype(int).tolist()
        pieces = [each for at in starts for each in history.iter_writes(at, at + 5000)]
        Listing(WRITE, pieces).write_csv(file)
        return float(file.tell() / sum(map(len, pieces)) * history.write_counts().sum())


def long_lesson(data: Path, run: Path) -> None:
    _, short, long = (
        peak_memory(_LESSON.format(epochs=epochs, data=str(data), run=str(run)))
        for epochs in (1, 17, LONG["training.epochs"])
    )
    print(f"peak memory for 10 million frames: {long >> 10} MiB, {long / short:.3f}× 1 million's")
    history, times = emulator.load(run).history, []
    history.at(history.cycles // 2)  # loads the kernels
    for cycle in np.random.default_rng(0).integers(history.cycles, size=100).tolist():
        start = time.perf_counter()
        history.at(cycle)
        times.append(time.perf_counter() - start)
    print(f"a seek in {history.frames:,} frames: {max(times):.3f} s at worst, of 100 at random")
    with zipfile.ZipFile(run) as archive:
        frames = sum(each.file_size for each in archive.filelist if "frames/" in each.filename)
    size, log = run.stat().st_size - frames, csv_size(history)
    print(
        f"the file, {frames / 1e6:.1f} MB of frames aside: {size / 1e6:.1f} MB, "
        f"{size / log:.3%} of the write log as CSV ({log / 1e9:.1f} GB)"
    )


def interruption(run: Path) -> None:
    command = [sys.executable, "-m", "emulator", "train", run, "--out", run]
    with subprocess.Popen(
        [*command, "--set", "training.epochs=100000"],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    ) as process:
        assert process.stderr
        next(line for line in process.stderr if line.startswith(b"pass"))
        start = time.perf_counter()
        os.kill(process.pid, signal.SIGINT)
        assert process.wait() == 130
    taken, frames = time.perf_counter() - start, emulator.load(run).history.frames
    print(f"Ctrl-C after {frames:,} frames: saved and gone in {taken:.2f} s")


def main() -> None:
    data = data_folder(__doc__)
    recording_cost(*images_and_labels(data))
    with tempfile.TemporaryDirectory() as folder:
        long_lesson(data, Path(folder, "long.run"))
        interruption(Path(folder, "long.run"))


if __name__ == "__main__":
    main()
