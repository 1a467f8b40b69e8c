"""Each reader's time, over that of its library decoding the same file to arrays and no more."""

import gzip
import tarfile
import tempfile
from collections import deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import av
import faery
import numpy as np
import openpyxl
from PIL import Image, ImageSequence
from python_calamine import CalamineWorkbook

import emulator
from benchmarks.reference_job import images_and_labels
from benchmarks.timing import best_seconds, data_folder
from emulator.sensors.opening import Opener

SMALL = {"retina.shape": [20, 20]}


def exhaust(items: Iterable[Any]) -> None:
    deque(items, 0)


def compare(name: str, path: Path, bare: Callable[[Path], object], keys: dict[str, Any]) -> None:
    opener = Opener(emulator.build({}, keys).program, training=True)
    seconds = best_seconds(
        {"ours": lambda: exhaust(opener.open(path).batches()), "bare": lambda: bare(path)}, rounds=5
    )
    print(
        f"{name:<34}{seconds['ours'] / seconds['bare']:5.2f}×  ({seconds['ours'] * 1000:,.0f} ms)"
    )


def decode_video(path: Path) -> None:
    with av.open(path) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        exhaust(frame.to_ndarray(format="gray") for frame in container.decode(video=0))


def decode_pictures(folder: Path) -> None:
    exhaust(np.asarray(Image.open(path).convert("L")) for path in folder.rglob("*.[pj][np]g"))


def decode_animation(path: Path) -> None:
    exhaust(np.asarray(frame.convert("L")) for frame in ImageSequence.Iterator(Image.open(path)))


def decode_n_mnist(folder: Path) -> None:
    for path in folder.rglob("*.bin"):
        raw = np.fromfile(path, np.uint8).reshape(-1, 5).astype(np.uint32).T
        _ = raw[2] >> 7, (raw[2] & 127) << 16 | raw[3] << 8 | raw[4]


def tables(folder: Path, images: Any, labels: Any) -> None:
    numbers = np.random.default_rng(0).normal(size=(300_000, 8)).round(4)
    rows = [[n / 1000, *row, f"class {n // 9000 % 3}"] for n, row in enumerate(numbers.tolist())]
    header = ["time", *"abcdefgh", "kind"]
    for name, first in (("plain.csv", 1), ("log.csv", 0)):
        (folder / name).write_text(
            "".join(",".join(map(str, row[first:])) + "\n" for row in [header, *rows])
        )
    np.savetxt(
        folder / "wide.csv", np.c_[images[:20_000].reshape(20_000, -1), labels[:20_000]], "%d", ","
    )
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [header, *rows[:50_000]]:
        sheet.append(row[1:])
    book.save(folder / "book.xlsx")

    def loadtxt(columns: int) -> Callable[[Path], object]:
        return lambda path: np.loadtxt(path, f"({columns},)f8,O", delimiter=",", skiprows=1)

    compare("CSV, 9 columns", folder / "plain.csv", loadtxt(8), {})
    compare("CSV, 401 columns", folder / "wide.csv", loadtxt(400), {})
    compare(
        "CSV log, with times and windows", folder / "log.csv", loadtxt(9), {"sensor.window": 256}
    )
    compare(
        "xlsx",
        folder / "book.xlsx",
        lambda path: (
            CalamineWorkbook.from_path(path)
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        ),
        {},
    )


def main() -> None:
    data = data_folder(__doc__)
    images, labels = images_and_labels(data)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tables(folder, images, labels)
        np.savez_compressed(folder / "d.npz", frames=images, labels=labels)
        compare("NPZ", folder / "d.npz", lambda path: dict(np.load(path)), {})
        for number in range(3000):
            (folder / f"png/{labels[number]}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(images[number]).save(folder / f"png/{labels[number]}/{number}.png")
        compare("folder of small PNGs", folder / "png", decode_pictures, {})
        with tarfile.open(data / "n-mnist.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        compare(
            "folder of N-MNIST (peer: NumPy)",
            folder / "Train",
            decode_n_mnist,
            {"sensor.window": "50 ms"},
        )
    compare(
        "IDX, gzipped",
        data / "mnist/train-images-idx3-ubyte.gz",
        lambda path: gzip.decompress(path.read_bytes()),
        {},
    )
    compare("photographs, scaled", data / "exif-orientation", decode_pictures, SMALL)
    compare("video, scaled", data / "video/cockatoo.mp4", decode_video, SMALL)
    compare("GIF, scaled", data / "video/newtonscradle.gif", decode_animation, SMALL)
    for name in (
        "aedat4/sample.aedat4",
        "event-stream/dvs.es",
        "prophesee/evt2.raw",
        "prophesee/evt3_sample.raw",
    ):
        compare(name, data / name, lambda path: exhaust(faery.events_stream_from_file(path)), SMALL)


if __name__ == "__main__":
    main()
