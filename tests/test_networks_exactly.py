"""Networks to the bit and the cycle: against a plain-integer model, and between the engines."""

import random
from collections import Counter

import numpy as np
import pytest

import emulator
from emulator.engines import ENGINES
from emulator.history import recorder
from emulator.history.steps import steps
from emulator.program.reading import bundled_programs, read_program
from tests.machines import order_of
from tests.network_model import NetworkModel
from tests.test_history import as_tuples
from tests.test_waveforms import Dump

NETWORKS = [
    name
    for name in bundled_programs()
    if (program := read_program(name)[1]).layers
    and (program.training.data or program.training.examples)
]
SHORT = {"training.epochs": 2, "training.holdout": None, "training.schedule": 500}


def random_network(seed):
    rng = random.Random(seed)
    rule = ("backprop", "backprop", "delta", "competitive", "oja", "sanger", "hebb")[seed % 7]
    point, cells = rng.choice([4, 8, 12]), rng.choice([2, 5, 11, 13, 63, 70, 200])

    def layer(rule, **keys):
        bits = (
            rng.choice([16, 16, 13])
            if rule == "competitive"
            else rng.choice([7, 11, 16, 16, 27, 32])
        )
        point_of_weights = bits - 3 if rule == "competitive" else min(24, bits - rng.choice([2, 4]))
        keys |= (
            {"slope": rng.choice([0.5, 1, 2])}
            if keys["activation"] in ("logistic", "bipolar")
            else {}
        )
        return {
            "rule": rule,
            "weight_bits": bits,
            "fraction_bits": point_of_weights,
            "rounding": rng.choice(["nearest", "truncate"]),
            "lanes": rng.choice([1, 2, 7]),
            "overflow": "saturate" if rule == "competitive" else rng.choice(["saturate", "wrap"]),
            **({} if rule == "none" else {"rate": rng.choice([0.003, 0.11, 0.9])}),
        } | keys

    classes, curves = list(range(rng.choice([2, 3, 5]))), ["identity", "logistic", "bipolar"]
    if rule in ("backprop", "delta"):
        hidden_rule, kinds = (
            (rule, curves) if rule == "backprop" else ("none", [*curves, "sign", "threshold"])
        )
        layers = [
            layer(
                hidden_rule,
                units=rng.randint(2, 6),
                activation=rng.choice(kinds),
                bias=rng.random() < 0.7,
            )
            | ({"connections": "random", "fan_in": 2} if rng.random() < 0.4 else {})
            for _ in range(rng.randint(0, 2))
        ]
        layers.append(layer(rule, activation=rng.choice(kinds), tolerance=rng.choice([0, 0.4])))
    elif rule == "hebb":
        layers = [layer(rule, activation="sign", feedback="synchronous", steps=rng.choice([1, 6]))]
    else:
        point, activation = (
            (min(point, 8), "winner") if rule == "competitive" else (point, "identity")
        )
        layers = [layer(rule, units=rng.randint(1, 4), activation=activation)]
        if rule == "competitive" and seed % 2:  # a gap, perhaps after whole vectors with none
            layers[0] |= {"connections": "random", "fan_in": cells - 1}
    frames = [
        [rng.choice([-1, 1]) if rule == "hebb" else rng.randint(-3, 3) for _ in range(cells)]
        for _ in range(9)
    ]
    program = {
        "seed": seed,
        "retina": {"code": "direct"},
        "layers": layers,
        "signals": {"bits": point + rng.choice([3, 6]), "fraction_bits": point},
        "training": {"classes": classes, "epochs": 2, "shuffle": rng.random() < 0.5},
    }
    return program, frames, [rng.choice(classes) for _ in frames]


def test_random_networks_match_the_model(engine, monkeypatch, tmp_path):
    monkeypatch.setattr(recorder, "BLOCK_FRAMES", 5)
    monkeypatch.setattr(ENGINES[engine], "quantum_for", staticmethod(lambda _: 4))
    seen = Counter()
    for seed in range(105):
        program, frames, labels = random_network(seed)
        machine = emulator.build(program | {"sensor": {"rate": "1 GHz", "when_full": "stall"}})
        lesson = machine.train(frames, labels, engine=engine)
        model = NetworkModel(program, machine)
        for number in range(lesson.epochs):
            for example in order_of(program, len(frames))(number):
                model.show(frames[example], labels[example])
        assert (lesson.cycles, machine.weights.tolist()) == (model.cycle, model.weights), seed
        counts = {name: getattr(lesson, name) for name in ("lost_updates", "weight_overflows")}
        assert (lesson.writes, counts) == (
            len(model.writes),
            {name: model.counts[name] for name in counts},
        )
        seen.update(counts)

        taught, given = [None if n % 3 == 0 else label for n, label in enumerate(labels)], []
        machine.stream(
            np.array(frames),
            taught,
            learn=True,
            engine=engine,
            on_answers=lambda timed, given=given: given.extend(
                (timed.answers if timed.values is None else timed.values).tolist()
            ),
        )
        assert given == [model.show(*each) for each in zip(frames, taught, strict=True)], seed
        machine.save(tmp_path / "a.run")
        history = emulator.load(tmp_path / "a.run").history
        assert (as_tuples(history.writes()), history.cycles) == (model.writes, model.cycle), seed
    assert min(seen.values()) > 100


@pytest.mark.parametrize("name", NETWORKS)
def test_each_network_on_the_whole_spine(name, command, tmp_path):
    machine, other, parts = (emulator.build(name, SHORT) for _ in range(3))
    lesson = machine.train()
    assert other.train(engine="event") == lesson
    assert np.array_equal(other.weights, machine.weights)

    parts.train(epochs=1)
    parts.save("parts.run")
    parts = emulator.load("parts.run")
    parts.train(epochs=1)
    assert (parts.cycle, parts.weights.tolist()) == (machine.cycle, machine.weights.tolist())

    history = parts.history
    writes, cycles = history.writes(), sorted(random.Random(0).sample(range(history.cycles), 12))
    assert len(writes) == lesson.writes == history.write_counts().sum()
    for cycle, registers in zip(
        [*cycles, history.cycles], history.at_each([*cycles, history.cycles]), strict=True
    ):
        rebuilt, done = history.at(-1), writes[writes["cycle"] <= cycle]
        rebuilt[done["unit"], done["address"]] = done["new"]
        assert np.array_equal(rebuilt, registers)
        assert history.write_counts(cycles[0], cycle).sum() == (done["cycle"] >= cycles[0]).sum()
    assert np.array_equal(rebuilt, machine.weights)

    first = writes[0]
    debugger, register = emulator.Debugger(parts), (int(first["unit"]), int(first["address"]))
    debugger.break_on(register=register)
    assert (debugger.run().cycle, debugger.peek(*register)) == (first["cycle"], first["new"])
    debugger.poke(*register, 1)
    assert "poke" in debugger.history.register(*register)["cause"]

    step = next(steps(history, 1))
    emulator.write_vcd(
        parts, tmp_path / "a.vcd", end=max(step.finished, first["cycle"]), registers=[register]
    )
    wave, (layer, (_, outputs)) = Dump(tmp_path / "a.vcd", 10), list(step.layers.items())[-1]
    assert wave.at(f"{layer}_output_0", step.entries["decide"], signed=True) == outputs[0]
    assert wave.at("w_{}_{}".format(*register), first["cycle"] + 1, signed=True) == first["new"]

    timing = emulator.timing(parts)
    assert all(each.least_cycles <= each.measured <= each.cycles for each in timing.stages)
    assert timing.answering.measured.latency <= timing.cycles_per_answer

    parts.save("a.run")
    for options in (
        "inspect a.run --weights --steps --writes --limit 3",
        "timing a.run --rate 1kHz",
    ):
        assert command(*options.split()).status == 0
        assert command(*options.split(), "--json").json
    assert "cannot be exported" in command("export", "a.run", "--vectors", "v").refusal


@pytest.mark.parametrize("name", ["hopfield", "art", "kohonen", "xor-trial", "sunspots-both"])
@pytest.mark.parametrize("learn", [False, True])
def test_streams_agree_between_the_engines(name, learn):
    machine = emulator.build(name, SHORT | {"sensor": {"arrivals": "poisson", "queue": 1}})
    machine.train()
    shape, rng = machine.hardware.intake.layout.shape, np.random.default_rng(0)
    frames, labels = rng.integers(0, 2, (150, *shape)), None
    if machine.program.has_classes:
        labels = rng.choice(machine.classes, 150)
        labels = (labels, rng.normal(size=150)) if machine.program.has_values else labels
    rate = 1e8 / (2 * machine.lesson.cycles / machine.lesson.frames / (1 if learn else 2))
    outcomes = []
    for engine in ENGINES:
        twin, decided = machine.copy(), []
        report = twin.stream(
            frames,
            labels,
            learn=learn,
            engine=engine,
            settings={"sensor.rate": rate},
            on_answers=lambda timed, decided=decided: decided.extend(
                zip(timed.decided, timed.answers, strict=True)
            ),
        )
        outcomes.append((report.parts, report.latency_cycles, decided, twin.weights.tolist()))
        assert 0 < report.dropped < report.offered == report.processed + report.dropped
        assert sum(part.busy for part in report.parts.values()) <= report.cycles
        assert min(min(part) for part in report.parts.values()) >= 0
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("gaps", [[], [3], [100], [130, 199]])
def test_a_distance_leaves_out_just_the_missing_wires(gaps):
    rng = np.random.default_rng(0)
    centres, frames = rng.integers(-3, 4, (3, 200)).astype(float), rng.integers(-3, 4, (20, 200))
    centres[1, gaps] = np.nan
    matrix = [["-" if np.isnan(each) else each for each in line] for line in centres.T]
    layer = {"rule": "none", "combine": "distance", "activation": "identity", "fraction_bits": 0}
    machine = emulator.build(
        {
            "retina": {"code": "direct", "shape": [200]},
            "signals": {"fraction_bits": 0},
            "layers": [layer | {"units": 3, "bias": False, "matrix": matrix}],
        }
    )
    expected = np.nansum((frames[:, None] - centres) ** 2, axis=2)
    assert machine.predict(frames).tolist() == expected.tolist()
