"""Training and predicting on machines unlike the reference, beside scikit-learn's Perceptron.

The peer is handed the decision layer's inputs ready-made, in whichever form it is quickest on.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.linear_model import Perceptron

import emulator
from benchmarks.reference_job import PROGRAM, decision_inputs, images_and_labels
from benchmarks.timing import best_seconds, data_folder
from hardware_models.vectors import Array

NO_A_UNITS = {"association": None}


def compare(name: str, keys: dict[str, Any], frames: Array, labels: Array) -> None:
    machine = emulator.build(PROGRAM, keys)
    epochs = machine.train(frames, labels).epochs
    dense = decision_inputs(machine, frames).astype(np.float32)
    forms = {"dense": dense, "CSR": sparse.csr_matrix(dense)}
    peer = partial(Perceptron, max_iter=epochs, tol=None, shuffle=machine.program.training.shuffle)
    fitted = peer().fit(forms["CSR"], labels)
    jobs: dict[str, Any] = {
        f"fit {kind} {n}": partial(peer(n_jobs=n).fit, form, labels)
        for kind, form in forms.items()
        for n in (1, 2)
    }
    jobs |= {f"guess {kind}": partial(fitted.predict, form) for kind, form in forms.items()}
    jobs["train"] = lambda: emulator.build(PROGRAM, keys).train(frames, labels)
    jobs["predict"] = partial(machine.predict, frames)
    seconds = best_seconds(jobs, rounds=3)
    fit, guess = (
        min(taken for job, taken in seconds.items() if job.startswith(kind))
        for kind in ("fit", "guess")
    )
    print(f"{name:<42}{fit / seconds['train']:>6.1f}×{guess / seconds['predict']:>8.1f}×")


def main() -> None:
    data = data_folder(__doc__)
    images, digits = images_and_labels(data)
    rng = np.random.default_rng(0)
    table, kinds = rng.normal(size=(100_000, 20)), rng.integers(0, 3, 100_000)
    table += kinds[:, None] / 2
    many = {"training.epochs": 1000}
    print(f"{'speed over scikit-learn':<42}{'train':>7}{'predict':>9}")
    compare("the reference job", {}, images, digits)
    compare("2 classes", {}, images, digits % 2)
    compare("100 classes", {}, images[:20_000], digits[:20_000] * 10 + digits[20_000:40_000])
    compare("32-bit weights", {"decision.weight_bits": 32}, images, digits)
    compare(
        "4-bit wrapping weights",
        {"decision.weight_bits": 4, "decision.overflow": "wrap"},
        images,
        digits,
    )
    compare("12-bit accumulator", {"decision.accumulator_bits": 12}, images, digits)
    compare("8-bit retina", {"retina.bits": 8}, images, digits)
    compare("8-bit retina, no A-units", {"retina.bits": 8, **NO_A_UNITS}, images, digits)
    compare("float64 pictures", {}, images / 255, digits)
    compare(
        "100,000 A-units, 1,000 frames",
        {"association.units": 100_000},
        images[:1000],
        digits[:1000],
    )
    compare("5 shuffled passes", {"training.epochs": 5, "training.shuffle": True}, images, digits)
    compare("table of 20 columns, thermometer", {"retina.bits": 4, **NO_A_UNITS}, table, kinds)
    small = {"retina.bits": 4, **NO_A_UNITS, **many}
    compare("150 rows, 1,000 passes in order", small, table[:150, :4], kinds[:150])
    compare(
        "150 rows, 1,000 shuffled passes",
        {**small, "training.shuffle": True},
        table[:150, :4],
        kinds[:150],
    )
    compare("10 frames", {}, images[:10], digits[:10])


if __name__ == "__main__":
    main()
