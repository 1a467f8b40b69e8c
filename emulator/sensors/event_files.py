"""Decoding event cameras' recordings into packets with the fields x, y, t (µs) and p."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emulator import extras
from emulator.errors import InputError
from hardware_models.vectors import Array

Resolution = tuple[int, int]  # width, height
_N_MNIST_SIDE = 34
_PROPHESEE_SIZES = {b"3": (640, 480), b"4": (1280, 720)}  # by the generation in the plugin's name
_UNSTATED = (1, 1)


class Recording(NamedTuple):
    name: str
    resolution: Resolution | None
    packets: Callable[[], Iterator[Any]]


def is_events(given: Any) -> bool:
    names = getattr(getattr(given, "dtype", None), "fields", None) or ()
    return all(field in names for field in "xytp")


def of_array(name: str, events: Array) -> Recording:
    return Recording(name, None, lambda: iter([events.ravel()]))


def open_n_mnist(path: Path, declared: Resolution | None) -> Recording:
    """Five bytes an event: x, y, a polarity bit, then 23 bits of big-endian microseconds."""
    if path.stat().st_size % 5:
        raise InputError(f"{path.name}: not an N-MNIST recording, whose events take 5 bytes each")

    def packets() -> Iterator[Any]:
        with path.open("rb") as file:
            while data := file.read(5 * 2**18):
                raw = np.frombuffer(data, np.uint8)
                word = np.ndarray(len(data) // 5, ">u4", data, 1, (5,))
                yield {"x": raw[::5], "y": raw[1::5], "t": word & 0x7FFFFF, "p": raw[2::5] >= 128}

    return Recording(path.name, declared or (_N_MNIST_SIDE, _N_MNIST_SIDE), packets)


def open_camera_file(path: Path, declared: Resolution | None) -> Recording:
    """AEDAT 4, EVT2, EVT3 or Event Stream."""
    faery = extras.require("faery", f"reading {path.name}")
    kind = {".aedat4": "aedat", ".aedat": "aedat", ".raw": "evt", ".es": "es"}[path.suffix.lower()]
    if kind == "evt":
        with path.open("rb") as file:
            header = file.read(4096)
        if not re.search(rb"^% *(evt|format) ", header, re.MULTILINE):
            raise InputError(f"{path.name}: its header does not say whether it is EVT2 or EVT3")
        generation = re.search(rb"plugin_name \w*_gen([34])", header)
        declared = declared or (_PROPHESEE_SIZES[generation[1]] if generation else None)

    def decoding(step: Callable[[], Any]) -> Any:
        try:
            return step()
        except BaseException as error:  # faery raises bare exceptions, and panics, on damage
            if isinstance(error, KeyboardInterrupt | MemoryError):
                raise
            raise InputError(f"{path.name}: damaged, or not an event recording ({error})") from None

    stream = decoding(
        lambda: faery.events_stream_from_file(
            path, dimensions_fallback=declared or _UNSTATED, file_type=kind
        )
    )
    if stream.dimensions() == _UNSTATED:
        raise InputError(
            f"{path.name}: its header gives no size: set sensor.resolution = [width, height]"
        )

    def packets() -> Iterator[Any]:
        decoded = iter(stream)
        while (packet := decoding(lambda: next(decoded, None))) is not None:
            yield packet

    return Recording(path.name, stream.dimensions(), packets)
