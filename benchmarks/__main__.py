"""Run every benchmark, each in a process of its own."""

import subprocess
import sys

for name in (
    "reference",
    "shapes",
    "start_up",
    "streams",
    "readers",
    "history",
    "timing_analysis",
    "networks",
    "devices",
    "survey",
    "estimators",
    "panel",
    "sweeps",
):
    print(f"\n{name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=True)
