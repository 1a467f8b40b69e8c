"""Noisy devices beside the digital bank on the reference job."""

from functools import partial

import emulator
from benchmarks.reference_job import PROGRAM, images_and_labels
from benchmarks.timing import best_seconds, data_folder


def main() -> None:
    data = data_folder(__doc__)
    images, labels = images_and_labels(data)

    def train(device: str | None) -> None:
        emulator.build(PROGRAM, {"device": device}).train(images, labels)

    names = None, "constant-step", "soft-bounds", "phase-change", "motor-pot"
    seconds = best_seconds({str(name): partial(train, name) for name in names})
    for name in names[1:]:
        print(f"{name:<16}{seconds['None'] / seconds[str(name)]:.2f} of the digital bank's speed")


if __name__ == "__main__":
    main()
