"""Both engines against the plain-integer model."""

from collections import Counter

import numpy as np
import pytest

import emulator
from emulator.engines import ENGINES, feed
from tests.machines import order_of, random_case
from tests.model import Model

COUNTS = ("corrections", "writes", "weight_overflows", "accumulator_overflows", "ties")


def test_random_machines_match_the_model(engine):
    seen = Counter()
    for seed in range(270):
        program, frames, labels = random_case(seed)
        machine = emulator.build(program)
        lesson = machine.train(frames, labels, engine=engine)
        model = Model(program, machine.association)
        stop = model.train(frames, labels, order_of(program, len(frames)))

        assert (lesson.stop, lesson.epochs, lesson.frames, lesson.cycles) == (
            *stop,
            model.frame,
            model.cycle,
        ), seed
        assert [getattr(lesson, name) for name in COUNTS] == [
            model.counts[name] for name in COUNTS
        ], seed
        assert machine.live_weights.tolist() == model.weights, seed
        assert machine.weights.tolist() == model.answering, seed
        answers = machine.answer(frames, sums=True, engine=engine)
        assert answers.labels.tolist() == model.predict(frames, model.answering), seed
        assert answers.sums.tolist() == [
            model.sums(model.inputs(f), model.answering) for f in frames
        ], seed
        assert lesson.train_accuracy == np.mean(answers.labels == labels), seed
        seen.update(
            [lesson.stop, len(lesson.classes), *(name for name in COUNTS if getattr(lesson, name))]
        )
    assert {*seen} == {"converged", "cycling", "epoch-limit", *COUNTS, *range(2, 13)}


@pytest.mark.parametrize("shuffle", [True, False])
def test_results_do_not_depend_on_quantum_or_on_what_is_kept(monkeypatch, engine, shuffle):
    def outcome():
        machine = emulator.build("letters", {"training.shuffle": shuffle, "training.epochs": 3})
        return machine.train(engine=engine), machine.weights.tolist(), machine.lesson.confusion

    expected = outcome()
    monkeypatch.setattr(ENGINES[engine], "work_per_quantum", 10**6)
    assert outcome() == expected
    monkeypatch.setattr(feed, "KEPT_BYTES", 0)
    monkeypatch.setattr(feed, "_BLOCK_BYTES", 0)
    assert outcome() == expected


def test_work_shared_among_threads_matches_numpy():
    rng = np.random.default_rng(1)
    frames, labels = rng.integers(0, 200, (20_000, 20, 20), np.uint8), rng.integers(0, 10, 20_000)
    machine = emulator.build({"association": {}, "training": {"epochs": 1, "shuffle": False}})
    machine.train(frames, labels)
    lit = (frames.reshape(-1, 400) >= 100).astype(np.int8)
    wiring = machine.association
    x = np.c_[
        lit[:, wiring.excitatory].sum(2) - lit[:, wiring.inhibitory].sum(2) >= 1,
        np.ones(20_000, int),
    ]
    weights = np.zeros((10, 513), int)
    for row, label in zip(x, labels, strict=True):
        d = weights @ row
        rival = np.where(np.arange(10) == label, d.min() - 1, d).argmax()
        if d[rival] >= d[label]:
            weights[label] += row
            weights[rival] -= row
    assert (machine.weights == weights).all()
    assert (machine.predict(frames) == (x @ weights.T).argmax(1)).all()


def test_a_run_can_change_engine_between_lessons():
    for seed in range(45):
        program, frames, labels = random_case(seed)
        whole, parts = emulator.build(program), emulator.build(program)
        if whole.train(frames, labels, epochs=5).stop == "epoch-limit":
            parts.train(frames, labels, epochs=2, engine="event")
            parts.train(frames, labels, epochs=3, engine="burst")
            assert (parts.weights.tolist(), parts.cycle) == (whole.weights.tolist(), whole.cycle)
