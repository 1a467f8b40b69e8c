"""One point of a sweep: a lesson, its scores, and what the machine costs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from emulator.analyses.timing import timing
from emulator.api import Machine
from emulator.errors import InputError
from emulator.program.reading import checked
from emulator.sweeps.inputs import relocated
from emulator.sweeps.own_kinds import install
from emulator.sweeps.plans import Point

Result = dict[str, Any]  # by column; what does not apply is left out
_OF_LESSON = (
    *("epochs", "frames", "corrections", "cycles", "seconds"),
    *("writes", "pulses", "weight_overflows", "lost_updates"),
)
_OF_TIMING = (
    *("cycles_per_answer", "cycles_per_correction", "joules_per_answer", "joules_per_correction"),
    *("max_clock_hz", "area"),
)
SCORES = ("train_accuracy", "test_accuracy")
COUNTS = ("converged", *_OF_LESSON, "storage_bits", *_OF_TIMING)
TEXTS = ("status", "stop", "error", "notes")
DIED = "its worker died each time, perhaps for lack of memory"


def failure(reason: str) -> Result:
    return {"status": "failed", "error": reason}


def reason_of(error: BaseException) -> str:
    line = str(error).partition("\n")[0]  # Numba's run to pages
    return line if isinstance(error, InputError) else f"{type(error).__name__}: {line}"


def run_point(point: Point, copies: Mapping[Path, Path] | None = None) -> Result:
    """`copies` says where the inputs are, on a worker that does not have the originals."""
    setting = point.setting
    tree = relocated(setting.tree, lambda path: str(copies[Path(path)]) if copies else path)
    try:
        install(setting.own_kinds)
        program = checked(setting.name, tree | {"seed": point.seed})
        result = _measured(Machine(setting.name, program))
        for each in () if copies else setting.inputs:
            each.require_unchanged()
    except Exception as error:  # a fault of the emulator's own costs only this point, too
        reason = reason_of(error)
        for original, copy in (copies or {}).items():
            reason = reason.replace(str(copy.parent), str(original.parent))
        return failure(reason)
    return result


def _measured(machine: Machine) -> Result:
    lesson = machine.train()
    costs, score = timing(machine), lesson.test or lesson.train
    found = {
        "status": "ok",
        "stop": lesson.stop,
        "converged": int(lesson.stop == "converged"),
        **{name: getattr(lesson, name) for name in (*SCORES, *_OF_LESSON)},
        **lesson.measures,
        "recording_accuracy": score and score.recording_accuracy,
        "storage_bits": sum(costs.storage_bits.values()),
        **{name: getattr(costs, name) for name in _OF_TIMING},
        "notes": "; ".join(lesson.notes) or None,
    }
    return {name: _rounded(value) for name, value in found.items() if value is not None}


def _rounded(value: Any) -> Any:
    # The last digits of a float's sum can differ between processors.
    return float(f"{value:.12g}") if isinstance(value, float) else value
