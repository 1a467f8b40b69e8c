"""The worked example, and laws that any perceptron obeys."""

import itertools

import numpy as np
import pytest

import emulator


def test_the_worked_example(engine):
    machine = emulator.build("textbook")
    lesson = machine.train(engine=engine)
    assert (lesson.stop, lesson.epochs, lesson.frames, lesson.corrections, lesson.cycles) == (
        "converged",
        4,
        16,
        5,
        95,
    )
    assert machine.weights.tolist() == [[-2, 0, 1]]
    assert (lesson.writes, lesson.curve, lesson.seconds) == (7, [2, 2, 1, 0], 95e-8)


def test_the_worked_example_step_for_step(engine):
    machine = emulator.build("textbook", {"training.classes": ["first", "second"]})
    steps = []
    for number, (*frame, label) in itertools.product(
        range(1, 5), machine.program.training.examples
    ):
        if machine.train([frame], [label], epochs=1, engine=engine).corrections:
            steps.append((number, frame, machine.weights[0].tolist(), machine.cycle))
    assert steps == [
        (1, [0, 0], [0, 0, 1], 8),
        (1, [1, 0], [-1, 0, 0], 21),
        (2, [0, 0], [-1, 0, 1], 34),
        (2, [1, 0], [-2, 0, 0], 47),
        (3, [0, 0], [-2, 0, 1], 60),
    ]
    assert machine.cycle == 95


def test_a_streak_ends_the_worked_example_sooner(engine):
    lesson = emulator.build("textbook", {"training.until": "streak"}).train(engine=engine)
    assert (lesson.stop, lesson.frames, lesson.cycles) == ("converged", 13, 80)


@pytest.mark.parametrize(("inputs", "separable"), [(1, 4), (2, 14), (3, 104)])
def test_exactly_the_threshold_functions_converge(inputs, separable, engine):
    frames = list(itertools.product([0, 1], repeat=inputs))
    program = {"retina": {"code": "direct"}, "training": {"classes": [1, 0], "shuffle": False}}
    tables = itertools.product([0, 1], repeat=len(frames))
    stops = [emulator.build(program).train(frames, table, engine=engine).stop for table in tables]
    assert (stops.count("converged"), stops.count("cycling")) == (separable, len(stops) - separable)


@pytest.mark.parametrize("seed", range(20))
def test_novikoffs_bound(seed):
    rng = np.random.default_rng(seed)
    teacher, frames = rng.normal(size=7), rng.integers(-20, 21, (300, 6))
    x = np.c_[frames, np.ones(300)]
    distances = x @ teacher / np.linalg.norm(teacher)
    clear = np.abs(distances) > 2
    program = {"seed": seed, "retina": {"code": "direct"}, "training": {"epochs": 10_000}}
    lesson = emulator.build(program).train(frames[clear], distances[clear] > 0)
    assert lesson.stop == "converged"
    assert (
        0 < lesson.corrections <= (x[clear] ** 2).sum(1).max() / np.abs(distances[clear]).min() ** 2
    )


def firing(excitatory, inhibitory, threshold, *stimuli):
    """Which of 200,000 A-units fire, on a retina so large that their wires are independent."""
    association = {"excitatory": excitatory, "inhibitory": inhibitory, "threshold": threshold}
    program = {
        "retina": {"shape": [100, 100], "range": [0, 1]},
        "association": {"units": 200_000, **association},
        "training": {"classes": [0, 1], "rule": "forced", "epochs": 1},
    }
    for first, area in stimuli:
        machine, cells = emulator.build(program), np.arange(10_000).reshape(1, 100, 100) / 10_000
        machine.train((cells >= first) & (cells < first + area), [0])
        yield machine.weights[0, :-1] == 1


def within_sampling_error(fired, share):
    return abs(fired.mean() - share) < 4 * (share * (1 - share) / len(fired)) ** 0.5


@pytest.mark.parametrize(
    ("lit", "unit", "share"),
    [(0.5, (5, 5, 1), 0.376953125), (0.5, (10, 0, 5), 0.623046875), (0.2, (3, 1, 2), 0.0848)],
)
def test_a_unit_activity_follows_rosenblatts_formula(lit, unit, share):
    assert within_sampling_error(*firing(*unit, (0, lit)), share)


@pytest.mark.parametrize(("common", "share"), [(0.04, 0.007191), (0.1, 0.0247), (0.15, 0.048431)])
def test_a_unit_overlap_follows_rosenblatts_formula(common, share):
    one, other = firing(3, 1, 2, (0, 0.2), (0.2 - common, 0.2))
    assert within_sampling_error(one & other, share)
