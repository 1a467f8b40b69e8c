"""The command line, used as people use it."""

import subprocess
import sys
from pathlib import Path

import pytest

from emulator.program.reading import bundled_programs

IRIS = bundled_programs()["iris"].parent / "data/iris.csv"


def test_train_save_inspect_predict(command):
    result = command("train", "textbook", "--out", "a.run", "--json").json
    expected = {
        "stop": "converged",
        "epochs": 4,
        "frames": 16,
        "corrections": 5,
        "cycles": 95,
        "classes": ["first", "second"],
        "train_accuracy": 1,
        "test_accuracy": None,
        "confusion": [[2, 0], [0, 2]],
    }
    assert {key: result[key] for key in expected} == expected
    assert command("inspect", "a.run", "--weights", "--json").json["weights"] == [[-2, 0, 1]]
    assert "0: -2  0  1" in command("inspect", "a.run", "--weights").out
    Path("in.csv").write_text("x1,x2\n0,5\n\n3,0\n")
    assert command("predict", "a.run", "in.csv").out == "row,answer\n2,first\n4,second\n"


@pytest.mark.parametrize(
    ("name", "stop", "least"),
    [
        ("neuron", "converged", 1),
        ("xor", "cycling", 0),
        ("xor-associative", "converged", 1),
        ("letters", "converged", 0.97),
        ("iris", "converged", 0.9),
        ("digits", "converged", 0.96),
        ("vibration", "converged", 0.95),
    ],
)
def test_bundled_programs(command, name, stop, least):
    result = command("train", name, "--json").json
    assert result["stop"] == stop
    assert (result["test_accuracy"] or result["train_accuracy"]) >= least
    assert (result["corrections"] == 0) == (name == "neuron")


def test_xor_says_what_cycling_means(command):
    assert "cannot separate" in command("train", "xor").out


def test_mnist(command, data):
    result = command("train", "mnist", "--data", data / "mnist", "--json").json
    assert result["test"]["frames"] == 10_000
    assert result["test_accuracy"] >= 0.97


def test_a_printed_program_runs_as_a_copy(command):
    assert "xor-associative" in command("programs").out
    Path("mine.toml").write_text(command("programs", "iris").out)
    assert command("train", "mine.toml", "--json").json == command("train", "iris", "--json").json


def test_settings_need_no_quotes(command):
    settings = ["training.until=streak", "clock.frequency=1 kHz", "training.classes=[second,first]"]
    result = command("train", "textbook", "--json", *(f"--set={each}" for each in settings)).json
    assert (result["cycles"], result["seconds"], result["classes"]) == (
        80,
        0.08,
        ["second", "first"],
    )


def test_new_writes_a_program_that_trains_and_replaces_nothing(command):
    Path("sub").mkdir()
    assert command("new", IRIS, "--out", "sub/p.toml").status == 0
    assert command("train", "sub/p.toml", "--json").json["test_accuracy"] > 0.85
    assert "exists" in command("new", IRIS, "--out", "sub/p.toml").refusal


def test_demo(command):
    outcome = command("demo")
    assert "pass 1" in outcome.err or "pass 8" in outcome.err
    assert all(
        word in outcome.out
        for word in ["converged", "test accuracy", "cycles", "emulated time", "overflows"]
    )
    assert Path("neurocomputer-demo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (
            "[decision]\nweight_bits = 64",
            "p.toml: decision.weight_bits must be from 2 to 32, got 64",
        ),
        ("[decision]\nweight_bits = true", "must be a whole number, got true"),
        ("[decision]\nlane = 4", "unknown key decision.lane; did you mean decision.lanes?"),
        ("[decision]\nmargin = 4", "did you mean training.margin?"),
        (
            "[decision]\noverflow = 'clip'",
            'decision.overflow must be "saturate" or "wrap", got "clip"',
        ),
        ("[decision]\ninitial = [1, 2]", "decision.initial must have 61 weights"),
        ("[retina]\nrange = [1, nan]", "retina.range must be [low, high]"),
        ("[retina]\nrange = [2, 1]", "retina.range must rise"),
        ("[retina]\ncode = 'direct'\nbits = 2", "retina.bits belongs to a converter"),
        ("[retina]\nshape = [3, 3]", "takes frames of 3×3 values, got frames of 4"),
        ("[clock]\nfrequency = 'fast'", "clock.frequency must be above zero"),
        ("[association]\nexcitatory = 60", "at most the retina's 60 lines, got 65"),
        ("[association]\nunits = 1_000_000_000_000", "association.units must be from 1 to"),
        (
            "[association]\nunits = 8_000_000\n[training]\nclasses = "
            f"{[*range(9000), 'setosa', 'versicolor', 'virginica']}",
            "GiB of memory",
        ),
        (
            "[training]\nclasses = ['setosa', 'x']",
            'the label "versicolor" is not among the classes',
        ),
        ("[training]\nlabel = 'kind'", 'training.label names no column: "kind"'),
        ("[training", "not a program in TOML"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_program_gets_one_line_and_replaces_nothing(command, program, message):
    Path("p.toml").write_text(program)
    Path("old.run").write_text("precious")
    assert message in command("train", "p.toml", "--data", IRIS, "--out", "old.run").refusal
    assert Path("old.run").read_text() == "precious"


def test_outputs_never_replace_inputs(command):
    Path("d.csv").write_text("0,a\n1,b\n")
    assert "not a run file" in command("train", "xor", "--out", "d.csv").refusal
    assert "does not exist" in command("train", "xor", "--out", "no/such.run").refusal
    command("train", "xor", "--out", "x.run")
    assert "is an input" in command("predict", "x.run", "d.csv", "--out", "d.csv").refusal
    assert Path("d.csv").read_text() == "0,a\n1,b\n"


def test_labels_stay_text_in_csv(command):
    Path("d.csv").write_text("0,=1+1\n5,-3\n9,@x\n")
    Path("p.toml").write_text("")
    command("train", "p.toml", "--data", "d.csv", "--out", "d.run")
    assert command("predict", "d.run", "d.csv").out == "row,answer\n1,'=1+1\n2,-3\n3,'@x\n"


def test_help_loads_nothing_heavy():
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "emulator", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "predict" in imports.stdout
    assert "typer" in imports.stderr
    assert not any(name in imports.stderr for name in ["numba", "matplotlib", "numpy"])
