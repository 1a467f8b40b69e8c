import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from emulator import cli

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(params=["burst", "event"])
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def data():
    folder = Path(__file__).parents[2] / "shared/data"
    if not folder.is_dir():
        pytest.skip("the real inputs are not in ../shared/data")
    return folder


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def refusal(self):
        """The one line of a refusal."""
        (line,) = [line for line in self.err.splitlines() if not line.startswith("Compiling")]
        assert (self.status, self.out) == (2, "")
        return line


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs the command line, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["neurocomputer", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            cli.main()
        return Outcome(exit_.value.code or 0, *capsys.readouterr())

    return run
