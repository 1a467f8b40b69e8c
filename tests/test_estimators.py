"""The scikit-learn estimators."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.base import clone
from sklearn.linear_model import LinearRegression, Perceptron
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

import emulator
from emulator import InputError, NeurocomputerClassifier, NeurocomputerRegressor

DIRECT = {"retina": {"code": "direct"}}


def rows(count, classes=3, columns=5):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, columns)) * 50 + 1000
    return X, ((X - 1000) @ rng.normal(size=(columns, classes))).argmax(1)


def one_by_one(model, X, y, between=None, **classes):
    for n in range(len(X)):
        model.partial_fit(X[n : n + 1], y[n : n + 1], **classes)
        if between:
            between(model, n)
    return model


@parametrize_with_checks([NeurocomputerClassifier(), NeurocomputerRegressor()])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", [NeurocomputerClassifier, NeurocomputerRegressor])
def test_column_names_are_checked(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


def test_defaults_do_well_on_unscaled_data():
    X, y = datasets.load_wine(return_X_y=True)
    assert cross_val_score(NeurocomputerClassifier(), X, y, cv=3).mean() > 0.93


def test_the_regressor_ends_near_least_squares():
    X, y = datasets.load_diabetes(return_X_y=True)
    y = np.column_stack([y, 5 - 100 * X[:, 2]])
    ours, exact = (
        kind().fit(X, y).predict(X) for kind in (NeurocomputerRegressor, LinearRegression)
    )
    assert (np.sqrt(((ours - exact) ** 2).mean(0)) < 0.08 * y.std(0)).all()


def test_a_grid_search_goes_over_program_keys_in_a_pipeline():
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    grid = {
        "neurocomputerclassifier__association.units": [1, 256],
        "neurocomputerclassifier__decision__weight_bits": [12],
    }
    pipeline = make_pipeline(StandardScaler(), NeurocomputerClassifier())
    search = GridSearchCV(pipeline, grid, cv=3).fit(X, y)
    machine = search.best_estimator_[-1].machine_
    assert machine.weights.shape == (3, 257) and machine.program.decision.weight_bits == 12
    assert search.best_score_ > 0.9 and pipeline[-1].settings is None


def test_keys_survive_cloning_and_wrong_ones_are_named():
    model = NeurocomputerClassifier().set_params(decision__lanes=4, random_state=3)
    assert clone(model).get_params()["decision.lanes"] == 4
    with pytest.raises(ValueError, match="Invalid parameter 'lanes'"):
        model.set_params(lanes=4)
    with pytest.raises(InputError, match=r"did you mean decision\.lanes"):
        model.set_params(decision__lane=4).fit(*rows(20))


def test_the_worked_example_and_the_sign_of_its_decisions():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["a", "a", "b", "b"]
    model = NeurocomputerClassifier("textbook").fit(X, y)
    assert model.machine_.weights.tolist() == [[-2, 0, 1]] and model.n_iter_ == 4
    assert model.decision_function(X).tolist() == [-0.5, -0.5, 1.5, 1.5]


@pytest.mark.parametrize("classes", [["a", "b"], ["b", "a"]])
def test_decisions_agree_with_answers_on_a_tie_too(classes):
    keys = {"training.classes": classes, "decision.initial": [1, 0], "training.epochs": 0}
    X = [[-1], [0], [1]]
    model = NeurocomputerClassifier(DIRECT, settings=keys).fit(X, ["a", "a", "b"])
    assert model.predict(X).tolist() == [classes[1], classes[1], classes[0]]
    assert ((model.decision_function(X) > 0) == (model.predict(X) == "b")).all()


def test_columns_of_decisions_follow_sorted_classes():
    X, y = rows(200)
    model = NeurocomputerClassifier(settings={"training.classes": [2, 0, 1]}).fit(X, y)
    assert (model.decision_function(X).argmax(1) == y).mean() > 0.95


def test_partial_fit_makes_the_corrections_of_scikit_learns_perceptron():
    X, y = rows(200, classes=2)
    X = (X - 1000).round()
    ours, peer = (
        one_by_one(model, X, y, classes=[0, 1])
        for model in (NeurocomputerClassifier(DIRECT), Perceptron())
    )
    assert (-ours.machine_.weights[0]).tolist() == [*peer.coef_[0], *peer.intercept_]


@pytest.mark.parametrize(
    "keys",
    [{}, {"pipeline.learning": "wait"}, {"sensor.read_noise": 0.05}, {"association": None}],
    ids=str,
)
def test_queued_rows_are_taught_as_a_stream_would_teach_them(keys):
    X, y = rows(2500)
    keys = {"retina.range": [850, 1150], "association.units": 32} | keys
    model = one_by_one(NeurocomputerClassifier(settings=keys), X, y, classes=[0, 1, 2])
    ours = model.machine_
    twin = emulator.Machine("twin", ours.program)
    twin.stream(X, y, learn=True, settings={"sensor.rate": "1 GHz", "sensor.when_full": "stall"})
    assert np.array_equal(ours.weights, twin.weights) and ours.cycle == twin.cycle
    assert np.array_equal(ours.history.writes(), twin.history.writes())


@pytest.mark.parametrize("kind", [NeurocomputerClassifier, NeurocomputerRegressor])
def test_what_is_learnt_does_not_depend_on_when_it_is_read(kind, tmp_path):
    X, y = rows(90)
    classes = {"classes": [0, 1, 2]} if kind is NeurocomputerClassifier else {}

    def read(model, n):
        model.predict(X[:2])
        if n % 7 == 0:
            assert model.machine_.history.frames == n + 1
            model.machine_ = pickle.loads(pickle.dumps(model.machine_))

    quiet, asked = (
        one_by_one(kind(settings={"sensor.prefix": 50}), X, y, between, **classes).machine_
        for between in (None, read)
    )
    assert np.array_equal(quiet.weights, asked.weights) and quiet.weights.any()
    asked.save(tmp_path / "online.run")
    history = emulator.load(tmp_path / "online.run").history
    assert np.array_equal(history.writes(), quiet.history.writes())
    assert np.array_equal(history.at(quiet.cycle), quiet.weights)


def test_a_first_row_does_not_fix_the_range():
    X, y = rows(1500)
    model = NeurocomputerClassifier()
    one_by_one(model, X[:1200], y[:1200], lambda model, _: model.predict(X[:1]), classes=range(3))
    retina = model.machine_.hardware.intake.retina
    assert np.array_equal([retina.low, retina.high], [X[:1000].min(0), X[:1000].max(0)])
    assert model.score(X[1200:], y[1200:]) > 0.85


def test_the_regressor_learns_from_single_rows():
    X, _ = rows(600)
    y = X @ [1, -2, 0, 3, 0.5]
    assert one_by_one(NeurocomputerRegressor(), X[:500], y[:500]).score(X[500:], y[500:]) > 0.98


def test_a_machine_that_was_handed_out_sees_later_rows_and_keeps_a_poke():
    X, y = rows(40)
    model = one_by_one(NeurocomputerClassifier(), X[:3], y[:3], classes=[0, 1, 2])
    machine = model.machine_
    machine.poke(0, 0, 20_000)
    one_by_one(model, X[3:], y[3:])
    assert machine.history.frames == 40 and machine.weights[0, 0] > 19_900
    assert np.array_equal(machine.history.at(machine.cycle), machine.weights)


def test_partial_fit_goes_on_from_fit_and_a_copy_goes_its_own_way():
    X, y = rows(120)
    model = NeurocomputerClassifier(settings={"training.pocket": True}).fit(X[:60], y[:60])
    frames, twin = model.machine_.history.frames, copy.deepcopy(model)
    one_by_one(model, X[60:], y[60:])
    assert np.array_equal(model.predict(X), model.machine_.answer(X).labels)
    assert (model.machine_.history.frames, twin.machine_.history.frames) == (frames + 60, frames)


def test_rows_may_be_lists_or_data_frames():
    X, y = rows(30)
    table, names = pd.DataFrame(X, columns=list("abcde")), np.array(["x", "y", "z"])[y]
    plain, listed, framed = (
        one_by_one(NeurocomputerClassifier(), *given, classes=["z", "y", "x"])
        for given in ((X, names), (X.tolist(), names.tolist()), (table, pd.Series(names)))
    )
    assert np.array_equal(plain.machine_.weights, listed.machine_.weights)
    assert np.array_equal(plain.machine_.weights, framed.machine_.weights)
    with pytest.raises(ValueError, match="same order"):
        framed.partial_fit(table[list("bacde")][:1], names[:1])


@pytest.mark.parametrize(
    ("row", "label", "classes", "message"),
    [
        ([np.nan, 0], 0, None, "NaN"),
        ([np.inf, 0], 0, None, "infinity"),
        ([1e308, 0], 0, None, "a finite number"),
        ([0.0], 0, None, "has 1 features"),
        ([0.0, 0], 7, None, "y has 7, not among the classes 0, 1"),
        ([0.0, 0], 0, [0, 1, 2], "are not the machine's"),
    ],
)
def test_a_bad_row_is_refused_at_once_and_the_queue_is_kept(row, label, classes, message):
    model = one_by_one(NeurocomputerClassifier(), *rows(9, 2, 2), classes=[0, 1])
    with pytest.raises(ValueError, match=message):
        model.partial_fit(np.array([row]), [label], classes)
    assert model.machine_.history.frames == 9


def test_threads_may_ask_together_while_rows_wait():
    X, y = rows(300)
    model = one_by_one(NeurocomputerClassifier(), X, y, classes=[0, 1, 2])
    with ThreadPoolExecutor(4) as pool:
        answers = np.concatenate(list(pool.map(model.predict, X[:, None])))
    assert np.array_equal(answers, model.machine_.answer(X).labels)
    assert model.machine_.history.frames == 300


def test_programs_of_the_wrong_kind_are_refused():
    with pytest.raises(InputError, match="taught classes alone"):
        NeurocomputerClassifier("regression").fit(*rows(20))
    with pytest.raises(InputError, match='targets = "values"'):
        NeurocomputerRegressor("iris").fit(*rows(20))
    with pytest.raises(InputError, match="each row must be a frame"):
        NeurocomputerClassifier("vibration").fit(*rows(20))
    with pytest.raises(InputError, match="classes must be passed"):
        NeurocomputerClassifier().partial_fit(*rows(20))


def test_without_scikit_learn_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "emulator.ecosystem.estimators")
    with pytest.raises(InputError, match="needs the sklearn extra"):
        emulator.NeurocomputerClassifier  # noqa: B018
