"""Networks beside MiniSom, artlib and scikit-learn's MLP, on the same data and presentations."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from artlib import ART1
from minisom import MiniSom
from sklearn.datasets import load_iris
from sklearn.neural_network import MLPClassifier

import emulator
from benchmarks.reference_job import images_and_labels
from benchmarks.timing import best_seconds, data_folder
from hardware_models.vectors import Array


def compare(
    name: str, program: dict[str, Any], data: tuple[Array, ...], peer: Callable[[], object]
) -> None:
    seconds = best_seconds({"ours": lambda: emulator.build(program).train(*data), "peer": peer}, 2)
    frames = len(data[0]) * program["training"]["epochs"]
    ratio, pace = seconds["peer"] / seconds["ours"], frames / seconds["ours"]
    print(f"{name:<52}{ratio:7.1f}×  ({pace:,.0f} frames/s)")


def kohonen(name: str, frames: Array, side: int, epochs: int) -> None:
    def peer() -> None:
        som = MiniSom(side, side, frames.shape[1], sigma=side / 3, random_seed=0)
        som.train(frames, epochs * len(frames), random_order=True)

    layer = {
        "grid": [side, side],
        "rule": "kohonen",
        "radius": [side / 3, side / 9],
        "rate": [0.5, 0.5 / 3],
    }
    program = {"layers": [layer], "training": {"epochs": epochs}}
    compare(f"MiniSom, {side}×{side} on {name}", program, (frames,), peer)


def art(name: str, patterns: Array, vigilance: float) -> None:
    layer = {"rule": "art", "units": len(patterns), "vigilance": vigilance, "normalise": "inputs"}
    program = {
        "retina": {"bits": 1},
        "layers": [layer],
        "training": {"epochs": 1, "shuffle": False},
    }
    compare(
        f"artlib's ART1 on {name}", program, (patterns,), lambda: ART1(vigilance, 2.0).fit(patterns)
    )


def backprop(name: str, frames: Array, labels: Array, hidden: int, epochs: int) -> None:
    peer = MLPClassifier(
        (hidden,),
        "logistic",
        solver="sgd",
        alpha=0,
        batch_size=1,
        momentum=0,
        learning_rate_init=0.1,
        max_iter=epochs,
        n_iter_no_change=epochs,
    )
    layers = [{"rule": "backprop", "units": hidden}, {"rule": "backprop", "loss": "cross-entropy"}]
    program = {"layers": layers, "training": {"epochs": epochs}}
    compare(
        f"MLPClassifier, {hidden} hidden units, on {name}",
        program,
        (frames, labels),
        lambda: peer.fit(frames, labels),
    )


def main() -> None:
    warnings.simplefilter("ignore")
    images, digits = images_and_labels(data_folder(__doc__), crop=0)
    grey, (iris, species) = images.reshape(len(images), -1) / 255, load_iris(return_X_y=True)
    rng = np.random.default_rng(0)
    kohonen("Iris, 10,050 frames", iris, 10, 67)
    kohonen("20,000 colours", rng.random((20_000, 3)), 30, 1)
    kohonen("5,000 digits", grey[:5000], 15, 1)
    art("1,000 random patterns of 32", (rng.random((1000, 32)) < 0.5).astype(np.int16), 0.25)
    art("2,000 digits", (grey[:2000] > 0.5).astype(np.int16), 0.05)
    backprop("Iris, 30 passes", iris / 8, species, 8, 30)
    backprop("5,000 digits", grey[:5000], digits[:5000], 128, 1)


if __name__ == "__main__":
    main()
