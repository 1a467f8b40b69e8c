"""NUMBA_BOUNDSCHECK=1, on which the longer fuzzing relies, sees every way to leave an array."""

import os
import subprocess
import sys

SCRIPT = """
from typing import NamedTuple
import numpy as np
from hardware_models.kernels import kernel, step_parts
from hardware_models.linking import linked
from hardware_models.vectors import load, store, total, vector_of

@kernel
def read(row, start): return total(load(row, start))

@kernel
def write(row, start): store(row, start, vector_of(1, np.int16))

class Peek(NamedTuple):
    row: np.ndarray
    def step(self, frame, cycle): return self.row[frame]

# The row is a view of a longer array, and an unchecked slip stays within our own memory.
memory = bytearray(np.ones(512, np.int16))
row = np.frombuffer(memoryview(memory)[:300], np.int16)[64:128]
parts = (linked([Peek(row)]),)
for call, places in (
    (lambda place: read(row, place), (22, 23, -1)),
    (lambda place: write(row, place), (0, 1, -1)),
    (lambda place: step_parts(parts, place, 0), (63, 64)),
):
    for place in places:
        try:
            print(call(place))
        except IndexError:
            print("outside")
"""


def test_bad_indices_raise_even_after_unchecked_code_was_cached(tmp_path):
    (tmp_path / "slips.py").write_text(SCRIPT)

    def run(checked):
        environment = os.environ | {"NUMBA_BOUNDSCHECK": checked}
        command = [sys.executable, tmp_path / "slips.py"]
        return subprocess.check_output(command, env=environment, text=True)

    assert run("0").split() == ["64"] * 3 + ["None"] * 3 + ["1"] * 2
    assert " ".join(run("1").split()) == "64 outside outside None outside outside 1 outside"
