"""The JSON Schema, shell completion and the marks that say the packages are typed."""

import json
import os
import shutil
import subprocess
import sys
import tomllib
from importlib import resources

import pytest
from jsonschema import Draft202012Validator

import emulator
from emulator.program.json_schema import program_schema
from emulator.program.reading import bundled_programs

VALIDATOR = Draft202012Validator(program_schema())


def test_the_command_prints_a_valid_schema(command, tmp_path):
    schema = command("schema").json
    Draft202012Validator.check_schema(schema)
    bits = schema["$defs"]["Decision"]["properties"]["weight_bits"]
    assert (bits["minimum"], bits["maximum"], bits["default"]) == (2, 32, 16)
    assert command("schema", "--out", "keys.json").status == 0
    assert json.loads((tmp_path / "keys.json").read_text()) == schema


@pytest.mark.parametrize("name", bundled_programs())
def test_bundled_programs_fit_the_schema(name):
    VALIDATOR.validate(tomllib.loads(bundled_programs()[name].read_text("utf-8")))


@pytest.mark.parametrize(
    ("line", "good", "bad"),
    [
        ("decision.weight_bits = {}", "32", "33"),
        ("decision.{} = 2", "lanes", "lane"),
        ("decision.overflow = {}", '"wrap"', '"round"'),
        ("decision.accumulator_bits = {}", "2", "1"),
        ("training.holdout = {}", "0.99", "1.0"),
        ("training.shuffle = {}", "false", "0"),
        ("retina.shape = {}", "[1, 1]", "[1, 0]"),
        ("clock.frequency = {}", '"30000/1001 khz"', '"fast"'),
        ("clock.frequency = {}", "0.5", "0"),
        ("sensor.deadline = {}", '"5 µs"', '"5 Hz"'),
        ("layers = [{{rule = 'delta', rate = {}}}]", "[16, 0.1]", "[17, 0.1]"),
        ("layers = [{{rule = {}}}]", "'oja'", "'magic'"),
    ],
)
def test_the_schema_and_the_loader_draw_the_same_line(line, good, bad):
    right, wrong = (tomllib.loads(line.format(each)) for each in (good, bad))
    VALIDATOR.validate(right)
    emulator.build(right)
    assert not VALIDATOR.is_valid(wrong)
    with pytest.raises(emulator.InputError):
        emulator.build(wrong)


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
def test_bash_completes_without_loading_numpy(tmp_path):
    launcher = tmp_path / "neurocomputer"
    launcher.write_text(f'#!/bin/sh\nexec "{sys.executable}" -X importtime -m emulator "$@"\n')
    launcher.chmod(0o755)
    (tmp_path / "sonar run.run").touch()
    expected = {
        "tim": "timing",
        "train so": "sonar|sonar run.run",
        "programs ice": "ice40",
        "train iris --set decision.w": "decision.weight_bits=|decision.weight_bits=16",
        "timing iris --set decision.ov": "decision.overflow=saturate|decision.overflow=wrap",
        "train iris --set front_end.b": "front_end.bits=|front_end.bands=",
        "train iris --set decision.overflow =": "saturate|wrap",  # as bash splits the words
        "train iris --set seed = 1 --set sensor.when_full = st": "stall",
        "train --set seed = 1 textb": "textbook",
    }
    script = ['eval "$(_NEUROCOMPUTER_COMPLETE=source_bash neurocomputer)"']
    script += [
        f"COMP_WORDS=(neurocomputer {words}); COMP_CWORD={len(words.split())}; "
        '_neurocomputer_completion neurocomputer; (IFS="|"; echo "${COMPREPLY[*]}")'
        for words in expected
    ]
    done = subprocess.run(
        ["bash", "--norc", "-c", "\n".join(script)],
        env=os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.splitlines() == list(expected.values())
    assert " typer" in done.stderr and " numpy" not in done.stderr


@pytest.mark.parametrize("package", ["emulator", "hardware_models"])
def test_packages_say_that_they_are_typed(package):
    assert (resources.files(package) / "py.typed").is_file()
