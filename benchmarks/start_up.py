"""Whole commands: the first run, a warm run and the `mnist` program."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial

from benchmarks.timing import best_seconds, data_folder


def python(*arguments: object, **environment: str) -> str:
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | environment, check=True, capture_output=True, text=True
    ).stdout


def main() -> None:
    data = data_folder(__doc__)
    train = partial(python, "-m", "emulator", "train")
    seconds = best_seconds(
        {
            "train": partial(train, "textbook"),
            "import": partial(python, "-c", "import sklearn.linear_model"),
        }
    )
    print(
        f"warm `train textbook`: {seconds['train']:.2f} s, "
        f"{seconds['train'] / seconds['import']:.2f}× importing sklearn.linear_model"
    )
    for program in (["textbook"], ["letters"], ["mnist", "--data", data / "mnist"]):
        with tempfile.TemporaryDirectory() as empty_cache:
            start = time.perf_counter()
            result = json.loads(train(*program, "--json", NUMBA_CACHE_DIR=empty_cache))
        print(f"first `train {program[0]}`, compiling: {time.perf_counter() - start:.1f} s")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20
    print(f"mnist: {result['test_accuracy']:.2%} on the test set, {peak:.2f} GiB at the peak")


if __name__ == "__main__":
    main()
