"""Replayed history against the plain-integer model's own log of writes."""

import random
from collections import Counter

import numpy as np
import pytest

import emulator
from emulator.engines import ENGINES
from emulator.history import chunks, record, recorder
from emulator.history.steps import steps
from tests.machines import order_of, random_case
from tests.model import Model


def as_tuples(writes):
    return writes[["cycle", "frame", "unit", "address", "old", "new"]].tolist()


@pytest.fixture
def small_blocks(monkeypatch):
    """So that small runs have many blocks, some with checkpoints, put aside on disk."""
    monkeypatch.setattr(recorder, "BLOCK_FRAMES", 5)
    monkeypatch.setattr(record, "_CHECKPOINT_EVERY", 700)
    monkeypatch.setattr(chunks, "_IN_MEMORY", 100)
    for engine in ENGINES.values():
        monkeypatch.setattr(engine, "quantum_for", staticmethod(lambda _: 3))


def eventful_run(seed, engine="burst", **keys):
    """A lesson, a poke, then a stream that learns; and the model that went through the same."""
    program, frames, labels = random_case(seed)
    program["training"] |= {"epochs": 2, "pocket": False}
    machine = emulator.build(program | {"clock": {"frequency": 1}}, keys)
    machine.train(frames, labels, engine=engine)
    model = Model(program, machine.association)
    model.train(frames, labels, order_of(program, len(frames)))
    lowest = -(2 ** (program["decision"]["weight_bits"] - 1))
    machine.poke(0, 0, lowest)
    model.writes.append((model.cycle, model.frame, 0, 0, model.weights[0][0], lowest))
    model.weights[0][0] = lowest
    period, start = model.answer_cycles() + model.row_cycles() + 2, model.cycle
    labels = [None if n % 4 == 3 else label for n, label in enumerate(labels[::-1])]
    machine.stream(
        np.array(frames), labels, times=period * np.arange(len(frames)), learn=True, engine=engine
    )
    for number, (frame, label) in enumerate(zip(frames, labels, strict=True)):
        model.cycle = start + number * period
        model.show(frame, label)
    return machine, model


def registers_by_cycle(model):
    weights, due = np.array(model.keys["initial"]), list(reversed(model.writes))
    for cycle in range(model.cycle):
        while due and due[-1][0] == cycle:
            _, _, unit, address, old, new = due.pop()
            assert weights[unit, address] == old
            weights[unit, address] = new
        yield weights.copy()


@pytest.mark.usefixtures("small_blocks")
def test_writes_rebuild_the_registers_at_every_cycle(engine, tmp_path):
    overflows = Counter()
    for seed in range(36):
        machine, model = eventful_run(seed, engine)
        machine.save(tmp_path / "a.run")
        history, rng = (
            (emulator.load(tmp_path / "a.run") if seed % 2 else machine).history,
            random.Random(seed),
        )
        writes, expected = history.writes(), list(registers_by_cycle(model))
        assert as_tuples(writes) == model.writes, seed
        assert np.count_nonzero(writes["overflow"]) == model.counts["weight_overflows"]
        assert np.array_equal(
            np.concatenate([writes[:0], *history.iter_overflows()])["cycle"],
            writes["cycle"][writes["overflow"] != ""],
        )
        overflows.update(writes["overflow"].tolist())
        cycles = range(0, model.cycle, 1 + model.cycle // 150)
        assert np.array_equal(list(history.at_each(cycles)), [expected[c] for c in cycles]), seed
        for _ in range(6):
            start, end = sorted(rng.randrange(model.cycle) for _ in range(2))
            unit, address = (rng.randrange(size) for size in history.shape)
            inside = [write for write in model.writes if start <= write[0] <= end]
            assert np.array_equal(history.at(end), expected[end])
            assert as_tuples(history.writes(start, end, unit=unit)) == [
                w for w in inside if w[2] == unit
            ]
            assert as_tuples(history.register(unit, address)) == [
                w for w in model.writes if w[2:4] == (unit, address)
            ]
            counts = history.write_counts(start, end)
            assert {place: n for place, n in np.ndenumerate(counts) if n} == Counter(
                w[2:4] for w in inside
            )
            changed = np.argwhere(expected[start] != expected[end]).tolist()
            assert history.diff(start, end).tolist() == [
                (u, a, expected[start][u, a], expected[end][u, a]) for u, a in changed
            ]
    assert overflows.keys() == {"", "saturated", "wrapped"}


@pytest.mark.usefixtures("small_blocks")
def test_steps_give_the_models_sums():
    for seed in range(27):
        program, frames, labels = random_case(seed)
        machine = emulator.build(program)
        machine.train(frames, labels, epochs=2)
        model = Model(program, machine.association)
        for step in steps(machine.history):
            assert (step.entered, step.weights.tolist()) == (model.cycle, model.weights)
            d, answer = step.decision()
            assert d.tolist() == model.sums(model.inputs(frames[step.example]), model.weights)
            assert (answer, bool(step.gains)) == model.show(
                frames[step.example], labels[step.example]
            )


def test_past_the_cap_only_corrected_frames_are_kept_and_writes_are_whole(tmp_path):
    machine, model = eventful_run(9, **{"record.frames_mib": 0})
    machine.save(tmp_path / "a.run")
    history = emulator.load(tmp_path / "a.run").history
    assert as_tuples(history.writes()) == model.writes
    kept = [(step.x is not None, bool(step.gains)) for step in steps(history)]
    assert (False, False) in kept
    assert (False, True) not in kept


def test_the_worked_example_from_the_command_line(command, tmp_path):
    command("train", "textbook", "--out", "t.run")
    writes = command("inspect", "t.run", "--writes", "--json").json["writes"]
    assert [write["cycle"] for write in writes] == [7, 18, 20, 33, 44, 46, 59]
    assert writes[1] == {
        "cycle": 18,
        "frame": 2,
        "layer": "decision",
        "unit": 0,
        "address": 0,
        "old": 0,
        "new": -1,
        "asked": -1,
        "cause": "punish",
        "overflow": "",
    }
    for cycle, weights in {6: [0, 0, 0], 7: [0, 0, 1], 19: [-1, 0, 1], 20: [-1, 0, 0]}.items():
        assert command("inspect", "t.run", "--at", cycle, "--json").json["weights"] == [weights]
    history = command("inspect", "t.run", "--register", "0,0", "--radix", "hex", "--json").json
    assert [write["new"] for write in history["writes"]] == ["0xffff", "0xfffe"]
    assert command("inspect", "t.run", "--counts", "--json").json["counts"] == [[2, 0, 5]]
    assert command("inspect", "t.run", "--diff", 20, "--at", 40, "--json").json["diff"] == [
        {"unit": 0, "address": 2, "old": 0, "new": 1}
    ]
    command("train", "textbook", "--set", "training.epochs=1", "--out", "short.run")
    assert len(command("inspect", "t.run", "--diff", "short.run", "--json").json["diff"]) == 2

    command(
        "inspect", "t.run", "--writes", "--from", 20, "--to", 44, "--address", 2, "--out", "w.npy"
    )
    assert np.load("w.npy")[["cycle", "cause"]].tolist() == [(20, "punish"), (33, "reward")]
    command("inspect", "t.run", "--writes", "--limit", 1, "--radix", "bin", "--out", "w.csv")
    assert (tmp_path / "w.csv").read_text().splitlines()[1:] == [
        f"7,0,decision,0,2,0b{0:016b},0b{1:016b},1,reward,"
    ]

    corrected = [
        line.split("  ")[-1]
        for line in command("inspect", "t.run", "--steps").out.splitlines()
        if "= x " in line
    ]
    assert [each.strip() for each in corrected] == [
        "(0, 0, 1)",
        "(-1, 0, 0)",
        "(-1, 0, 1)",
        "(-2, 0, 0)",
        "(-2, 0, 1)",
    ]
    blank = command("inspect", "t.run", "--blank").out
    assert "(1, 0, 1)" in blank
    assert "(-1" not in blank
    assert "wrong" not in blank


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--at 500", "the run has cycles 0 to 94, got 500"),
        ("--register 1,0", "the unit must be from 0 to 0, got 1"),
        ("--register x", "a register is UNIT,ADDRESS"),
        ("--address 2-1", "rising ranges"),
        ("--from 9 --to 3", "runs backwards"),
        ("--weights --writes --out a.csv", "holds one of"),
        ("--writes --out t.run", "is an input"),
        ("--vcd t.run", "is an input"),
        ("--vcd a.vcd --from 95", "no cycles to draw"),
    ],
)
def test_bad_questions(command, options, message):
    command("train", "textbook", "--out", "t.run")
    assert message in command("inspect", "t.run", *options.split()).refusal
