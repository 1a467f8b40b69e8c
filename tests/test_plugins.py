"""The manual's example of a rule, a device and a source from a user's file."""

import json
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.program import kinds
from emulator.sensors import iterables
from tests.test_devices import bench, pulse

EXAMPLE = Path(__file__).parents[1] / "docs/example_plugin.py"


def forget():
    kinds.PERCEPTRON_RULES.pop("reward-only", None)
    kinds.DEVICES.pop("capacitor", None)
    iterables.READERS.clear()


@pytest.fixture(autouse=True)
def _nothing_stays():
    yield
    forget()


def test_a_rule_and_a_source(command, tmp_path):
    rng = np.random.default_rng(0)
    frames, labels = rng.integers(-3, 4, (40, 5)), rng.integers(0, 3, 40)
    rows = [{"frame": x.tolist(), "label": int(y)} for x, y in zip(frames, labels, strict=True)]
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "a.toml").write_text(
        'retina.code = "direct"\n[training]\nrule = "reward-only"\noptions.lead = 2\n'
        'data = "a.jsonl"\nepochs = 1\nshuffle = false'
    )
    assert "--plugin" in command("train", "a.toml").refusal
    assert command("--plugin", EXAMPLE, "train", "a.toml", "--out", "a.run").status == 0
    w = np.zeros((3, 6), int)
    for x, label in zip(np.c_[frames, np.ones(40, int)], labels, strict=True):
        w[label] += x * (np.delete(w @ x, label).max() + 2 >= w[label] @ x)
    seen = command("inspect", "a.run", "--weights", "--writes", "--json").json
    assert seen["weights"] == w.tolist()
    assert {write["cause"] for write in seen["writes"]} == {"reward-only"}
    assert (
        "options.led does not belong"
        in command("train", "a.toml", "--set", "training.options.led=1").refusal
    )
    forget()
    assert "--plugin" in command("inspect", "a.run").refusal


def test_a_device_and_an_edit_to_its_file(tmp_path):
    keys = {"kind": "capacitor", "levels": 100, "tick": "1 s", "age": "3 s"}
    emulator.load_plugin(EXAMPLE)
    assert pulse(bench(keys), 20, -8).tolist() == [17, 13]
    (tmp_path / EXAMPLE.name).write_text(
        EXAMPLE.read_text("utf-8").replace("(1 if", "(2 if"), "utf-8"
    )
    emulator.load_plugin(tmp_path / EXAMPLE.name)
    assert pulse(bench(keys), 20, -8).tolist() == [37, 33]


def test_a_bundled_name_is_kept():
    with pytest.raises(emulator.InputError, match="is bundled"):
        emulator.add_rule("forced", print)
