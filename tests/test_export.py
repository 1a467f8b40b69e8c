"""Exported Verilog, run by Icarus Verilog and Verilator against the emulator's vectors."""

import json
import random
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import emulator
from tests.machines import order_of, pipelined_case, random_case
from tests.model import Model

needs_simulators = pytest.mark.skipif(
    not (shutil.which("iverilog") and shutil.which("verilator")),
    reason="Icarus Verilog and Verilator are not both installed",
)


def tool(folder, line):
    return subprocess.run(line.split(), cwd=folder, capture_output=True, text=True, timeout=200)


def icarus(folder, options=""):
    built = tool(folder, "iverilog -g2012 -o bench bench.v perceptron.v")
    assert (built.returncode, built.stderr) == (0, "")
    return tool(folder, f"vvp bench {options}")


def passes(result):
    return result.returncode == 0 and "PASS" in result.stdout


def signed_values(path, bits):
    values = [int(line, 16) for line in path.read_text().split()]
    return [value - (value >> bits - 1 << bits) for value in values]


def busy_machine(seed):
    """A lesson, then a stream with gaps and unlabelled frames."""
    program, frames, labels = (pipelined_case if seed % 2 else random_case)(seed // 2)
    rng = random.Random(seed)
    program["decision"]["tree_registers"] = rng.choice([0, 0, 1, 2, 5])
    program["decision"]["lanes"] = min(program["decision"]["lanes"], 70)
    if seed % 5 == 0:
        program["decision"]["threshold"] = [
            rng.randint(-4, 4) for _ in program["decision"]["initial"]
        ]
    if seed % 7 == 0 and "association" not in program:
        program["decision"] |= {"taps": [1, 0], "initial": "random"}
    machine = emulator.build(program | {"clock": {"frequency": 1}})
    machine.train(frames, labels, epochs=2)
    times = np.cumsum(rng.choices([0, 0, 1, 3, 10**7], k=len(frames)))
    labels = [label if rng.random() < 0.7 else None for label in labels[::-1]]
    machine.stream(np.array(frames), labels, times=times, learn=True)
    return machine


@needs_simulators
def test_random_machines_match_their_verilog(tmp_path):
    def verify(folder, stalls):
        result = icarus(folder, "+stalls" * stalls)
        assert passes(result), (folder.name, result.stdout)
        lint = tool(folder, "verilator --lint-only perceptron.v")
        assert (lint.returncode, lint.stderr) == (0, ""), folder.name

    with ThreadPoolExecutor(1) as simulator:
        checks = []
        for seed in range(36):
            machine, folder = busy_machine(seed), tmp_path / str(seed)
            assert emulator.write_verilog(machine, folder).frames == machine.history.frames
            checks.append(simulator.submit(verify, folder, seed % 3 == 0))
        for check in checks:
            check.result()


@needs_simulators
def test_the_bench_passes_on_verilator_and_fails_on_anything_amiss(command, tmp_path):
    keys = (
        "association.units=24",
        "training.epochs=2",
        "decision.lanes=7",
        "pipeline.learning=stale",
    )
    command("train", "iris", *(f"--set={key}" for key in keys), "--out", "iris.run")
    assert command("export", "iris.run", "--verilog", "v", "--frames", 40).status == 0
    folder = tmp_path / "v"
    built = tool(folder, "verilator --binary -j 2 bench.v perceptron.v")
    assert (built.returncode, built.stderr) == (0, "")
    assert passes(icarus(folder))
    assert passes(tool(folder, "obj_dir/Vbench +stalls"))

    for path in sorted(set(folder.glob("*.hex")) - {folder / "wiring.hex"}):
        text = path.read_text()
        lines = text.split()
        place = -1 if path.name != "learns.hex" else 0  # the first frame is surely corrected
        flipped = lines.copy()
        flipped[place] = f"{int(lines[place], 16) ^ 1:x}"
        for spoilt in ("\n".join(flipped), "\n".join(["x", *lines[1:]]), "", None):
            path.unlink() if spoilt is None else path.write_text(spoilt)
            result = tool(folder, "vvp bench")
            assert result.returncode and "FAIL" in result.stdout, (path.name, spoilt)
        path.write_text("\n".join(flipped) + "\n")
        assert tool(folder, "obj_dir/Vbench").returncode, path.name
        path.write_text(text)

    verilog = (folder / "perceptron.v").read_text()
    for old, new in (
        (r"assign idle = .*", "assign idle = 1'bx;"),
        (r"\) \+ \$signed", ") - $signed"),
    ):
        (folder / "perceptron.v").write_text(re.sub(old, new, verilog, count=1))
        assert "FAIL" in icarus(folder).stdout


def test_vectors_are_those_of_the_plain_model(tmp_path):
    for seed in range(18):
        program, frames, labels = random_case(seed)
        machine = emulator.build(program)
        lesson = machine.train(frames, labels)
        emulator.write_vectors(machine, tmp_path)
        files = json.loads((tmp_path / "machine.json").read_text())["files"]
        model, expected = (
            Model(program, machine.association),
            {"sums": [], "answers": [], "ends": []},
        )
        first = np.ravel(model.weights).tolist()
        order = [i for n in range(lesson.epochs) for i in order_of(program, len(frames))(n)]
        for example in order[: lesson.frames]:
            d = model.sums(model.inputs(frames[example]), model.weights)
            expected["sums"] += [each + program["decision"]["threshold"] for each in d]
            expected["answers"].append(model.show(frames[example], labels[example])[0])
            expected["ends"].append(model.cycle)
        expected |= {"first_weights": first, "last_weights": np.ravel(model.weights).tolist()}
        for name, values in expected.items():
            bits = files[f"{name}.hex"]["bits"] + (name == "answers")
            assert signed_values(tmp_path / f"{name}.hex", bits) == values, (seed, name)


def test_the_worked_examples_vectors(command, tmp_path):
    command("train", "textbook", "--out", "t.run")
    assert command("export", "t.run", "--vectors", "v", "--json").json["frames"] == 16
    assert (tmp_path / "v/inputs.hex").read_text().split() == ["0", "4", "1", "5"] * 4
    assert (tmp_path / "v/last_weights.hex").read_text().split() == ["fffe", "0000", "0001"]


def test_vectors_start_after_a_poke_or_a_change_of_circuit(tmp_path):
    machine = emulator.build("textbook")
    machine.train()
    machine.poke(0, 0, 7)
    assert emulator.write_vectors(machine, tmp_path).frames == 16
    machine.train(epochs=2)
    assert emulator.write_vectors(machine, tmp_path).frames == 8
    assert signed_values(tmp_path / "first_weights.hex", 16) == [7, 0, 1]
    vectors = emulator.write_vectors(machine.copy({"decision.lanes": 3}), tmp_path)
    assert (vectors.frames, "a new pass" in vectors.notes[0]) == (4, True)


def test_refusals(command, tmp_path):
    assert (
        "front_end cannot be exported" in command("export", "vibration", "--verilog", "v").refusal
    )
    assert "--verilog DIR" in command("export", "textbook").refusal
    assert not (tmp_path / "v").exists()
    (tmp_path / "README.md").write_text("mine")
    assert command("export", "textbook", "--vectors", ".").status == 0
    assert "README.md: exists" in command("export", "textbook", "--verilog", ".").refusal
    assert (tmp_path / "README.md").read_text() == "mine"
