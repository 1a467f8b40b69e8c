"""`predict` on a few frames keeps its circuit, and must still agree with `answer`."""

import numpy as np
import pytest

import emulator

RNG = np.random.default_rng(0)
X = RNG.integers(0, 40, (80, 6))
Y = X[:, :3].argmax(1)


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"association.units": 100, "training.pocket": True},
        {"retina.code": "direct"},
        {"retina.code": "level", "retina.shape": [2, 3], "decision.taps": [0, 4, 5]},
        {"sensor.read_noise": 0.2},
        {"layers": [{"rule": "delta"}]},
    ],
    ids=str,
)
def test_it_follows_every_change_to_the_machine(keys):
    machine = emulator.build({"training": {"epochs": 2}}, keys)
    for change in (
        lambda: machine.train(X, Y),
        lambda: machine.train(X, (Y + 1) % 3),
        lambda: machine.poke(1, 0, 30_000),
        lambda: machine.stream(X, Y, learn=True),
    ):
        change()
        cases = X[:1] // 20, X, X[:7].tolist(), X[::-3].astype("f4"), X * 2000
        answers = [machine.predict(frames) for frames in cases]
        for frames, quick in zip(cases, answers, strict=True):
            assert np.array_equal(quick, machine.answer(frames).labels)


def test_bad_frames_are_refused_in_the_usual_words():
    machine = emulator.build({})
    machine.train(X, Y)
    right = machine.predict(X)
    for frames, message in (
        (np.full((1, 6), np.nan), "frames: frame 0, cell 0: expected a finite number"),
        (X[:, :5], "takes frames of 6 values"),
        (X[:0], "no rows of data"),
        ([[1, 2], [3]], "all of one shape"),
    ):
        with pytest.raises(emulator.InputError, match=message):
            machine.predict(frames)
    assert np.array_equal(machine.predict(X), right)
