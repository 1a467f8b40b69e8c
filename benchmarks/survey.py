"""Every entry point, command, machine and source, on a tiny input, a usual one and ten times that.

The data are generated here, and nothing was tuned on them. Times are in milliseconds.
"""

import gzip
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
from PIL import Image

import emulator
from benchmarks.timing import best_seconds
from hardware_models.vectors import Array

Jobs = dict[str, Callable[[], object]]
SIDE, CLASSES = 12, 7
PERCEPTRON = {
    "retina": {"shape": [SIDE, SIDE]},
    "association": {"units": 700},
    "decision": {"lanes": 8},
    "training": {"epochs": 3},
}
_ROW = {"rule": "delta", "activation": "logistic"}
MACHINES: dict[str, dict[str, Any]] = {
    "perceptron": {},
    "pipelined": {"pipeline": {}},
    "100,000 A-units": {"association.units": 100_000},
    "distortions": {"distortions.rotation": 10},
    "`phase-change`": {"device": "phase-change"},
    "`motor-pot`, gamma": {"device": "motor-pot", "training.system": "gamma"},
    "faults": {"faults": {"stuck_bits": {"share": 0.01}, "cut_wires": {"share": 0.01}}},
    "`manhattan`": {"training.rule": "manhattan", "training.batch": 10},
    "`delta`": {"layers": [_ROW]},
    "`backprop`": {"layers": [{"rule": "backprop", "units": 20}, {"rule": "backprop"}]},
    "`trial`": {"layers": [{"rule": "trial", "trials": 2}]},
    "radial basis": {
        "layers": [{"rule": "competitive", "units": 20, "activation": "gaussian", "width": 4}, _ROW]
    },
    "`kohonen`": {"layers": [{"rule": "kohonen", "grid": [6, 6]}]},
    "`hebb`": {"layers": [{"rule": "hebb", "feedback": "asynchronous"}]},
    "`art`": {"layers": [{"rule": "art", "units": 50, "vigilance": 0.3}], "retina.bits": 1},
    "`cognitron`": {
        "layers": [{"rule": "cognitron", "grid": [SIDE, SIDE], "connections": "local"}]
    },
    "`sanger`": {
        "layers": [{"rule": "sanger", "units": 3, "rate": 0.001}],
        "signals.inputs": "standard",
    },
    "`sammon`, 50 places": {"layers": [{"rule": "memorise", "units": 50}, {"rule": "sammon"}]},
}


def pictures(count: int) -> tuple[Array, Array]:
    """Noisy copies of a few random shapes."""
    rng = np.random.default_rng(9)
    shapes, labels = rng.random((CLASSES, SIDE, SIDE)) < 0.4, np.arange(count) % CLASSES
    return 255 * (shapes[labels] ^ (rng.random((count, SIDE, SIDE)) < 0.25)).astype(
        np.uint8
    ), labels


def trained(keys: dict[str, Any], frames: Array, labels: Array) -> Any:
    without = {"association": None, "decision": None} if "layers" in keys else {}
    machine = emulator.build(PERCEPTRON, without | keys)
    machine.train(frames, labels)
    return machine


def entry_points(count: int) -> Jobs:
    frames, labels = pictures(count)
    machine, rows = trained({}, frames, labels), frames.reshape(count, -1)
    machine.save("a.run")
    weights, last = np.random.default_rng(0).normal(size=(CLASSES, SIDE**2)), machine.cycle - 1
    return {
        "`train`, event engine": lambda: emulator.build(PERCEPTRON).train(
            frames, labels, engine="event"
        ),
        "`stream`, learning": lambda: machine.copy().stream(frames, labels, learn=True),
        "`save`": partial(machine.save, "a.run"),
        "`load`": partial(emulator.load, "a.run"),
        "`history.register`": lambda: machine.history.register(0, 700),
        "`history.writes`": lambda: sum(map(len, machine.history.iter_writes())),
        "`history.write_counts`": lambda: machine.history.write_counts(),
        "`Debugger`, a step back": lambda: _step_back(machine),
        "`write_vcd`, 5,000 cycles": partial(
            emulator.write_vcd, machine, "a.vcd", start=max(0, last - 5000)
        ),
        "`diagnose`": partial(emulator.diagnose, machine),
        "`timing`": partial(emulator.timing, machine),
        "`size_for`": partial(emulator.size_for, machine, rate="1 MHz"),
        "`write_vectors`": partial(emulator.write_vectors, machine, "vectors"),
        "`import_weights`": partial(emulator.import_weights, weights, rows, labels),
        "`NeurocomputerClassifier.fit`": partial(
            emulator.NeurocomputerClassifier().fit, rows, labels
        ),
    }


def _step_back(machine: Any) -> None:
    debugger = emulator.Debugger(machine)
    debugger.goto(machine.cycle - 1)
    debugger.back("correction")


def commands(count: int) -> Jobs:
    frames, labels = pictures(count)
    trained({}, frames, labels).save("a.run")
    np.savez("a.npz", images=frames, labels=labels)
    typed = {
        "programs": "",
        "new": "a.npz",
        "train": "a.run --data a.npz --out b.run",
        "predict": "a.run a.npz --out a.csv",
        "stream": "a.run a.npz --out a.csv",
        "inspect": "a.run --register 0,700",
        "debug": "a.run",
        "timing": "a.run",
        "report": "a.run --out a.html",
        "export": "a.run --verilog rtl --frames 100",
        "simplify": "a.run",
    }
    run = partial(subprocess.run, input=b"step frame\nquit\n", capture_output=True, check=True)
    return {
        f"`{name}`": partial(run, [sys.executable, "-m", "emulator", name, *more.split()])
        for name, more in typed.items()
    }


def machines(count: int) -> Iterator[tuple[str, Jobs]]:
    frames, labels = pictures(count)
    for name, keys in MACHINES.items():
        machine = trained(keys, frames, labels)
        yield (
            name,
            {
                "train": partial(trained, keys, frames, labels),
                "predict": partial(machine.predict, frames),
                "stream": partial(machine.stream, frames),
                "seek": lambda machine=machine: machine.history.at(machine.cycle * 2 // 3),  # type: ignore[misc]
            },
        )


def sources(count: int) -> Jobs:
    frames, labels = pictures(count)
    table, rng = np.c_[frames.reshape(count, -1)[:, :24], labels], np.random.default_rng(0)
    np.savetxt("a.csv", table, "%d", ",")
    np.savetxt(
        "log.csv", np.c_[rng.normal(size=(16 * count, 2)), np.sort(labels).repeat(16)], "%.4g", ","
    )
    np.savez("a.npz", images=frames, labels=labels)
    header = bytes([0, 0, 8, 3]) + np.array(frames.shape, ">u4").tobytes()
    Path("a-idx3-ubyte.gz").write_bytes(gzip.compress(header + frames.tobytes(), 1))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in table.tolist():
        sheet.append(row)
    book.save("a.xlsx")
    images = list(map(Image.fromarray, frames))
    Path(folder := f"png{count}").mkdir()
    for number, image in enumerate(images):
        image.save(f"{folder}/{number}.png")
    images[0].save("a.gif", save_all=True, append_images=images[1:], duration=20)
    lines = ("\n".join("".join(row) for row in each) for each in np.where(frames, "#", "."))
    Path("a.txt").write_text("\n\n".join(lines))
    events = np.zeros(100 * count, [("x", "i2"), ("y", "i2"), ("t", "i8"), ("p", "i1")])
    events["x"], events["y"], events["t"] = (
        *rng.integers(0, SIDE, (2, len(events))),
        100 * np.arange(len(events)),
    )
    np.save("events.npy", events)
    seeing, reading, logging = (
        trained({}, frames, labels),
        emulator.build({}),
        emulator.build({"sensor": {"window": 16}, "front_end": {}}),
    )
    reading.train("a.csv", epochs=1)
    logging.train("log.csv", epochs=1)
    camera = emulator.build({"retina": {"shape": [SIDE, SIDE]}, "training": {"classes": [0, 1]}})
    scene = emulator.build("letters")
    scene.train()
    return {
        "CSV": partial(reading.predict, "a.csv"),
        "xlsx": partial(reading.predict, "a.xlsx"),
        "log, through a front end": partial(logging.predict, "log.csv"),
        "NPZ": partial(seeing.predict, "a.npz"),
        "IDX, gzipped": partial(seeing.predict, "a-idx3-ubyte.gz"),
        "folder of PNGs": partial(seeing.predict, folder),
        "GIF": partial(seeing.predict, "a.gif"),
        "text patterns": partial(seeing.predict, "a.txt"),
        "events, 100 a frame": partial(camera.predict, "events.npy"),
        "Python iterable": lambda: seeing.predict(iter(frames)),
        "scene": partial(scene.stream, "scene", settings={"scene.frames": count}),
    }


def timed(jobs: Jobs) -> dict[str, str]:
    seconds = best_seconds(jobs, 1, settle=0)
    return {name: f"{1e3 * each:,.{0 if each > 0.01 else 1}f}" for name, each in seconds.items()}


def main() -> None:
    counts = 14, 2000, 20_000
    heads = " | ".join(f"{count:,} frames" for count in counts)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for title, jobs in {
            "Python": entry_points,
            "command": commands,
            "`predict` from": sources,
        }.items():
            columns = [timed(jobs(count)) for count in counts]
            print(f"\n| {title} | {heads} |\n|---|---|---|---|")
            for name in columns[0]:
                print(f"| {name} | {' | '.join(column[name] for column in columns)} |", flush=True)
        print(
            "\n| machine | `train` | `predict` | `stream` | `history.at` |\n|---|---|---|---|---|"
        )
        for sized in zip(*map(machines, counts), strict=True):
            columns = [timed(jobs) for _, jobs in sized]
            cells = (" / ".join(column[job] for column in columns) for job in columns[0])
            print(f"| {sized[0][0]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
