"""Faults, source sets and the further rules, against a model in plain integers."""

import math
import random

import numpy as np
import pytest

import emulator
from emulator.history.steps import steps

LINES, UNITS, CLASSES, BITS = 12, 9, 3, 4


def faulty_case(seed):
    rng = random.Random(seed)

    def some(*limits, count=3):
        places = [[rng.randrange(limit) for limit in limits] for _ in range(count)]
        return {"places": places, "at": [rng.randrange(500) for _ in places]}

    program = {
        "seed": seed,
        "retina": {"bits": 1, "code": "level", "range": [0, 1]},
        "association": {"units": UNITS, "excitatory": 2, "inhibitory": 1},
        "decision": {"weight_bits": BITS, "lanes": 4},
        "faults": {
            "bit_flips": some(CLASSES, UNITS + 1, BITS, count=8),
            "stuck_bits": some(CLASSES, UNITS + 1, BITS, count=6) | {"value": seed % 2},
            "worn_cells": some(CLASSES, UNITS + 1) | {"endurance": 12},
            "dead_units": some(UNITS, count=1),
            "cut_wires": some(UNITS, 3, count=7),
        },
        "training": {"classes": [0, 1, 2], "shuffle": False, "epochs": 1},
    }
    frames = [[rng.randrange(2) for _ in range(LINES)] for _ in range(70)]
    return program, frames, [rng.randrange(CLASSES) for _ in frames]


def modelled(program, wires, frames, labels):
    """The weights before each frame's sum, by that cycle; and at the end."""
    faults, w = program["faults"], [[0] * (UNITS + 1) for _ in range(CLASSES)]
    stuck, left, cycle, before, seen = {}, {}, 0, -1, {}

    def due(name, since=-1):
        pairs = zip(faults[name]["at"], faults[name]["places"], strict=True)
        return [(at, name, *place) for at, place in pairs if since < at <= cycle + 1]

    def store(unit, address, bits):
        for bit, value in stuck.get((unit, address), {}).items():
            bits = bits & ~(1 << bit) | value << bit
        w[unit][address] = (bits + 8) % 16 - 8

    for frame, label in zip(frames, labels, strict=True):
        events = [
            e for name in ("bit_flips", "stuck_bits", "worn_cells") for e in due(name, before)
        ]
        for _, name, unit, address, *bit in sorted(events, key=lambda event: event[0]):
            if name == "worn_cells":
                left[unit, address] = 0
                continue
            if name == "stuck_bits":
                stuck.setdefault((unit, address), {})[bit[0]] = faults[name]["value"]
            store(unit, address, w[unit][address] ^ (name == "bit_flips") << bit[0])
        cut, dead = {e[2:] for e in due("cut_wires")}, {e[2] for e in due("dead_units")}
        heard = [
            [frame[line] * ((u, n) not in cut) for n, line in enumerate(row)]
            for u, row in enumerate(wires)
        ]
        x = [int(a + b - c >= 1 and u not in dead) for u, (a, b, c) in enumerate(heard)] + [1]
        before, seen[cycle + 1] = cycle + 1, [row[:] for row in w]
        d = [sum(map(math.prod, zip(row, x, strict=True))) for row in w]
        rival = max((unit for unit in range(CLASSES) if unit != label), key=d.__getitem__)
        cycle += 6 + 3 * (d[rival] >= d[label])
        for unit, gain in ((label, 1), (rival, -1)) if d[rival] >= d[label] else ():
            for address in np.flatnonzero(x).tolist():
                if left.setdefault((unit, address), 12):
                    left[unit, address] -= 1
                    store(unit, address, min(7, max(-8, w[unit][address] + gain)))
    return seen, w, cycle


def test_faults_strike_as_the_model_says(engine):
    for seed in range(12):
        program, frames, labels = faulty_case(seed)
        machine = emulator.build(program)
        machine.train(frames, labels, engine=engine)
        wires = np.hstack([machine.association.excitatory, machine.association.inhibitory])
        seen, last, cycles = modelled(program, wires.tolist(), frames, labels)
        assert (machine.live_weights.tolist(), machine.cycle) == (last, cycles), seed
        assert [each.tolist() for each in machine.history.at_each(seen)] == list(seen.values()), (
            seed
        )
        replayed, writes = np.zeros((CLASSES, UNITS + 1), int), machine.history.writes()
        for unit, address, old, new in writes[["unit", "address", "old", "new"]].tolist():
            assert replayed[unit, address] == old, seed
            replayed[unit, address] = new
        assert replayed.tolist() == last and {"bit-flip", "stuck-bit"} <= {*writes["cause"]}


def test_random_faults_have_their_share_and_their_times():
    faults = {"bit_flips": {"share": 0.25, "at": "10 us", "until": "30 us"}}
    machine = emulator.build("letters", {"faults": faults, "training.epochs": 1})
    machine.train()
    writes = machine.history.writes(end=5000)
    flips = writes[writes["cause"] == "bit-flip"]
    assert len({*flips[["unit", "address"]].tolist()}) == len(flips) == 8 * 513 // 4
    assert 1000 <= flips["cycle"].min() < 1100 and 2900 < flips["cycle"].max() < 3070
    assert {*((flips["old"] ^ flips["new"]) & 0xFFFF)} == {1 << bit for bit in range(16)}


def test_faults_for_answers_leave_the_lesson_and_the_run_alone():
    whole = emulator.build("letters")
    sound, accuracies = whole.train(), []
    for share in (0.5, 0.9, 1):
        keys = {"faults.dead_units": {"share": share, "at": "answering"}}
        lesson = emulator.build("letters", keys).train()
        assert lesson.counts() == sound.counts()
        accuracies.append(lesson.test_accuracy)
    assert sound.test_accuracy > accuracies[0] > 0.8 > accuracies[1] > 0.2 > accuracies[2]
    frames = np.random.default_rng(0).integers(0, 2, (50, 20, 20))
    hurt = whole.copy(
        {"faults.stuck_bits": {"places": [[2, 512, 15]], "value": 1, "at": "answering"}}
    )
    change = hurt.answer(frames, sums=True).sums - whole.answer(frames, sums=True).sums
    assert (change == (hurt.weights - whole.weights)[:, 512]).all()
    assert (hurt.weights != whole.weights).sum() == (whole.weights[2, 512] >= 0)
    assert hurt.live_weights.tolist() == whole.weights.tolist()
    with pytest.raises(emulator.InputError, match=r"faults\.teacher is fixed once"):
        whole.copy({"faults.teacher.share": 0.1})


def test_a_wrong_teacher_names_each_other_class_alike():
    program = {
        "retina": {"code": "direct"},
        "decision": {"bias": False},
        "faults": {"teacher": {"share": 0.3}},
        "training": {"rule": "forced", "classes": [0, 1, 2, 3], "epochs": 1},
    }
    machine = emulator.build(program)
    machine.train(np.ones((20_000, 1), int), [2] * 20_000)
    assert machine.weights[:, 0] / 20_000 == pytest.approx([0.1, 0.1, 0.7, 0.1], abs=0.012)


def test_a_place_that_does_not_exist_is_refused():
    with pytest.raises(
        emulator.InputError, match=r"\[unit, address, bit\] that exist, up to \[0, 2, 15\]"
    ):
        emulator.build("textbook", {"faults.bit_flips.places": [[0, 3, 1]]}).train()


def test_the_mark_1_has_one_potentiometer_for_each_a_unit():
    machine = emulator.build("mark-1")
    lesson = machine.train()
    assert lesson.test_accuracy > 0.7 and lesson.seconds > 600
    assert ((machine.history.write_counts() > 0).sum(0) <= 1).all()
    assert emulator.timing(machine).storage_bits == {"weights": 512 * 16}


@pytest.mark.parametrize("rule", ["forced", "reward-punishment"])
def test_the_gamma_system_conserves_each_sets_total(rule):
    keys = {"device": None, "training.system": "gamma", "training.rule": rule, "training.step": 6}
    machine = emulator.build("mark-1", keys | {"training.epochs": 1, "stimuli.count": 60})
    machine.train()
    for step in (each for each in steps(machine.history) if each.corrected):
        change = machine.history.at(step.finished - 1) - step.weights
        assert not change.sum(1).any()
        for unit, sign in step.gains.items():
            own, x = change[unit, unit::8] * np.sign(sign), step.x[unit::8]
            assert (own[x == 1] == 6).all()
            assert np.abs(own[x == 0] + 6 * x.sum() / (64 - x.sum())).max() < 1
    assert machine.weights.any()


def test_forced_alpha_weights_count_the_showings():
    machine = emulator.build("letters", {"training.rule": "forced", "training.margin": None})
    rng = np.random.default_rng(1)
    frames, labels = rng.integers(0, 2, (90, 400)), rng.integers(0, 8, 90)
    machine.train(frames.reshape(-1, 20, 20), np.array(machine.classes)[labels], epochs=2)
    board = machine.association
    x = frames[:, board.excitatory].sum(2) - frames[:, board.inhibitory].sum(2) >= 1
    assert machine.weights[:, :-1].tolist() == (2 * np.eye(8, dtype=int)[labels].T @ x).tolist()


def test_the_manhattan_rule_steps_by_the_sign_of_the_batchs_gradient(engine):
    machine = emulator.build("memristor-letters", {"device": None, "training.slope": 0.07})
    rng = np.random.default_rng(2)
    frames, labels = rng.integers(-9, 10, (30, 9)), rng.integers(0, 3, 30)
    machine.train(frames, np.array(machine.classes)[labels], epochs=5, engine=engine)
    x, w = np.c_[frames, np.ones(30, int)], np.zeros((3, 10), int)
    for _ in range(5):
        y = np.tanh(0.07 * x @ w.T)
        deltas = np.rint((np.where(np.eye(3)[labels], 0.85, -0.85) - y) * (1 - y * y) * 4096)
        w += np.sign(deltas.T @ x).astype(int)
    assert machine.weights.tolist() == machine.history.at(machine.cycle).tolist() == w.tolist()
    assert {*machine.history.writes()["cause"]} == {"manhattan"}
