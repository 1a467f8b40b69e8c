"""Windows, the reserve, distortions and the adders for few lit lines."""

import numpy as np
import pytest

import emulator
from emulator.history.steps import steps
from tests.test_history import as_tuples

SMALL = {"association.units": 9000, "distortions": None, "training.shuffle": False}


def blobs(count, seed=0):
    rng = np.random.default_rng(seed)
    lit = rng.choice([0.05, 0.1, 0.45], (count, 1, 1))  # for few active units, and for many
    return 255 * (rng.random((count, 28, 28)) < lit).astype(np.uint8), rng.integers(0, 10, count)


def test_windows_hold_their_wires_and_cover_the_picture():
    board = emulator.build("mnist-lira", SMALL | {"association.window": [5, 9]}).association
    rows, columns = np.divmod(np.hstack([board.excitatory, board.inhibitory]), 28)
    assert (np.ptp(rows, axis=1).max(), np.ptp(columns, axis=1).max()) == (4, 8)
    assert len(np.unique(rows * 28 + columns)) == 784


def test_a_large_machine_with_a_reserve_learns_as_the_model_does(engine):
    keys = {"training.reserve": 0.25, "training.margin": 2, "association.inhibitory": 2}
    keys |= {"association.excitatory": 3, "association.threshold": 3}
    machine, (frames, labels) = emulator.build("mnist-lira", SMALL | keys), blobs(120)
    machine.train(frames, labels, epochs=3, engine=engine)
    lines, board = frames.reshape(120, -1) > 0, machine.association
    x = lines[:, board.excitatory].all(2) & ~lines[:, board.inhibitory].any(2)
    assert x.mean(1).min() < 1 / 64 < x.mean(1).max()
    x, w = np.c_[x, np.ones(120)].astype(int), np.zeros((10, 9001), int)
    for row, label in list(zip(x, labels, strict=True)) * 3:
        d = w @ row
        rival = np.where(np.arange(10) == label, -(2**62), d).argmax()
        if d[rival] + 2 + abs(d[label]) // 4 >= d[label]:
            w[label] += row
            w[rival] -= row
    assert machine.weights.tolist() == w.tolist()
    assert machine.answer(frames, sums=True).sums.tolist() == (x @ w.T).tolist()


def shown(distortions, picture, bits=1):
    program = {"retina": {"bits": bits, "range": [0, 2**bits]}, "distortions": distortions}
    machine = emulator.build(program, {"training.classes": [0, 1], "training.epochs": 1})
    machine.train([picture] * 200, [0] * 200)
    return np.array(
        [step.retina.levels()[0].reshape(picture.shape) for step in steps(machine.history)]
    )


@pytest.mark.parametrize("bits", [1, 3])
def test_a_shift_moves_the_picture_whole(bits):
    picture = np.pad(np.random.default_rng(0).integers(0, 2**bits, (5, 7)), 3)
    moves = {(a, b): np.roll(picture, (a, b), (0, 1)) for a in range(-2, 3) for b in range(-2, 3)}
    found = [
        [move for move in moves if (moves[move] == each).all()]
        for each in shown({"shift": 2.4}, picture, bits)
    ]
    assert {len(each) for each in found} == {1} and len({each[0] for each in found}) == 25


@pytest.mark.parametrize("key", ["rotation", "skew"])
def test_a_bar_leans_by_up_to_the_limit(key):
    picture = np.pad(np.ones((31, 3), int), ((5, 5), (19, 19)))
    slopes = [np.polyfit(*np.nonzero(each), 1)[0] for each in shown({"shift": 0, key: 20}, picture)]
    assert np.degrees(np.arctan([min(slopes), max(slopes)])) == pytest.approx([-20, 20], abs=1.5)


def test_distorted_lessons_resume_and_replay(tmp_path):
    keys, (frames, labels) = {"association.units": 300, "association.threshold": 1}, blobs(50)
    whole, parts = emulator.build("mnist-lira", keys), emulator.build("mnist-lira", keys)
    whole.train(frames, labels, epochs=3)
    parts.train(frames, labels, epochs=1, engine="event")
    parts.save(tmp_path / "a.run")
    parts = emulator.load(tmp_path / "a.run")
    parts.train(epochs=2)
    assert as_tuples(parts.history.writes()) == as_tuples(whole.history.writes())
    assert parts.history.at(parts.cycle - 1).tolist() == whole.weights.tolist()
