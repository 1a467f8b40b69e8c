"""What each kind of network is for, against formulas, peers and published figures."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from minisom import MiniSom
from scipy.spatial.distance import cdist, pdist

import emulator
from emulator.history.steps import steps
from emulator.program.reading import bundled_programs

FOLDER = bundled_programs()["iris"].parent / "data"
IRIS = np.loadtxt(FOLDER / "iris.csv", delimiter=",", skiprows=1, usecols=range(4))
SPECIES = np.arange(150) // 50
XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


def trained(name, *data, **keys):
    machine = emulator.build(name, {key.replace("__", "."): value for key, value in keys.items()})
    machine.train(*data)
    return machine


def least_squares(x, y, at):
    return np.c_[at, np.ones(len(at))] @ np.linalg.lstsq(np.c_[x, np.ones(len(x))], y)[0]


def lagged(last_year):
    spots = np.loadtxt(FOLDER / f"sunspots-to-{last_year}.csv", delimiter=",", skiprows=1)[:, 1]
    windows = np.lib.stride_tricks.sliding_window_view(spots, 13)
    return windows[:, :12], windows[:, 12]


def test_the_delta_rule_comes_within_two_percent_of_least_squares():
    x, y = IRIS[:, :3], IRIS[:, 3]
    machine = trained("regression", x, y, training__holdout=0)
    errors = [np.mean((fit - y) ** 2) for fit in (machine.predict(x), least_squares(x, y, x))]
    assert errors[1] <= errors[0] * 1.001 < 1.02 * errors[1]
    assert machine.lesson.measures["rms_error"] == pytest.approx(errors[0] ** 0.5, 1e-3)
    x, y = lagged(1920)
    best = np.mean((least_squares(x, y, x) - y) ** 2)
    assert trained("sunspots-linear").lesson.train.measures["rms_error"] ** 2 < 1.02 * best


@pytest.mark.parametrize("name", ["xor-backprop", "xor-trial", "xor-layerwise"])
def test_xor(name):
    machines = [trained(name, seed=seed) for seed in (1, *range(100, 120))]
    right = [
        m.lesson.stop == "converged" and m.predict(XOR).tolist() == [0, 1, 1, 0] for m in machines
    ]
    print(name, sum(right[1:]), "of 20; median cycles", np.median([m.cycle for m in machines[1:]]))
    assert right[0]
    assert sum(right) >= 15


def test_trials_start_with_the_weakest_and_are_kept_only_if_the_error_falls():
    machine = trained("xor-trial", training__epochs=5, seed=3)
    history, exists = machine.history, machine.hardware.core.exists()

    def error(weights, example):
        x = np.r_[2 * np.array(XOR[example]) - 1, 1]
        hidden = np.r_[np.tanh(2 * weights[:16, :3] @ x / 4096), 1]
        return abs(weights[16] @ hidden / 4096 - (1 if example in (1, 2) else -1))

    for step in filter(lambda step: step.corrected, steps(history)):
        before, after = history.at(step.entered), history.at(step.finished - 1)
        first = history.writes(step.entered, step.finished)[0]
        assert abs(first["old"]) == np.abs(before[exists]).min()
        assert error(after, step.example) < error(before, step.example)
    coarse = trained("xor-trial", signals__fraction_bits=2, training__epochs=5).history
    undone = (writes := coarse.writes())[np.flatnonzero(writes["cause"] == "undo")[0] - 2 :][:3]
    assert (undone["new"] - undone["old"][0]).tolist() == [
        undone["asked"][0],
        -undone["asked"][0],
        0,
    ]


def test_layers_learn_in_their_turns():
    writes = trained("xor-layerwise").history.writes()
    assert (
        writes["frame"][writes["layer"] == "hidden"].max()
        < 80
        <= writes["frame"][writes["layer"] == "output"].min()
    )


def test_sonar_in_thirteen_folds(data):
    rows = np.loadtxt(data / "sonar/sonar.all-data", str, delimiter=",")
    x, labels, right = rows[:, :60].astype(float), rows[:, 60], []
    for seed in range(5):
        for fold in np.random.default_rng(seed).permutation(208).reshape(13, 16):
            rest = np.delete(np.arange(208), fold)
            machine = trained("sonar", x[rest], labels[rest], seed=seed, training__holdout=0)
            right += (machine.predict(x[fold]) == labels[fold]).tolist()
    print(f"sonar: {np.mean(right):.2%}")
    assert np.mean(right) >= 0.82


def test_mnist_on_sixteen_bit_weights(data):
    machine = trained("mnist-backprop", training__data=data / "mnist")
    print(f"mnist-backprop: {machine.lesson.test_accuracy:.2%}")
    assert (machine.lesson.test.frames, machine.weights.shape) == (10_000, (138, 785))
    assert machine.lesson.test_accuracy >= 0.975


@pytest.mark.parametrize("name", ["sunspots", "sunspots-both"])
def test_sunspot_forecasts_beat_the_linear_ones(name):
    (x, y), (later, truth) = lagged(1920), lagged(1955)
    linear = np.mean((least_squares(x, y, later) - truth) ** 2) ** 0.5
    lessons = [trained(name, seed=seed).lesson for seed in range(1, 6)]
    errors = [lesson.measures["rms_error"] for lesson in lessons]
    print(
        name, np.round(errors, 2), f"linear {linear:.2f}", [each.test_accuracy for each in lessons]
    )
    assert lessons[0].test.frames == 35
    assert max(errors[0], np.mean(errors)) < linear
    assert name == "sunspots" or lessons[0].test_accuracy > 0.75


def test_a_forecast_goes_past_the_end_of_its_log(command):
    command("train", "sunspots", "--out", "s.run")
    rows = command("predict", "s.run", FOLDER / "sunspots-to-1955.csv").out.split()
    later, truth = lagged(1955)
    windows = np.vstack([later, [*later[-1, 1:], truth[-1]]])[:, :, None]
    assert rows[0] == "row,spots"
    assert [float(row.split(",")[1]) for row in rows[1:]] == emulator.load("s.run").predict(
        windows
    ).tolist()


def test_radial_basis_functions_cross_validated():
    right = []
    for seed in range(10, 15):
        for fold in np.random.default_rng(seed).permutation(150).reshape(10, 15):
            rest = np.delete(np.arange(150), fold)
            machine = trained("iris-rbf", IRIS[rest], SPECIES[rest], seed=seed, training__holdout=0)
            right += (machine.predict(IRIS[fold]) == SPECIES[fold]).tolist()
    print(f"iris-rbf: {np.mean(right):.2%}")
    assert np.mean(right) >= 0.95


@pytest.mark.parametrize(
    ("name", "shape", "sigma"), [("kohonen", (8, 8), 1.0), ("competitive", (1, 6), 0.1)]
)
def test_quantisation_error_beside_minisom(name, shape, sigma):
    ours, theirs = [], []
    for seed in range(5):
        machine = trained(name, IRIS, seed=seed)
        (units,) = machine.real_weights.values()
        ours.append(cdist(IRIS, units[:, :4]).min(1).mean())
        assert machine.lesson.measures["quantisation_error"] == pytest.approx(ours[-1], abs=0.002)
        peer = MiniSom(*shape, 4, sigma=sigma, random_seed=seed)
        peer.random_weights_init(IRIS)
        peer.train(IRIS, machine.lesson.frames, random_order=True)
        theirs.append(peer.quantization_error(IRIS))
    print(name, np.mean(ours), np.mean(theirs))
    assert np.mean(ours) < 1.05 * np.mean(theirs)


def test_a_map_keeps_neighbours_near():
    (units,) = trained("kohonen").real_weights.values()
    nearest = np.array(np.divmod(cdist(IRIS, units).argsort(1)[:, :2], 8))
    assert (np.abs(nearest[..., 0] - nearest[..., 1]).max(0) == 1).mean() > 0.8


def memory_of(patterns, **keys):
    layer = {"feedback": "asynchronous", "rule": "hebb", **keys}
    return trained(
        {"retina": {"code": "direct"}, "layers": [layer], "training": {"epochs": 1}}, patterns
    )


def test_hebbs_weights_and_an_energy_that_never_rises():
    rng = np.random.default_rng(0)
    patterns, probes = rng.choice([-1, 1], (2, 30, 60))
    machine = memory_of(patterns)
    assert (machine.weights == patterns.T @ patterns - 30 * np.eye(60)).all()
    states = [probes, *(machine.copy({"layers.steps": n}).predict(probes) for n in range(1, 12))]
    energies = np.array([-np.einsum("pi,ij,pj->p", each, machine.weights, each) for each in states])
    assert (np.diff(energies, axis=0) <= 0).all()
    assert (energies[2] < energies[1]).any()
    settled = machine.predict(probes)
    assert (settled * (settled @ machine.weights) >= 0).all()


def test_noisy_letters_are_restored():
    machine = trained("hopfield")
    letters = np.array(
        [
            [[c == "#" for c in row] for row in text.split()]
            for text, _ in machine.program.training.examples
        ]
        * 50
    )
    noisy = letters ^ (np.random.default_rng(0).random(letters.shape) < 0.15)
    assert ((machine.predict(noisy) > 0) == letters.reshape(200, -1)).all(1).mean() > 0.97


def test_recall_collapses_near_its_capacity():
    overlaps = {}
    for load in (0.10, 0.13, 0.16, 0.20):
        patterns = np.random.default_rng(0).choice([-1, 1], (round(1000 * load), 1000))
        overlaps[load] = (memory_of(patterns).predict(patterns[:40]) * patterns[:40]).mean()
    print(overlaps)
    assert overlaps[0.10] > 0.99 and overlaps[0.13] > 0.95
    assert overlaps[0.16] < 0.85 and overlaps[0.20] < 0.5


def clusters_of(patterns, **keys):
    machine = emulator.build(
        {"retina": {"bits": 1, "range": [0, 1]}, "layers": [{"rule": "art", **keys}]}
    )
    given = []
    machine.stream(
        patterns, learn=True, on_answers=lambda timed: given.extend(timed.answers.tolist())
    )
    return given


def test_arts_reference_example():
    patterns = np.array([[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]])
    assert clusters_of(patterns, vigilance=0.4) == [0, 1, 0, 1]
    assert clusters_of(patterns, vigilance=0.7) == [0, 1, 0, 2]
    assert clusters_of(patterns, vigilance=0.7, units=2) == [0, 1, 0, -1]
    assert trained("art").predict([*patterns, [0, 1, 1, 0], [0, 0, 0, 0]]).tolist() == [
        0,
        1,
        0,
        1,
        -1,
        -1,
    ]


@pytest.mark.parametrize("vigilance", ["0.3", "0.5", "0.75"])
def test_art_by_its_definition(vigilance):
    patterns, templates, expected = np.random.default_rng(1).random((200, 24)) < 0.5, [], []
    for x in patterns:
        order = sorted(
            range(len(templates)),
            key=lambda j: -Fraction(2 * int((templates[j] & x).sum()), 1 + int(templates[j].sum())),
        )
        match = next(
            (j for j in order if (templates[j] & x).sum() >= Fraction(vigilance) * int(x.sum())),
            None,
        )
        expected.append(len(templates) if match is None else match)
        templates += [x] * (match is None)
        templates[expected[-1]] = templates[expected[-1]] & x
    assert clusters_of(patterns, vigilance=float(vigilance)) == expected


@pytest.mark.filterwarnings("ignore")
def test_art_gives_artlibs_clusters():
    from artlib import ART1

    for seed, vigilance in itertools.product(range(4), (0.15, 0.25, 0.35)):
        patterns = (np.random.default_rng(seed).random((150, 32)) < 0.5).astype(np.int16)
        theirs = ART1(vigilance, 2.0).fit(patterns).labels_.tolist()
        assert clusters_of(patterns, vigilance=vigilance, normalise="inputs") == theirs, (
            seed,
            vigilance,
        )


def test_the_cognitron_gives_each_digit_a_cell_of_its_own():
    assert trained("cognitron").lesson.measures["clusters"] == 5
    shuffled = [trained("cognitron", seed=seed, training__shuffle=True) for seed in range(100, 120)]
    apart = sum(machine.lesson.measures["clusters"] == 5 for machine in shuffled)
    print(f"cognitron: five cells in {apart} of 20 shuffled orders")
    assert apart > 10


@pytest.mark.parametrize("name", ["oja", "sanger"])
def test_principal_components(name):
    eigenvectors = np.linalg.eigh(np.cov(IRIS.T))[1].T[::-1]
    for seed in range(3):
        weights = trained(name, seed=seed).real_weights["components"]
        cosines = np.abs((weights * eigenvectors[: len(weights)]).sum(1)) / np.linalg.norm(
            weights, axis=1
        )
        print(name, cosines)
        assert cosines.min() >= 0.99


def test_sammons_stress():
    flowers = np.unique(IRIS, axis=0)
    for seed in range(3):
        machine = trained("sammon", seed=seed)
        wanted, apart = pdist(flowers), pdist(machine.predict(flowers))
        stress = ((wanted - apart) ** 2 / wanted).sum() / wanted.sum()
        print(f"stress {stress:.5f}")
        assert stress == pytest.approx(machine.lesson.measures["stress"], abs=1e-5)
        assert stress <= 0.005


def by_hand(layer, frames, **program):
    return (
        emulator.build({"retina": {"code": "direct"}, "layers": [layer], **program})
        .predict(frames)
        .tolist()
    )


def test_a_matrix_has_a_row_for_each_source_unit():
    layer = {"matrix": [[-0.3, 1], [3.1, "-"], [0.5, 2]], "bias": False}
    retina = {"range": [0, 1], "bits": 16}
    assert by_hand(layer, [[0.7, 0.1, 0.3]], retina=retina) == [
        pytest.approx([0.25, 1.3], abs=1e-3)
    ]


def test_feedback_beside_an_input():
    """One unit adds the input to half of itself; the other copies the first, a step behind."""
    matrix = [[1, "-"], [0.5, 1], ["-", "-"]]
    layer = {"matrix": matrix, "bias": False, "feedback": "synchronous", "start": "zeros"}
    assert by_hand(layer | {"steps": 3, "until": "steps"}, [[1]]) == [[1.75, 1.5]]
    assert by_hand(layer, [[1]]) == [pytest.approx([2, 2], abs=1e-3)]


def test_tables_follow_their_curves():
    x = np.linspace(-3, 3, 61)[:, None]
    program = {"retina": {"range": [-4, 4], "bits": 16}, "signals": {"inputs": "raw"}}
    curves = [
        ({"activation": "logistic", "slope": 2}, 1 / (1 + np.exp(-2 * x))),
        ({"activation": "bipolar", "slope": 0.5}, np.tanh(x / 4)),
        ({"activation": "gaussian", "width": 1.5}, np.exp(-(x**2) / 4.5)),
        ({"activation": "gaussian", "combine": "distance"}, np.exp(-((x - 1) ** 2) / 2)),
        ({"activation": "threshold", "threshold": 0.55}, 1.0 * (x > 0.55)),
    ]
    for keys, expected in curves:
        assert by_hand({"matrix": [[1]], "bias": False, **keys}, x, **program) == pytest.approx(
            expected[:, 0], abs=0.002
        )


def test_local_fields():
    layer = {"grid": [2, 2], "connections": "local", "field": [2, 3], "bias": False}
    machine = emulator.build({"retina": {"shape": [4, 6]}, "layers": [layer]})
    expected = np.kron(np.eye(4).reshape(4, 2, 2), np.ones((2, 3))).reshape(4, 24)
    assert (machine.outline().core.exists() == expected).all()


def test_roundings_of_changes_a_quarter_of_a_step_in_size():
    def moved(rounding, sign):
        layer = {
            "rule": "hebb",
            "units": 1,
            "activation": "threshold",
            "threshold": -1000,
            "rate": 0.25,
        }
        machine = trained(
            {
                "retina": {"code": "direct"},
                "layers": [layer | {"rounding": rounding}],
                "training": {"epochs": 900},
            },
            [[sign]],
        )
        return int(machine.weights[0, 0]), machine.lesson.lost_updates

    assert [moved("nearest", 1), moved("truncate", 1), moved("truncate", -1)] == [
        (0, 900),
        (0, 900),
        (-900, 0),
    ]
    for sign in (1, -1):
        weight, lost = moved("stochastic", sign)
        assert (abs(weight) + lost, sign * weight) == (900, pytest.approx(225, abs=50))


@pytest.mark.parametrize(
    ("program", "setting", "message"),
    [
        ("kohonen", "layers.vigilance=0.5", 'layers.vigilance does not belong to rule = "kohonen"'),
        ("kohonen", "layers.units=5", "5 by its units and 64 by its grid"),
        ("kohonen", "layers.mapp.rate=1", 'no such layer as "layers.mapp"'),
        ("kohonen", "layers.rat=1", "did you mean layers.rate?"),
        ("kohonen", "layers.rate=[1,0]", "rate must be a number from"),
        ("kohonen", "decision.lanes=2", "decision belongs to the perceptron"),
        ("kohonen", "signals.fraction_bits=13", "inputs reach 7.9, and signals only 4"),
        ("xor", "signals.bits=20", "signals belongs to [[layers]]"),
        ("xor-backprop", "layers.output.rule=delta", "layers.hidden has nothing to learn from"),
        ("xor-backprop", "layers.hidden.source=output", "layers.hidden.source must be one of"),
        ("xor-backprop", "layers.hidden.matrix=[[1,2,3,4]]", "matrix must have 3 rows"),
        ("xor-backprop", "layers.width=2", 'belongs to activation = "gaussian"'),
        ("art", "retina.bits=3", "ART-1 takes inputs of 0 and 1"),
        ("regression", "table.ignore=[]", "the values to learn must be numbers"),
    ],
)
def test_bad_programs(command, program, setting, message):
    assert message in command("train", program, "--set", setting).refusal
