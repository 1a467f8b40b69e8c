"""Inputs and defaults that would give a wrong result with no sign of it."""

import io
import sys
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.program.reading import bundled_programs

STEPS = [[10, 6, 0.5], [100, 1, 7]]


def steps_in(tmp_path, text):
    (tmp_path / "steps.csv").write_text(text)
    return emulator.build({"device": {"steps": tmp_path / "steps.csv"}}).program.device.steps


@pytest.mark.parametrize(
    "text",
    [
        "10,6,0.5\n100,1,7\n",
        "a,b,c\n10,6,0.5\n100,1,7\n",
        "conductance,reset step,set step\n10,0.5,6\n100,7,1\n",
        "dG_reset,Remarks,dG_set,G (uS)\n0.5,checked,6,10\n7,,1,100\n",
    ],
)
def test_a_step_tables_columns_go_by_name(tmp_path, text):
    assert steps_in(tmp_path, text) == STEPS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("state,reset,set\n10,0.5,6\n100,7,1\n", "expected three columns"),
        ("R (ohm),set,reset\n10,6,0.5\n100,1,7\n", "expected three columns"),
        ("G,set,reset\n10,6,0.5\n50,,3\n100,1,7\n", r"row 3 \(set\)"),
        ("G,set,reset\n#N/A,6,0.5\n50,3,3\n100,1,7\n", r"row 2 \(G\)"),
        ("G,set,reset\n#DIV/0!,6,0.5\n50,3,3\n100,1,7\n", 'expected a number, got "#DIV/0!"'),
    ],
)
def test_an_unclear_step_table_is_refused(tmp_path, text, message):
    with pytest.raises(emulator.InputError, match=message):
        steps_in(tmp_path, text)


@pytest.mark.parametrize(
    ("text", "message"),
    [("", r"has no \[device\] table"), ("[device]\nlevels = 1", "device.levels must be from 2")],
)
def test_a_bad_device_file_is_named(tmp_path, text, message):
    (tmp_path / "cell.toml").write_text(text)
    with pytest.raises(emulator.InputError, match=f"cell.toml: {message}"):
        emulator.build("letters", {"device": tmp_path / "cell.toml"})


def test_a_hopfield_memory_stores_on_off_pictures_by_default():
    assert emulator.build("hopfield", {"signals": None}).train().measures["changed"] == 0


def test_sangers_rule_finds_the_principal_components_by_default():
    machine = emulator.build("sanger", {"signals.inputs": None})
    machine.train()
    table = bundled_programs()["iris"].parent / "data/iris.csv"
    irises = np.loadtxt(table, delimiter=",", skiprows=1, usecols=range(4))
    first = np.linalg.eigh(np.cov(irises.T))[1][:, -1]
    assert abs(machine.real_weights["components"][0] @ first) > 0.99


def test_a_new_clock_cannot_change_how_old_the_devices_are():
    machine = emulator.build("mark-1")
    machine.train(epochs=1)
    with pytest.raises(emulator.InputError, match=r"clock\.frequency is fixed"):
        machine.copy({"clock.frequency": "1 GHz"})
    with pytest.raises(emulator.InputError, match=r"device\.decay is fixed"):
        machine.copy({"device.decay": "1 s"})


@pytest.mark.parametrize(
    "keys",
    [
        {"device.age": "1e9 y"},
        {"faults.worn_cells": {"places": [[0, 99]], "at": "answering"}},
    ],
)
def test_what_only_answers_use_is_refused_before_the_lesson(keys):
    machine = emulator.build("textbook", keys)
    with pytest.raises(emulator.InputError, match=r"past the limit|that exist"):
        machine.train()
    assert machine.cycle == 0


def test_a_refused_stream_leaves_earlier_answers(command, monkeypatch):
    Path("answers.csv").write_text("precious")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"0,1\n")))
    outcome = command("stream", "textbook", "-", "--out", "answers.csv", "--set", "sensor.queu=1")
    assert "unknown key" in outcome.refusal
    assert Path("answers.csv").read_text() == "precious"


def predicting(tmp_path, rows, target, **keys):
    (tmp_path / "a.csv").write_text("x,kind,time\n" + "".join(f"{x},a,{y}\n" for x, y in rows))
    layers = [{"rule": "delta", "targets": [target], "rate": 0.1}]
    machine = emulator.build({"layers": layers, "table": {"ignore": ["kind"]}}, keys)
    return machine, tmp_path / "a.csv"


@pytest.mark.parametrize("target", ["time", "Time", 3])
def test_a_target_named_time_is_not_taken_for_timestamps(tmp_path, target):
    machine, path = predicting(tmp_path, [(x, 2 * x) for x in [*range(20), 3]], target)
    machine.train(path)
    assert machine.predict([[5]]) == pytest.approx([10], abs=0.2)
    assert machine.stream(path).processed == 21


@pytest.mark.parametrize("key", ["training.label", "training.group", "sensor.time"])
def test_a_column_has_one_role(tmp_path, key):
    machine, path = predicting(tmp_path, [(x, 2 * x) for x in range(20)], "time", **{key: 3})
    with pytest.raises(emulator.InputError, match=r'"time" cannot be both the \w+ and the target'):
        machine.train(path)


def test_targets_too_large_to_square(tmp_path):
    machine, path = predicting(tmp_path, [(1, 1e200), (2, -3e200), (3, 0)], "time")
    with pytest.raises(emulator.InputError, match=r"within ±1e\+150, got 3e\+200"):
        machine.train(path)


def test_a_column_of_targets_that_is_empty(tmp_path):
    machine, path = predicting(tmp_path, [(x, "") for x in range(5)], "time")
    with pytest.raises(emulator.InputError, match="the column to learn is empty in every row"):
        machine.train(path)
