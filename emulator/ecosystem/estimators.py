"""A scikit-learn classifier and regressor whose model is the machine."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from emulator import extras
from emulator.ecosystem import programs
from emulator.ecosystem.online import OnlineMachine
from emulator.engines.base import Reply
from emulator.errors import InputError, listed
from emulator.limits import MAX_TARGET
from emulator.loader.measures import values_of
from emulator.program.schema import Program
from emulator.sensors.arrays import as_targets
from hardware_models.vectors import Array

extras.require("sklearn", "an estimator")

from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets, unique_labels  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402


class _Estimator(BaseEstimator):  # type: ignore[misc]
    machine_: OnlineMachine
    n_features_in_: int

    def __init__(
        self,
        program: programs.Given | None = None,
        *,
        settings: Mapping[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.program, self.settings, self.random_state = program, settings, random_state

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With `deep`, the keys in `settings` too."""
        keys = self.settings if deep and isinstance(self.settings, Mapping) else {}
        return {**super().get_params(deep), **keys}

    def set_params(self, **params: Any) -> Self:
        """A program's key, as `decision.lanes` or `decision__lanes`, goes into `settings`."""
        keys = {
            dotted: params.pop(name)
            for name in list(params)
            if (dotted := name.replace("__", ".")).partition(".")[0] in Program.model_fields
        }
        super().set_params(**params)
        if keys:
            self.settings = {**(self.settings or {}), **keys}
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "machine_")

    def _keys(self) -> dict[str, Any]:
        seed = self.random_state
        if not (seed is None or isinstance(seed, int | np.integer)):
            seed = check_random_state(seed).randint(2**31)
        return {**(self.settings or {}), **({} if seed is None else {"seed": seed})}

    def _forget(self) -> None:
        """So that a fit that fails leaves no model of other data behind."""
        self.__dict__.pop("machine_", None)

    def _plain(self, X: Any) -> Array | None:
        """The rows, where scikit-learn's checks could only find a value that is not finite.

        Those checks take many times as long as the machine does.
        """
        names = self.__dict__.get("feature_names_in_")
        if names is not None:
            if not hasattr(X, "columns") or list(X.columns) != names.tolist():
                return None
            X = X.to_numpy()
        elif type(X) is list and len(X) == 1 and type(X[0]) in (list, np.ndarray):
            X = np.asarray(X)
        is_plain = (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.shape[1] == self.n_features_in_
            and X.dtype.kind in "fiub"
        )
        return X if is_plain and len(X) else None

    def _reply(self, X: Any, *, sums: bool) -> Reply:
        if "machine_" not in self.__dict__:
            check_is_fitted(self)
        if (rows := self._plain(X)) is not None:
            try:
                return self.machine_.reply(rows, sums=sums)
            except InputError:
                pass  # scikit-learn words it first, if it has an objection
        return self.machine_.reply(validate_data(self, X, reset=False), sums=sums)


def _only_item(y: Any) -> Any:
    """Of a list, array or series of one plain value; else None."""
    if type(y) is list:
        return y[0] if len(y) == 1 and isinstance(y[0], int | str | float | np.generic) else None
    return y.item() if getattr(y, "shape", None) == (1,) else None


class NeurocomputerClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """A perceptron, or any other machine that is taught classes, as a classifier.

    Parameters
    ----------
    program : str, path or dict, optional
        As for `emulator.build`; its own data and holdout are not used. By default a 4-bit
        thermometer retina, 2,048 A-units and a margin that follows their count.
    settings : dict, optional
        Dotted keys, such as `{"decision.weight_bits": 8}`. `set_params` takes those keys too.
    random_state : int or RandomState, optional
        Takes the place of the program's seed.

    Attributes
    ----------
    machine_ : emulator.Machine
        With its whole history, to save, stream, time or export.
    classes_, n_features_in_, feature_names_in_, n_iter_
        As in scikit-learn.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Wire a new machine, and give it a lesson."""
        self._forget()
        X, y = validate_data(self, X, y)
        check_classification_targets(y)
        machine = self._new_machine(np.unique(y), are_all=False)
        labels = np.array(machine.program.training.classes).take(self._numbers_of(y))
        self.n_iter_ = machine.train(X, labels).epochs
        self.machine_ = machine
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Show each row once, in order. The first call needs `classes`, unless the program has."""
        machine = self.__dict__.get("machine_")
        if machine is not None:
            if classes is not None:
                self._require_same(classes)
            rows = self._plain(X)
            if rows is not None and len(rows) == 1:
                number = self._numbers.get(_only_item(y))
                if number is not None and machine.offer(rows, number):
                    return self
        X, y = validate_data(self, X, y, reset=machine is None)
        if machine is None:
            found = None if classes is None else unique_labels(classes)
            machine = self._new_machine(found, are_all=True)
        machine.teach(X, self._numbers_of(y))
        self.machine_, self.n_iter_ = machine, 1
        return self

    def predict(self, X: Any) -> Array:
        """The machine's answers."""
        answers = self._reply(X, sums=False).answers
        return self._labels.take(answers)

    def decision_function(self, X: Any) -> Array:
        """Each R-unit's d, a column for each of `classes_`.

        With two classes it is ½ − d, which is above 0 just where the answer is `classes_[1]`.
        """
        sums = self._reply(X, sums=True).sums
        assert sums is not None
        if len(self.classes_) > 2:
            return sums[:, np.argsort(self._labels)].astype(np.float64)
        return (0.5 - sums[:, 0]) * (1 if self._labels[0] == self.classes_[0] else -1)

    def _new_machine(self, found: Array | None, *, are_all: bool) -> OnlineMachine:
        """It has the classes in the order that the program declares, or else sorted."""
        machine = programs.classifier(self.program, self._keys(), self.n_features_in_)
        declared = machine.program.training.classes
        if found is None and not declared:
            raise InputError("classes must be passed on the first call to partial_fit")
        labels = np.array(declared) if declared else found
        assert labels is not None
        if len(labels) < 2:
            raise InputError(f"a machine needs two or more classes, got 1 class: {labels[0]}")
        self._labels, self.classes_ = labels, np.sort(labels)
        self._sorted, names = self.classes_.tolist(), labels.tolist()
        self._numbers = {label: number for number, label in enumerate(names)}
        if found is not None and are_all:
            self._require_same(found)
        if labels.dtype.kind not in "biufUO":  # such as dates, which a program cannot name
            names = labels.astype(str).tolist()
        return OnlineMachine(machine.copy({"training.classes": names}), self.n_features_in_, 0)

    def _require_same(self, classes: Any) -> None:
        given = classes.tolist() if type(classes) is np.ndarray else list(classes)
        if given != self._sorted and np.unique(given).tolist() != self._sorted:
            raise InputError(
                f"classes {listed(given)} are not the machine's, which are {listed(self._sorted)}"
            )

    def _numbers_of(self, y: Array) -> Array:
        found, places = np.unique(y, return_inverse=True)
        if unknown := [label for label in found.tolist() if label not in self._numbers]:
            raise InputError(
                f"y has {listed(unknown)}, not among the classes {listed(self._sorted)}"
            )
        return np.array([self._numbers[label] for label in found.tolist()], np.int32).take(places)


class NeurocomputerRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A machine of layers that is taught values, as a regressor with one output or several.

    Parameters and attributes are as for `NeurocomputerClassifier`. The default program is a linear
    unit for each output, in fixed point, which learns by the delta rule at a falling rate.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Wire a new machine, and give it a lesson."""
        self._forget()
        X, values = self._checked(X, y, reset=True)
        machine = self._new_machine(values)
        self.n_iter_ = machine.train(X, values).epochs
        self.machine_ = machine
        return self

    def partial_fit(self, X: Any, y: Any) -> Self:
        """Show each row once, in order."""
        machine = self.__dict__.get("machine_")
        if machine is not None and self.n_outputs_ == 1:
            rows, value = self._plain(X), _only_item(y)
            is_number = isinstance(value, int | float) and abs(value) < MAX_TARGET
            if rows is not None and len(rows) == 1 and is_number and machine.offer(rows, value):
                return self
        X, values = self._checked(X, y, reset=machine is None)
        machine = machine or self._new_machine(values)
        if values.shape[1] != self.n_outputs_:
            raise InputError(f"y must have {self.n_outputs_} columns, got {values.shape[1]}")
        machine.teach(X, values)
        self.machine_, self.n_iter_ = machine, 1
        return self

    def predict(self, X: Any) -> Array:
        """The machine's outputs, in the units of y."""
        sums = self._reply(X, sums=True).sums
        values = values_of(self.machine_.answering_hardware, sums)
        assert values is not None
        return values[:, 0] if values.shape[1] == 1 else values

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _checked(self, X: Any, y: Any, *, reset: bool) -> tuple[Array, Array]:
        X, y = validate_data(self, X, y, reset=reset, multi_output=True, y_numeric=True)
        return X, as_targets("y", y, len(X))

    def _new_machine(self, values: Array) -> OnlineMachine:
        machine = programs.regressor(self.program, self._keys(), self.n_features_in_)
        self.n_outputs_: int = values.shape[1]
        return OnlineMachine(machine, self.n_features_in_, self.n_outputs_)
