"""Why lessons fail, on cases whose cause is known."""

import itertools

import numpy as np
import pytest

import emulator

DIRECT = {"retina": {"code": "direct"}, "training": {"shuffle": False}}


def cause(frames, labels, **keys):
    machine = emulator.build(DIRECT, {key.replace("__", "."): value for key, value in keys.items()})
    machine.train(frames, labels)
    cycle, found = machine.cycle, emulator.diagnose(machine, effort=0.1)
    assert machine.cycle == cycle
    return found


def test_of_256_functions_of_three_inputs_152_are_not_separable():
    frames = list(itertools.product((0, 1), repeat=3))
    causes = [
        cause(frames, labels, training__classes=[0, 1], training__epochs=1).cause
        for labels in itertools.product((0, 1), repeat=8)
    ]
    assert causes.count("not-separable") == 256 - 104
    assert causes.count("more-passes") + causes.count("converged") == 104


@pytest.mark.parametrize("overflow", ["saturate", "wrap"])
def test_registers_too_narrow(overflow):
    frames, labels = [[20], [21]], [0, 1]  # the bias weight must be about -20.5 times the other
    assert (
        cause(frames, labels, decision__weight_bits=4, decision__overflow=overflow).cause
        == "too-narrow"
    )
    found = cause([[3, 3], [2, 1]], labels, decision__accumulator_bits=2, training__margin=5)
    assert (found.cause, "accumulator_bits" in found.explanation) == ("too-narrow", True)


def test_more_passes_with_or_without_a_trial_that_converges():
    assert "a copy converged" in cause([[5], [6]], [0, 1], training__epochs=2).explanation
    found = cause([[900], [901]], [0, 1], training__epochs=2, decision__weight_bits=32)
    assert (found.cause, "linear program" in found.explanation) == ("more-passes", True)


def test_many_classes_and_examples_that_look_alike():
    assert cause([[0], [1], [2], [3]], [0, 1, 2, 0]).cause == "not-separable"
    assert "examples 0 and 2" in cause([[0], [1], [0]], [0, 1, 1]).explanation


def test_what_would_cost_too_much_is_undecided():
    rng = np.random.default_rng(0)
    machine = emulator.build({"association": {}, "training": {"epochs": 1}})
    machine.train(rng.random((3000, 8, 8)), rng.integers(0, 10, 3000))
    assert emulator.diagnose(machine, effort=0.01).cause == "undecided"


def test_train_says_why_xor_fails(command):
    assert "not separable at the decision layer" in command("train", "xor", "--out", "x.run").out
    assert command("inspect", "x.run", "--why", "--json").json["why"]["cause"] == "not-separable"
