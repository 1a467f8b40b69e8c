"""Fuzz one target at length, guided by coverage, with every index in a kernel checked.

    pip install atheris
    python -m tests.fuzz run_file -max_total_time=300

Options are libFuzzer's. A failing input is written to crash-…; give that file to run it again.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ.setdefault("NUMBA_CACHE_DIR", str(Path.home() / ".cache/neurocomputer-fuzz"))

import atheris

ROOT = Path(__file__).parents[2]
# An input must be long enough for all its choices, and a new kind of machine must compile.
OPTIONS = ["-len_control=0", "-max_len=256", "-timeout=300", "-rss_limit_mb=6000"]


def _modules_with_kernels():
    """Numba cannot compile instrumented code."""
    paths = (ROOT / "emulator").rglob("*.py")
    compiled = (path for path in paths if "hardware_models.kernels" in path.read_text("utf-8"))
    return [".".join(path.relative_to(ROOT).with_suffix("").parts) for path in compiled]


def main():
    with atheris.instrument_imports(include=["emulator"], exclude=_modules_with_kernels()):
        import emulator.analyses.debugger
        import emulator.analyses.timing  # noqa: F401
        from tests.fuzz.targets import TARGETS
    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nThe targets are {', '.join(TARGETS)}.")
    target = TARGETS[sys.argv[1]]

    def run(data):
        provider = atheris.FuzzedDataProvider(data)
        with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="error"):
            target(lambda among: among[provider.ConsumeIntInRange(0, len(among) - 1)], Path(folder))

    atheris.Setup([sys.argv[0], *OPTIONS, *sys.argv[2:]], run)
    atheris.Fuzz()


main()
