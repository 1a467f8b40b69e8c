"""Both engines on the reference job, beside scikit-learn's Perceptron and Verilator."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.linear_model import Perceptron

import emulator
from benchmarks.reference_job import PROGRAM, decision_inputs, images_and_labels
from benchmarks.timing import best_seconds, data_folder
from benchmarks.verilator_peer import VerilatorPeer


def main() -> None:
    images, labels = images_and_labels(data_folder(__doc__))
    machine = emulator.build(PROGRAM)
    lesson = machine.train(images, labels)
    outputs = decision_inputs(machine, images)
    forms = {f"dense {kind.__name__}": outputs.astype(kind) for kind in (np.float32, np.float64)}
    forms |= {name.replace("dense", "CSR"): sparse.csr_matrix(form) for name, form in forms.items()}
    peer = partial(Perceptron, max_iter=1, tol=None, shuffle=False)
    fits = {
        f"{name}, n_jobs={jobs}": partial(peer(n_jobs=jobs).fit, form, labels)
        for name, form in forms.items()
        for jobs in (1, 2)
    }
    tried = best_seconds(fits, rounds=2)
    setting = min(tried, key=tried.__getitem__)

    def train(engine: str) -> None:
        again = emulator.build(PROGRAM).train(images, labels, engine=engine)
        assert again == lesson

    with tempfile.TemporaryDirectory() as folder:
        assert machine.association
        wires = np.hstack([machine.association.excitatory, machine.association.inhibitory])
        verilator = VerilatorPeer(Path(folder), images >= 128, labels, wires)
        assert verilator.run(len(images)) == (
            lesson.corrections,
            lesson.cycles,
            machine.weights.ravel().tolist(),
        )
        seconds = best_seconds(
            {
                "burst": partial(train, "burst"),
                "burst, scored": lambda: (
                    emulator.build(PROGRAM).train(images, labels).train_accuracy
                ),
                "scikit-learn": fits[setting],
                "event": partial(train, "event"),
                "Verilator": partial(verilator.run, len(images)),
                "loading": partial(verilator.run, 0),
            }
        )
    seconds["Verilator"] -= seconds.pop("loading")
    print(
        f"Verilator agrees: {lesson.corrections:,} corrections, {lesson.cycles:,} cycles, every "
        "weight"
    )
    print(f"scikit-learn's fastest setting: {setting}")
    for name, taken in seconds.items():
        ratios = (f"{seconds[peer] / taken:7.2f}× {peer}" for peer in ("scikit-learn", "Verilator"))
        print(f"{name:<14}{len(images) / taken:>11,.0f} frames/s", *ratios)


if __name__ == "__main__":
    main()
