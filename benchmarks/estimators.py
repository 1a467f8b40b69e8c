"""The estimators beside scikit-learn's: a row at a time, small predictions, and accuracy.

A job of single rows starts from a new estimator and ends with a prediction and a closed history, so
that no queued work is left out of its time.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LinearRegression, Perceptron, SGDRegressor
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import emulator
from benchmarks.timing import best_seconds
from emulator import NeurocomputerClassifier, NeurocomputerRegressor
from hardware_models.vectors import Array

OUR_ROWS, PEER_ROWS, CALLS = 10_000, 300, 1000


def row_by_row(kind: Any, X: Array, y: Array, first: dict[str, Any], *, asks: bool) -> None:
    model = kind().partial_fit(X[:1], y[:1], **first)
    for n in range(1, len(X)):
        if asks:
            model.predict(X[n : n + 1])
        model.partial_fit(X[n : n + 1], y[n : n + 1])
    model.predict(X[:1])
    if hasattr(model, "machine_"):
        assert model.machine_.history.frames == len(X)


def show(name: str, ours: float, peer: float) -> None:
    print(f"{name:<56}{ours * 1e6:>8.1f}{peer * 1e6:>10.1f}{peer / ours:>8.1f}×", flush=True)


def online(name: str, kinds: tuple[Any, Any], X: Array, y: Array, **first: Any) -> None:
    for asks in (False, True):
        counts = OUR_ROWS // (4 if asks else 1), PEER_ROWS
        jobs = {
            kind.__name__: partial(row_by_row, kind, X[:rows], y[:rows], first, asks=asks)
            for kind, rows in zip(kinds, counts, strict=True)
        }
        ours, peer = best_seconds(jobs, rounds=3).values()
        show(f"{'predict, ' * asks}partial_fit: {name}", ours / counts[0], peer / counts[1])


def small_predictions() -> None:
    X, y = datasets.load_iris(return_X_y=True)
    models: dict[str, Any] = {"peer": Perceptron().fit(X, y)}
    for name, program in (("no A-units", {}), ("512 A-units", "iris")):
        models[name] = emulator.build(program)
        models[name].train(X, y)
    for rows in (X[:1], X):
        jobs = {
            name: partial(lambda model, rows: [model.predict(rows) for _ in range(CALLS)], m, rows)
            for name, m in models.items()
        }
        seconds = best_seconds(jobs, rounds=3)
        peer = seconds.pop("peer")
        for name, ours in seconds.items():
            show(f"Machine.predict: {len(rows)} of iris, {name}", ours / CALLS, peer / CALLS)


def accuracies() -> None:
    print("\n5-fold score, default settings; the peer's inputs are standardised")
    folds = KFold(5, shuffle=True, random_state=0)
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        ours, peer = NeurocomputerClassifier(), Perceptron()
        if name == "diabetes":
            ours, peer = NeurocomputerRegressor(), LinearRegression()
        models = ours, make_pipeline(StandardScaler(), peer)
        scores = [cross_val_score(model, X, y, cv=folds).mean() for model in models]
        print(f"{name:<16}{scores[0]:>7.3f}{scores[1]:>7.3f} {type(peer).__name__}")


def main() -> None:
    rng = np.random.default_rng(0)
    print(f"{'µs a row, or a call':<56}{'ours':>8}{'peer':>10}")
    for columns in (20, 784):
        X = rng.normal(size=(OUR_ROWS, columns))
        for classes in (2, 10):
            y = (X @ rng.normal(size=(columns, classes))).argmax(1)
            name, kinds = (
                f"{classes} classes, {columns} columns",
                (NeurocomputerClassifier, Perceptron),
            )
            online(name, kinds, X, y, classes=np.arange(classes))
    X = rng.normal(size=(OUR_ROWS, 20))
    online("values, 20 columns", (NeurocomputerRegressor, SGDRegressor), X, X @ rng.normal(size=20))
    small_predictions()
    accuracies()


if __name__ == "__main__":
    main()
