"""Why a lesson did not converge."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from emulator.api import Lesson, Machine
from emulator.engines.burst import BurstEngine
from emulator.errors import InputError, counted
from emulator.loader.examples import Examples
from emulator.loader.lessons import give_lesson, stored_examples
from emulator.loader.state import Run
from emulator.machine.hardware import Hardware
from emulator.program.reading import changed
from hardware_models.signals import Signals
from hardware_models.vectors import Array

Cause = Literal["converged", "not-separable", "too-narrow", "more-passes", "undecided"]
_TRIAL_WORK, _TRIAL_PASSES = 2 * 10**10, 20_000  # each is a second or so
_TERMS, _SECONDS = 2 * 10**7, 20  # of a linear program
QUICK = 0.02


@dataclass(frozen=True)
class Diagnosis:
    cause: Cause
    explanation: str


def diagnose(machine: Machine, *, effort: float = 1) -> Diagnosis:
    """Of the latest lesson, by trials on copies and a linear program, within `effort`."""
    run, lesson = machine.run, machine.lesson
    if lesson is None:
        raise InputError("the machine has had no lesson")
    if lesson.stop == "converged":
        return Diagnosis("converged", "the lesson converged")
    if run.hardware.network:
        return Diagnosis("undecided", "undecided: only a perceptron's lesson can be diagnosed")
    if keys := run.hardware.program.physical_keys + ["distortions"] * bool(
        run.hardware.program.distortions
    ):
        return Diagnosis("undecided", f"undecided: a lesson with {keys[0]} cannot be diagnosed")
    if not (examples := stored_examples(run)):
        return Diagnosis("undecided", "undecided: the examples did not fit in record.frames_mib")
    hardware, frames = run.hardware, len(examples.labels)
    passes = int(effort * min(_TRIAL_PASSES, _TRIAL_WORK / (frames * (hardware.work + 1000))))
    if not passes:
        return Diagnosis("undecided", "undecided: a check on so many examples would take too long")
    inputs = hardware.ahead(examples.lines)
    if clash := _clash(hardware, examples, inputs):
        return clash
    longer = _trial(run.copy(), examples, 0 if lesson.stop == "cycling" else passes)
    if longer.stop == "converged":
        more = counted(longer.epochs, "more pass", "more passes")
        return Diagnosis("more-passes", f"more passes needed: a copy converged after {more}")

    separable = _weights_exist(hardware, inputs, examples.labels, None, effort)
    if separable is False:
        return Diagnosis(
            "not-separable",
            "not separable at the decision layer: a linear program finds that no weights answer "
            f"every example. {_cure(hardware)}",
        )
    word = hardware.decision.word
    bounds = word.lowest, word.highest
    if separable and _weights_exist(hardware, inputs, examples.labels, bounds, effort) is False:
        return Diagnosis(
            "too-narrow",
            f"registers too narrow: weights exist that answer every example, but none within "
            f"{word.bits} bits. Raise decision.weight_bits",
        )
    narrow = [
        f"decision.{name}_bits"
        for name in ("weight", "accumulator")
        if any(getattr(each, f"{name}_overflows") for each in (lesson, longer))
    ]
    is_stuck = "cycling" in (lesson.stop, longer.stop)
    if narrow and (
        (separable and is_stuck) or _trial(_widened(hardware), examples, passes).stop == "converged"
    ):
        return Diagnosis(
            "too-narrow",
            "registers too narrow: the examples can be separated, but overflows undo the "
            f"corrections. Raise {' or '.join(narrow)}",
        )
    if separable and not narrow and not is_stuck:
        return Diagnosis(
            "more-passes",
            "more passes needed: a linear program finds weights that answer every example, and "
            "nothing has overflowed. It takes more than "
            f"{counted(passes, 'further pass', 'further passes')}",
        )
    found = (
        "the linear program would take too long"
        if separable is None
        else "the examples can be separated, but not quickly even on wide registers"
        if narrow
        else "the examples can be separated, but this rule goes round in a circle"
    )
    return Diagnosis("undecided", f"undecided: no copy converged, and {found}")


def _cure(hardware: Hardware) -> str:
    return "Use more A-units" if hardware.association else "Use A-units: add [association]"


def _clash(hardware: Hardware, examples: Examples, inputs: Signals) -> Diagnosis | None:
    """Examples that look alike but are of two classes."""
    places = {
        "on the retina, so no A-units can help. Check the labels, or give the retina more cells "
        "or bits": examples.lines,
        f"at the decision layer. {_cure(hardware)}": inputs,
    }
    for place, signals in places.items():
        rows = np.ascontiguousarray(signals.rows)
        wholes = rows.view(f"V{rows[0].nbytes}").ravel()
        _, firsts, kinds = np.unique(wholes, return_index=True, return_inverse=True)
        if len(odd := np.flatnonzero(examples.labels != examples.labels[firsts[kinds]])):
            return Diagnosis(
                "not-separable",
                f"not separable: training examples {firsts[kinds[odd[0]]]} and {odd[0]} are of "
                f"two classes but alike {place}",
            )
    return None


def _trial(run: Run, examples: Examples, passes: int) -> Lesson:
    lesson = give_lesson(run, BurstEngine, examples, None, epochs=passes)
    if lesson.stop == "interrupted":
        raise KeyboardInterrupt
    return lesson


def _widened(hardware: Hardware) -> Run:
    keys = {"decision.weight_bits": 32, "decision.accumulator_bits": None, "training.pocket": False}
    intake = replace(hardware.intake, program=changed("", hardware.program, keys, wired=False))
    wires = hardware.association.plugboard.wires if hardware.association else None
    return Run(Hardware(intake, hardware.classes, wires))


def _weights_exist(
    hardware: Hardware,
    inputs: Signals,
    labels: Array,
    bounds: tuple[int, int] | None,
    effort: float,
) -> bool | None:
    """Whether real weights let every example win by more than the margin; None if unknown."""
    from scipy import optimize, sparse

    layer = hardware.decision
    if len(labels) * layer.inputs * layer.units > effort * _TERMS:
        return None
    x = np.c_[inputs.levels(), np.full(len(labels), layer.bias)][:, : layer.inputs].astype(float)
    # A row for each example and rival: +1 for the unit that must win, -1 for the one that must
    # lose.
    if layer.units == 1:
        example, contests = np.arange(len(labels)), 1.0 - 2 * labels[:, None]
    else:
        example, rival = np.nonzero(np.arange(layer.units) != labels[:, None])
        contests = np.eye(layer.units)[labels[example]] - np.eye(layer.units)[rival]
    rows: Any = sparse.csr_array(x)[example]
    terms = sparse.hstack([rows * signs[:, None] for signs in contests.T], "csr")
    terms.eliminate_zeros()
    scale = layer.rule.margin + 1
    least = 1 + contests @ layer.thresholds / scale
    result = optimize.linprog(
        np.zeros(terms.shape[1]),
        -terms,
        -least,
        bounds=(bounds[0] / scale, bounds[1] / scale) if bounds else (None, None),
        options={"time_limit": effort * _SECONDS},
    )
    return {0: True, 2: False}.get(result.status)
