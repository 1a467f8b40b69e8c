"""A linear model in floating point, from arrays or from anything fitted that behaves as one."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from emulator.errors import InputError
from hardware_models.vectors import Array

_PROBES_AT_ONCE = 2**22  # values
_TOLERANCE = 1e-4  # of the sums' spread: a model may work in float32


@dataclass(frozen=True)
class Linear:
    """Of two classes it has one row, and a sum above 0 means the second, as in scikit-learn."""

    weights: Array  # (units, inputs)
    bias: Array
    classes: Array | None  # None where its sums are values

    def sums(self, inputs: Array) -> Array:
        return np.asarray(inputs @ self.weights.T + self.bias)

    def answers(self, inputs: Array) -> Array:
        sums = self.sums(inputs)
        if self.classes is None:
            return sums
        return self.classes.take(sums.argmax(1) if len(self.bias) > 1 else 1 * (sums[:, 0] > 0))

    @classmethod
    def of_arrays(cls, weights: Any, bias: Any, classes: Array | None, inputs: int) -> Self:
        try:
            rows = np.atleast_2d(np.array(weights, np.float64))
            biases = np.array(0 if bias is None else bias, np.float64).ravel()
        except (TypeError, ValueError):
            raise InputError(
                "expected weights as arrays of numbers, or a fitted linear model"
            ) from None
        if not (np.isfinite(rows).all() and np.isfinite(biases).all()):
            raise InputError("every weight and bias must be a finite number")
        units = [len(rows)] if classes is None else [1, 2] if len(classes) == 2 else [len(classes)]
        if len(rows) not in units or rows[0].size != inputs:
            raise InputError(
                f"the weights must have the shape ({units[0]}, {inputs}), a row for each unit and "
                f"a column for each input, got {rows.shape}"
            )
        if len(biases) not in (1, len(rows)):
            raise InputError(f"expected a bias for each of {len(rows)} units, got {len(biases)}")
        rows, biases = rows.reshape(len(rows), -1), np.resize(biases, len(rows))
        if classes is not None and len(classes) == len(rows) == 2:  # as from a softmax
            rows, biases = np.diff(rows, axis=0), np.diff(biases)
        return cls(rows, biases, classes)

    @classmethod
    def of_model(cls, model: Any, inputs: Array) -> Self:
        """Checked against the model's own answers, as not all that has `coef_` is linear."""
        classes = np.asarray(model.classes_) if hasattr(model, "classes_") else None
        respond = model.predict if classes is None else getattr(model, "decision_function", None)
        refusal = InputError(
            f"this {type(model).__name__} is not a linear model with a sum for each class or value"
        )
        if respond is None:
            raise refusal

        def ask(method: Any, rows: Array) -> Array:
            try:
                with warnings.catch_warnings():  # that a bare array has no names for its columns
                    warnings.filterwarnings("ignore", "X does not have valid feature names")
                    return np.asarray(method(rows))
            except ValueError as error:
                raise InputError(
                    f"the model refuses these frames: {error}".splitlines()[0]
                ) from None

        def sums_of(rows: Array) -> Array:
            return ask(respond, rows).reshape(len(rows), -1)

        sums = sums_of(inputs)
        if classes is not None and sums.shape[1] not in (len(classes), int(len(classes) == 2)):
            raise refusal
        if hasattr(model, "coef_") and hasattr(model, "intercept_"):
            weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
            linear = cls.of_arrays(weights, model.intercept_, classes, inputs.shape[1])
        else:
            linear = cls.of_arrays(*_probed(sums_of, inputs), classes, inputs.shape[1])
        own = linear.sums(inputs)
        sums = sums if sums.shape == own.shape else np.diff(sums)
        if not np.abs(own - sums).max() <= _TOLERANCE * (np.ptp(sums) or np.abs(sums).max()):
            raise refusal
        if classes is not None:
            ranked = np.sort(np.column_stack([own, -own]) if own.shape[1] == 1 else own)
            is_clear = ranked[:, -1] - ranked[:, -2] > 2 * _TOLERANCE * np.ptp(sums)
            if (is_clear & (ask(model.predict, inputs) != linear.answers(inputs))).any():
                raise refusal  # it has a threshold of its own, or votes among pairs of classes
        return linear


def _probed(sums_of: Callable[[Array], Array], inputs: Array) -> tuple[Array, Array]:
    """Weights and biases, from moving one input at a time. So a pipeline's scaler is folded in."""
    centre, spans = inputs.mean(0), np.ptp(inputs, axis=0)
    spans[spans == 0] = 1
    at_centre, size, slopes = sums_of(centre[None]), max(1, _PROBES_AT_ONCE // len(centre)), []
    for start in range(0, len(centre), size):
        these = spans[start : start + size, None]
        moved = centre + np.eye(len(these), len(centre), start) * these
        slopes.append((sums_of(moved) - at_centre) / these)
    weights = np.concatenate(slopes).T
    return weights, at_centre[0] - weights @ centre
