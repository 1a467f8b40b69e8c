"""Two workers against one, each held to one thread; and what a point costs beside its lesson."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import best_seconds

_GRID = ("letters", "--vary", "decision.weight_bits=3..8", "--seeds", "200")
_TINY = ("textbook", "--seeds", "2000")


def _sweep(arguments: tuple[str, ...], workers: int, out: Path) -> None:
    """The whole command, with its start and its workers'."""
    options = ("--workers", str(workers), "--out", str(out), "--restart")
    subprocess.run(
        [sys.executable, "-m", "emulator", "sweep", *arguments, *options],
        env=os.environ | {"NUMBA_NUM_THREADS": "1"},
        capture_output=True,
        check=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for arguments in (_GRID, _TINY):
            one, two = Path(folder, "one.csv"), Path(folder, "two.csv")
            jobs = {
                "one": partial(_sweep, arguments, 1, one),
                "two": partial(_sweep, arguments, 2, two),
            }
            seconds = best_seconds(jobs, rounds=1)
            points = len(one.read_text("utf-8").splitlines()) - 1
            files = "identical" if one.read_bytes() == two.read_bytes() else "DIFFERENT"
            print(
                f"{arguments[0]}, {points:,} points: one worker {seconds['one']:.1f} s, two "
                f"{seconds['two']:.1f} s: {seconds['one'] / seconds['two']:.2f}×, {files} files"
            )


if __name__ == "__main__":
    main()
