"""The reference job: one pass in fixed order over 60,000 MNIST images cropped to 20×20."""

from pathlib import Path
from typing import Any

import numpy as np

from emulator.frames import Batch
from emulator.machine.intake import Sensing
from emulator.sensors.array_files import read_array
from hardware_models.vectors import Array

PROGRAM: dict[str, Any] = {
    "seed": 1,
    "retina": {"bits": 1},
    "association": {"units": 512, "excitatory": 5, "inhibitory": 5, "threshold": 1},
    "decision": {"weight_bits": 16, "lanes": 16},
    "training": {"epochs": 1, "shuffle": False},
}


def images_and_labels(data: Path, crop: int = 4) -> tuple[Array, Array]:
    images = read_array(data / "mnist/train-images-idx3-ubyte.gz")
    labels = read_array(data / "mnist/train-labels-idx1-ubyte.gz")
    return np.ascontiguousarray(images[:, crop : 28 - crop, crop : 28 - crop]), labels


def decision_inputs(machine: Any, frames: Array) -> Array:
    """What the peers are handed for free: the A-units' outputs or, with none, the retina's."""
    hardware = machine.hardware
    levels: Array = hardware.ahead(
        Sensing(hardware.intake, hardware.intake.layout, "peer").lines(Batch(frames))
    ).levels()
    return levels
