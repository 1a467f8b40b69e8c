import os
import shutil
import subprocess
import sys
from pathlib import Path

import hardware_models

SCRIPT = """
from hardware_models.caller import twice
print(twice(5), sum(twice.stats.cache_hits.values()))
"""


def test_an_edit_to_a_callee_reaches_a_cached_kernel(tmp_path):
    package = tmp_path / "hardware_models"
    shutil.copytree(
        Path(hardware_models.__file__).parent, package, ignore=lambda *_: ["__pycache__"]
    )
    header = "from hardware_models.kernels import inlined, kernel\n"
    (package / "caller.py").write_text(
        header + "from .callee import f\n@kernel\ndef twice(x): return 2 * f(x)"
    )

    def run(body):
        (package / "callee.py").write_text(header + f"@inlined\ndef f(x): return {body}")
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.check_output(
            [sys.executable, "-c", SCRIPT], cwd=tmp_path, env=environment, text=True
        ).split()

    assert [run("x + 1"), run("x + 1"), run("x + 2")] == [["12", "0"], ["12", "1"], ["14", "0"]]
