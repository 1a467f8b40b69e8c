"""`simplify`: the smallest machine found that is nearly as good, and what it saves."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from emulator.api import Machine
from emulator.errors import InputError
from emulator.history.record import FrameSet
from emulator.loader import examples
from emulator.loader.examples import Examples
from emulator.loader.lessons import stored_examples
from emulator.loader.state import Run
from emulator.machine.hardware import Hardware
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import can_read_own_data, own_test_data, own_training_data
from emulator.simplifying.networks import simplified_network
from emulator.simplifying.perceptrons import simplified_perceptron
from emulator.simplifying.rules import rules_of
from emulator.simplifying.search import OnProgress, Search, merit


class Sizes(NamedTuple):
    """A score is the accuracy or, with no classes, the RMS error."""

    inputs: int  # retina cells that count
    units: int  # A-units, or hidden ones
    connections: int  # weights that are not zero
    weight_bits: int
    storage_bits: int
    cycles_per_answer: int
    train_score: float
    cross_validated_score: float | None  # of the design; it guided the search
    test_score: float | None


@dataclass(frozen=True)
class Simplification:
    before: Sizes
    after: Sizes
    inputs: list[str]  # those left, by name; empty for pictures
    rules: list[str] | None
    notes: list[str]
    machine: Machine = field(repr=False, compare=False)


def simplify(
    machine: Machine, *, loss: float = 0.01, test: Any = None, on_progress: OnProgress | None = None
) -> Simplification:
    """`loss` is accuracy that may be given up or, with no classes, a share of the RMS error.

    It is judged by cross-validation on the run's examples. `test`, or else the program's own test
    data, is only reported on.
    """
    if not 0 <= loss < 1:
        raise InputError(
            f"the loss must be from 0 to below 1, as in 0.01 for one point, got {loss}"
        )
    if not (machine.is_wired and (stored := stored_examples(machine.run))):
        raise InputError("simplify needs a run that has had a lesson, and has kept its examples")
    if machine.program.changes_for_answers:
        raise InputError(
            f"simplify takes no machine with {[*machine.program.physical_keys, 'faults'][0]}"
        )
    original, tested = machine.hardware, _test_examples(machine, test)
    search = Search.on(original, stored, loss, on_progress or (lambda _: None))
    result = (simplified_network if original.network else simplified_perceptron)(original, search)
    notes = []
    if result:
        run = Run(found := result.hardware)
        run.course_for(FrameSet.of(stored.lines, stored.labels))
        simple = Machine(machine.name, found.program, run)
    else:
        simple, found = machine.copy(), original
        notes.append("no simpler machine stayed within the loss, so this one is as it was")
    merits = result[1:] if result and search.folds[0].taught is not stored else (None, None)
    before, after = (
        _sizes(original, stored, merits[0], tested),
        _sizes(found, stored, merits[1], tested),
    )
    if tested and not search.holds(merit(found, tested), merit(original, tested), 1):
        notes.append("more than the stated loss is lost on the test data: try a smaller one")
    names = found.intake.cell_names if found.intake.layout.kind in ("table", "series") else []
    inputs = [names[cell] for cell in _cells_used(found)] if names else []
    is_exact = not found.program.decision.accumulator_bits
    return Simplification(
        before, after, inputs, rules_of(found) if is_exact else None, notes, simple
    )


def _test_examples(machine: Machine, test: Any) -> Examples | None:
    hardware, program = machine.hardware, machine.program
    opener = Opener(program, hardware.intake.layout, hardware.classes.labels)
    if test is not None:
        frames, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
        return examples.for_testing(hardware, opener.open(frames, labels))
    if machine.run.tested_on or not can_read_own_data(program):
        return machine.run.tested_on
    if source := own_test_data(opener):
        return examples.for_testing(hardware, source)
    if not program.training.holdout:
        return None
    _, taught, held = examples.for_training(
        program, hardware, own_training_data(machine.name, opener), hold_out=True
    )
    course = machine.run.course  # a holdout of other data than it was taught would prove nothing
    return (
        held
        if course and FrameSet.of(taught.lines, taught.labels).digest == course.examples.digest
        else None
    )


def _cells_used(hardware: Hardware) -> list[int]:
    core, retina = hardware.core, hardware.intake.retina
    if hardware.network:
        rows = [
            core.answering[plan.region.rows] for plan in hardware.network.plans if plan.source < 0
        ]
        lines = np.flatnonzero(np.vstack(rows)[:, : retina.lines].any(0))
    else:
        sources = np.array(hardware.program.decision.taps or np.arange(retina.lines))
        sources = hardware.association.plugboard.wires if hardware.association else sources
        lines = sources[core.answering[:, : len(sources)].any(0)]
    cells: list[int] = np.unique(retina.cells_of(lines)).tolist()
    return cells


def _sizes(
    hardware: Hardware, taught: Examples, folded: float | None, tested: Examples | None
) -> Sizes:
    core, network = hardware.core, hardware.network
    hidden = (
        sum(network.plans[n].units for n in {plan.source for plan in network.plans} - {-1})
        if network
        else 0
    )
    exists = core.exists()
    return Sizes(
        len(_cells_used(hardware)),
        hardware.association.units if hardware.association else hidden,
        int(np.count_nonzero(core.answering)),
        core.widest_bits,
        sum(int(exists[each.rows].sum()) * each.word.bits for each in core.regions),
        sum(stage.latency for stage in hardware.stages if not stage.learns),
        abs(merit(hardware, taught)),
        folded and abs(folded),
        abs(merit(hardware, tested)) if tested else None,
    )
