"""Seeded random machines that fit an iCE40 HX8K, and what yosys and nextpnr make of them."""

import json
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import emulator
from emulator.costs.dimensions import Dimensions
from emulator.rtl.verilog import verilog_of

_SEEDS = 1, 2, 3  # of the placer


class Built(NamedTuple):
    hertz: float  # the median over the placer's seeds
    cells: int
    blocks: int


def program_for(seed: int) -> dict[str, Any]:
    rng = random.Random(seed)
    while True:
        bits, classes = rng.choice([1, 1, 1, 2, 4]), rng.choice([2, 2, 3, 4, 5, 8, 10])
        lanes, weight_bits = rng.choice([1, 2, 3, 4, 6, 8, 16]), rng.choice([4, 6, 8, 10, 12, 16])
        pipeline = rng.choice([None, None, {"learning": "wait"}, {"learning": "stale"}])
        a_units, wires = rng.choice([0, 0, 32, 64, 128, 256]), rng.randint(1, 5 if bits == 1 else 2)
        units, ports = 1 if classes == 2 else classes, 1 + (pipeline == {"learning": "stale"})
        product_bits = units * lanes * weight_bits * (1 if a_units else bits)
        if units * -(-lanes * weight_bits // 16) * ports <= 32 and product_bits <= 400:
            break
    return {
        "seed": seed,
        "retina": {
            "shape": [rng.randint(16, 128 // bits)],
            "code": "level",
            "bits": bits,
            "range": [0, 1],
        },
        "association": {"units": a_units, "excitatory": wires, "inhibitory": wires}
        if a_units
        else None,
        "decision": {
            "lanes": lanes,
            "weight_bits": weight_bits,
            "overflow": rng.choice(["saturate", "saturate", "wrap"]),
            "accumulator_bits": rng.choice([None, None, None, weight_bits + 2]),
            "tree_registers": rng.choice([0, 0, 1, 2]),
            "initial": "random",
        },
        "pipeline": pipeline,
        "training": {
            "classes": list(range(classes)),
            "margin": rng.choice([0, 0, 4, 20]),
            "rivals": rng.choice(["strongest", "strongest", "all"]),
        },
    }


def size_of(seed: int) -> Dimensions:
    return Dimensions.of(emulator.build(program_for(seed)).hardware, 0)


def build(seed: int) -> Built:
    with tempfile.TemporaryDirectory() as folder:

        def run(*command: object) -> None:
            subprocess.run(list(map(str, command)), cwd=folder, check=True, capture_output=True)

        verilog = verilog_of(emulator.build(program_for(seed)), size_of(seed))
        Path(folder, "a.v").write_text(verilog)
        run("yosys", "-p", "synth_ice40 -top perceptron -json a.json", "a.v")
        clocks = []
        for placing in _SEEDS:
            options = (
                "--hx8k --package ct256 --json a.json --report report.json --timing-allow-fail"
            )
            run("nextpnr-ice40", *options.split(), "--seed", placing)
            report = json.loads(Path(folder, "report.json").read_text())
            clocks += [each["achieved"] * 1e6 for each in report["fmax"].values()]
    cells, blocks = (report["utilization"][f"ICESTORM_{kind}"]["used"] for kind in ("LC", "RAM"))
    return Built(sorted(clocks)[len(clocks) // 2], cells, blocks)
