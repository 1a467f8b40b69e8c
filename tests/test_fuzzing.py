"""A short, seeded run of each fuzzing target, and the faults that longer runs have found."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

import emulator
from tests.fuzz import runs
from tests.fuzz.programs import look_inside
from tests.fuzz.targets import TARGETS

EXAMPLES = {"program": 60, "run_file": 200}


@pytest.mark.parametrize("name", TARGETS)
def test_bad_input_is_refused_or_works(name):
    @settings(max_examples=EXAMPLES.get(name, 60))
    @given(st.randoms(use_true_random=True))
    def check(random):
        def pick(among):
            note(repr(chosen := random.choice(among))[:100])
            return chosen

        with tempfile.TemporaryDirectory() as folder:
            TARGETS[name](pick, Path(folder))

    check()


@pytest.mark.parametrize("start", ["plain", "faulty", "backprop"])
def test_sealing_again_alone_changes_nothing(tmp_path, start):
    """Or the fuzzer would never get past the seal."""
    machine = emulator.load(runs.sealed(tmp_path / "a.run", *runs.opened(start)))
    assert machine.history.frames == 36 and look_inside(machine)


@pytest.mark.parametrize(
    ("start", "member", "change"),
    [
        ("plain", "association.wires", lambda wires: wires + 16),
        ("plain", "frames/0", lambda rows: rows | np.uint64(1 << 16)),
        ("plain", "blocks/0/units", lambda units: units + 3),
        ("plain", "blocks/0/gains", lambda gains: gains[1:]),
        ("plain", "blocks/0/gains", lambda gains: gains * 2),
        ("plain", "blocks/1/poke", lambda poke: poke[1:]),
        ("plain", "blocks/2/starts", lambda starts: starts.astype(complex)),
        ("plain", "sets/0/labels", lambda labels: labels + 1),
        ("backprop", "frames/0", lambda rows: rows.astype(np.int64) << 40),
        ("backprop", "scales.gains", lambda gains: gains * 1e300),
        ("values", "scales.spreads", lambda spreads: spreads * 1e300),
        ("values", "scales.centres", lambda centres: centres + 1e308),
        ("backprop", "blocks/0/usual", lambda usual: usual[0]),
        ("faulty", "decision.state", lambda state: state[:1] - 1),
        ("faulty", "blocks/0/checkpoint", lambda bank: bank[:3, :21]),
    ],
)
def test_a_member_that_could_mislead_a_kernel_is_refused(tmp_path, start, member, change):
    manifest, arrays = runs.opened(start)
    path = runs.sealed(tmp_path / "a.run", manifest, arrays | {member: change(arrays[member])})
    with pytest.raises(emulator.InputError, match=r"well formed|hang together|line number"):
        look_inside(emulator.load(path))


@pytest.mark.parametrize("name", ["a\0b", "a" * 300, "~nobody-at-all/a.csv"])
@pytest.mark.parametrize("key", ["device", "training.data", "association.wiring"])
def test_text_that_cannot_name_a_file(key, name):
    with pytest.raises(emulator.InputError, match=r"name of a file|no such file"):
        emulator.build("iris", {key: name}).train()


@pytest.mark.parametrize(
    ("start", "table", "key", "value"),
    [
        ("distorted", lambda manifest: manifest["blocks"][1], "first_cycle", 0),
        ("pipelined", lambda manifest: manifest["episodes"][0], "last_pass", 2**62),
        ("values", lambda manifest: manifest["layout"], "columns", [""]),
        ("trial", lambda manifest: manifest["programs"][0]["layers"][-1], "targets", ["a", "b"]),
    ],
)
def test_a_manifest_at_odds_with_itself_is_refused(tmp_path, start, table, key, value):
    manifest, arrays = runs.opened(start)
    table(manifest)[key] = value
    with pytest.raises(emulator.InputError, match="well formed"):
        emulator.load(runs.sealed(tmp_path / "a.run", manifest, arrays))
