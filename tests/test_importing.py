"""Weights that were trained elsewhere."""

import shutil
import subprocess

import numpy as np
import pytest
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.svm import SVC

import emulator
from emulator import InputError, import_weights

X, Y = datasets.load_wine(return_X_y=True)
DIRECT = {"retina.code": "direct"}


def scaled(y=Y):
    return make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)


@pytest.mark.parametrize("y", [Y, np.where(Y == 1, "yes", "no")], ids=["three", "two"])
@pytest.mark.parametrize("settings", [{}, {"retina.code": "thermometer", "retina.bits": 7}])
def test_wide_registers_answer_as_the_model_does(y, settings):
    model = scaled(y)
    imported = import_weights(model, X, y, settings=settings)
    assert np.array_equal(imported.machine.predict(X), model.predict(X))
    assert (imported.as_given, imported.lost, imported.changed) == (model.score(X, y), 0, 0)


def test_the_report_is_what_the_model_and_the_machine_score():
    model, test = scaled(), (X[1::2], Y[1::2])
    keys = {"decision.weight_bits": 2, "retina.bits": 1}
    imported = import_weights(model, X[::2], Y[::2], settings=keys, test=test)
    answers, low, high = imported.machine.predict(test[0]), X[::2].min(0), X[::2].max(0)
    middles = low + (high - low) * np.where(test[0] >= (low + high) / 2, 0.75, 0.25)
    assert imported.after_retina == model.score(middles, test[1]) < imported.as_given
    assert imported.in_registers == (answers == test[1]).mean() < imported.after_retina
    assert imported.changed == (answers != model.predict(test[0])).sum()
    assert imported.lost == model.score(*test) - imported.in_registers
    assert imported.zeroed == (imported.machine.weights[:, :-1] == 0).sum() > 0


def test_whole_numbers_go_in_unchanged_and_a_tie_answers_the_first_class():
    frames = [[1, 1], [2, 1], [3, 1]]
    machine = import_weights(
        [2, -5], frames, bias=1, classes=["no", "yes"], settings=DIRECT
    ).machine
    assert machine.weights.tolist() == [[2, -5, 1]]
    assert machine.predict(frames).tolist() == ["no", "no", "yes"]


def test_a_bias_too_large_for_its_register_goes_into_the_threshold():
    keys = DIRECT | {"decision.weight_bits": 4}
    machine = import_weights([1], [[0], [200]], bias=-100, settings=keys).machine
    assert machine.predict([[100], [101]]).tolist() == [0, 1]


def test_a_scale_of_the_users_clips():
    keys = DIRECT | {"decision.weight_bits": 4}
    imported = import_weights([[0, 0, 0], [0.3, 5, 0.01]], np.eye(3), settings=keys, scale=10)
    assert imported.machine.weights[0, :3].tolist() == [3, 7, 0]
    assert (imported.clipped, imported.zeroed, imported.is_labelled) == (1, 1, False)


def test_weights_can_be_trained_on_the_a_units():
    features = emulator.register_inputs(emulator.build("iris"), X)
    model = RidgeClassifier().fit(features, Y)
    machine = import_weights(model, X, Y, program="iris").machine
    assert features.shape == (len(X), 512)
    assert np.array_equal(machine.predict(X), model.predict(features))


def test_a_regressor_loses_more_on_narrower_registers():
    inputs, values = X[:, 2:], X[:, :2]
    model = LinearRegression().fit(inputs, values)
    wide, narrow = (
        import_weights(model, inputs, values, settings={"layers.weight_bits": n}) for n in (16, 3)
    )
    assert np.abs(wide.machine.predict(inputs) - model.predict(inputs)).max() < 0.005
    error = np.sqrt(((narrow.machine.predict(inputs) - values) ** 2).mean())
    assert narrow.in_registers == pytest.approx(error) and narrow.lost > 10 * abs(wide.lost)


def test_it_is_a_run_like_any_other(command, tmp_path):
    model = scaled()
    machine = import_weights(model, X, Y, settings={"decision.weight_bits": 8}).machine
    machine.save("wine.run")
    np.savetxt("wine.csv", np.column_stack([X, Y]), "%g", ",")
    assert command("inspect", "wine.run", "--weights", "--json").json["weights"] == (
        machine.weights.tolist()
    )
    assert command("stream", "wine.run", "wine.csv", "--json").json["accuracy"] == model.score(X, Y)
    assert command("timing", "wine.run", "--json").json["cycles_per_answer"] == 3
    assert command("export", "wine.run", "--verilog", "rtl", "--json").json["frames"] == len(X)
    if shutil.which("iverilog"):
        build = "iverilog -g2012 -o bench bench.v perceptron.v && vvp bench"
        assert "PASS" in subprocess.check_output(build, shell=True, cwd=tmp_path / "rtl", text=True)


@pytest.mark.parametrize(
    "model",
    [
        SVC(),
        SVC(kernel="linear"),  # it votes among pairs, and has a row of coef_ for each pair
        KNeighborsClassifier(),
        make_pipeline(StandardScaler(), PolynomialFeatures(), LogisticRegression()),
    ],
    ids=["kernel", "pairs", "neighbours", "polynomial"],
)
def test_models_that_are_not_linear_are_refused(model):
    with pytest.raises(InputError, match="is not a linear model"):
        import_weights(model.fit(X[:, :3], Y), X[:, :3], Y)


@pytest.mark.parametrize(
    ("weights", "options", "message"),
    [
        (np.ones((13, 3)), {}, r"must have the shape \(3, 13\)"),
        (np.full((3, 13), np.nan), {}, "finite"),
        ("weights.npy", {}, "arrays of numbers"),
        (np.ones((3, 13)), {"bias": [1, 2]}, "a bias for each of 3 units"),
        (np.ones((3, 13)), {"scale": 0}, "scale must be a number above 0"),
        (np.ones((3, 13)), {"program": "iris-rbf"}, "go into the perceptron"),
        (np.ones((3, 13)), {"test": (X[:, :4], Y)}, "takes frames of 13 values"),
        (LogisticRegression(), {}, "the model refuses these frames"),
    ],
)
def test_bad_weights_are_refused(weights, options, message):
    with pytest.raises(InputError, match=message):
        import_weights(weights, X, Y, **options)


def test_a_data_frame_must_have_the_models_columns():
    table, y = datasets.load_iris(return_X_y=True, as_frame=True)
    model = RidgeClassifier().fit(table, y)
    assert import_weights(model, table, y).as_given == model.score(table, y)
    with pytest.raises(InputError, match="the model takes the columns"):
        import_weights(model, table[table.columns[::-1]], y)
