"""`simplify`, and its rules, read as text by an interpreter that knows nothing of machines."""

import json
import math
import re

import numpy as np
import pytest

import emulator
from emulator.simplifying.rules import rules_of
from tests.machines import random_case

NAME = r'"[^"]*"'


def answer_by(rules, row):
    known, scores = {}, {}

    def truth(text):
        if match := re.fullmatch(r"at least (\d+) of \((.*)\)", text):
            return sum(map(truth, match[2].split("; "))) >= int(match[1])
        if match := re.fullmatch(rf"({NAME}) is (not )?({NAME})", text):
            return (row[json.loads(match[1])].lower() == json.loads(match[3])) != bool(match[2])
        if match := re.fullmatch(r"(.*) (>=|<) (\S+)", text):
            return (number(match[1]) >= float(match[3])) == (match[2] == ">=")
        return {"always": True, "never": False, **known}[
            text.removeprefix("not ")
        ] != text.startswith("not ")

    def number(text):
        text = re.sub(r"\[(.*?)\]", lambda inner: str(int(truth(inner[1]))), text)
        text = re.sub(NAME, lambda name: f"({row[json.loads(name[0])]!r})", text)
        return eval(text.replace("×", "*"), {"floor": math.floor}, known)

    for line in rules:
        if match := re.fullmatch(r"(L\d+) = (.*), kept from 0 to (\d+)", line):
            known[match[1]] = min(max(number(match[2]), 0), int(match[3]))
        elif match := re.fullmatch(r"score (.*?) = (.*)", line):
            scores[json.loads(match[1])] = number(match[2])
        elif match := re.fullmatch(r"answer (.*?) if (.*)", line):
            if truth(match[2]):
                return json.loads(match[1])
        elif match := re.fullmatch(r"(\w+) if (.*)", line):
            known[match[1]] = truth(match[2])
        else:
            return (
                max(scores, key=scores.get)
                if scores
                else json.loads(line.removeprefix("otherwise answer "))
            )
    raise AssertionError(rules)


def by_position(frames):
    return [{f"x{n + 1}": value for n, value in enumerate(frame)} for frame in frames]


def test_rules_give_exactly_the_answers_of_random_machines():
    for seed in range(45):
        program, frames, labels = random_case(seed)
        program["decision"].pop("accumulator_bits", None)
        if program["decision"]["weight_bits"] > 24:
            continue
        machine = emulator.build(program)
        machine.train(frames, labels, epochs=1)
        rules = rules_of(machine.hardware)
        cuts = [
            float(each)
            for each in re.findall(r'" (?:>=|<) (-?\d+\.\d+(?:e-\d+)?)', " ".join(rules))
        ]
        if cuts:  # on the very edges, and just under them
            edges = np.random.default_rng(seed).choice(cuts, (3, len(frames[0])))
            frames = [*frames[:3], *edges.tolist(), *np.nextafter(edges, -np.inf).tolist()]
        assert [answer_by(rules, row) for row in by_position(frames[:9])] == machine.predict(
            frames[:9]
        ).tolist(), seed


@pytest.mark.parametrize(
    "keys", [{}, {"retina.bits": 1}, {"association.units": 600, "training.margin": 40}]
)
def test_three_inputs_of_twenty(command, tmp_path, keys):
    rows = np.random.default_rng(0).integers(0, 2, (600, 20))
    names, labels = (
        [f"sensor {n}" for n in range(20)],
        np.where(rows[:, [3, 7, 12]].sum(1) >= 2, "alarm", "quiet"),
    )
    lines = [
        ",".join([*map(str, row), label])
        for row, label in zip([names, *rows], ["state", *labels], strict=True)
    ]
    (tmp_path / "d.csv").write_text("\n".join(lines))
    machine = emulator.build({"training": {"data": "d.csv", "holdout": 0.2}}, keys)
    machine.train()
    machine.save("a.run")
    found = command("simplify", "a.run", "--out", "b.run", "--rules", "r.txt", "--json").json
    assert found["inputs"] == ["sensor 3", "sensor 7", "sensor 12"]
    assert (found["after"]["test_score"], found["after"]["connections"]) == (1, 4)
    assert (tmp_path / "r.txt").read_text().splitlines() == [
        'answer "alarm" if at least 2 of '
        '("sensor 3" >= 0.5; "sensor 7" >= 0.5; "sensor 12" >= 0.5)',
        'otherwise answer "quiet"',
    ]
    assert command("predict", "b.run", "d.csv", "--json").json["accuracy"] == 1
    assert (
        command("timing", "b.run", "--json").json["cycles_per_answer"]
        == found["after"]["cycles_per_answer"]
        == 6
    )
    assert command("report", "b.run").status == 0


def test_penguins_with_words_among_the_columns(command, data):
    command("new", data / "penguins/penguins.csv", "--out", "p.toml")
    command("train", "p.toml", "--out", "p.run")
    found = command("simplify", "p.run", "--out", "s.run", "--json").json
    header, *lines = (data / "penguins/penguins.csv").read_text().split()
    rows = [
        {
            name: cell if cell[0].isalpha() else float(cell)
            for name, cell in zip(header.split(","), line.split(","), strict=True)
        }
        for line in lines
        if "NA" not in line
    ]
    answers = command("predict", "s.run", data / "penguins/penguins.csv", "--json").json["answers"]
    assert [answer_by(found["rules"], row) for row in rows] == answers


def test_letters_lose_half_their_a_units():
    for seed in range(1, 4):
        machine = emulator.build(
            "letters",
            {"seed": seed, "stimuli.shift": 1, "stimuli.rotation": 10, "stimuli.noise": 0.02},
        )
        lesson = machine.train()
        found = emulator.simplify(machine)
        print(found.before, found.after, sep="\n")
        assert found.before.test_score == lesson.test_accuracy
        assert found.after.units == len(found.machine.association.excitatory) <= 256
        assert found.after.test_score >= lesson.test_accuracy - 0.01


def test_networks():
    machine = emulator.build("xor-layerwise")
    machine.train()
    found, frames = emulator.simplify(machine), [[0, 0], [0, 1], [1, 0], [1, 1], [2, -1], [3, 1]]
    answers = found.machine.predict(frames).tolist()
    assert [answer_by(found.rules, row) for row in by_position(frames)] == answers
    assert answers[:4] == [0, 1, 1, 0]

    x = np.random.default_rng(0).normal(size=(3000, 20))
    labels = x[:, 3] * x[:, 7] + x[:, 12] > 0
    hidden = {"units": 24, "rule": "backprop", "activation": "bipolar", "rate": 0.2}
    machine = emulator.build(
        {"signals": {"inputs": "standard"}, "layers": [hidden, {"rule": "backprop"}]}
    )
    machine.train(x, labels)
    found = emulator.simplify(machine, loss=0.02)
    print(found)
    assert (found.inputs, found.rules) == (["x4", "x8", "x13"], None)
    assert found.after.storage_bits < found.before.storage_bits / 10


def test_refusals(command):
    command("train", "kohonen", "--out", "k.run")
    assert "simplify takes a perceptron" in command("simplify", "k.run").refusal
    assert "from 0 to below 1" in command("simplify", "k.run", "--loss", 5).refusal
    assert "is an input" in command("simplify", "k.run", "--out", "k.run").refusal
