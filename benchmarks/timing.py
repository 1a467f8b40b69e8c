"""Timing several jobs in turn, so that all meet the same host."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path

_SETTLE = 0.15  # BLAS threads spin for about 0.1 s after their work, at the next job's cost


def best_seconds(
    jobs: Mapping[str, Callable[[], object]], rounds: int = 7, settle: float = _SETTLE
) -> dict[str, float]:
    """Each job's shortest time, after a first round that warms up and is not counted."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds + 1):
        for name, job in jobs.items():
            time.sleep(settle)
            start = time.perf_counter()
            job()
            times[name].append(time.perf_counter() - start)
    return {name: min(each[1:]) for name, each in times.items()}


def data_folder(description: str | None) -> Path:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder of real inputs: see docs/figures.md")
    folder: Path = parser.parse_args().data
    return folder


def peak_memory(code: str) -> int:
    """The most that a new Python process holds while it runs `code`, in KiB."""
    # Not getrusage, whose peak starts from that of the parent process.
    report = "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    return int(subprocess.check_output([sys.executable, "-c", f"{code}\n{report}"]).split()[-1])
