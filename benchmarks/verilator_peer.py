"""The reference job on Verilator."""

import subprocess
from pathlib import Path

import numpy as np

from hardware_models.vectors import Array


class VerilatorPeer:
    def __init__(self, folder: Path, lit: Array, labels: Array, wires: Array) -> None:
        self.folder = folder
        packed = np.packbits(lit.reshape(len(lit), -1), axis=1, bitorder="little")[:, ::-1]
        (folder / "pictures.hex").write_text("".join(row.tobytes().hex() + "\n" for row in packed))
        np.savetxt(folder / "labels.hex", labels, "%x")
        np.savetxt(folder / "wires.hex", wires.ravel(), "%x")
        source = Path(__file__).with_name("reference_machine.v")
        options = (
            "--binary -O3 --x-assign fast --x-initial fast --noassert -Wno-fatal --top-module bench"
        )
        compiler = ["-CFLAGS", "-march=native", "-MAKEFLAGS", "OPT_FAST=-O3 OPT_GLOBAL=-O3"]
        subprocess.run(
            ["verilator", *options.split(), *compiler, source],
            cwd=folder,
            check=True,
            capture_output=True,
        )

    def run(self, frames: int) -> tuple[int, int, list[int]]:
        """Corrections, cycles and weights."""
        command = [self.folder / "obj_dir/Vbench", f"+frames={frames}"]
        printed = subprocess.run(command, cwd=self.folder, check=True, capture_output=True).stdout
        corrections, cycles, *weights = map(int, printed.split()[: 2 + 10 * 513])
        return corrections, cycles, weights
