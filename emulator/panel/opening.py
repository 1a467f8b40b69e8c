"""Wiring a machine for the panel, with whatever examples it has, and teaching it nothing."""

from dataclasses import replace
from typing import Any, NamedTuple

from emulator.api import Machine
from emulator.errors import InputError
from emulator.loader.examples import Examples
from emulator.loader.lessons import stored_examples
from emulator.loader.state import Run
from emulator.machine.hardware import Hardware
from emulator.program.schema import Program
from emulator.sensors.own_data import can_read_own_data, has_own_data

_ASSUMED_RANGE, _ASSUMED_CLASSES = [0, 255], ["first", "second"]
_BEFORE_THE_LINES = ("retina", "signals", "training.classes")


class Opened(NamedTuple):
    machine: Machine
    examples: Examples | None
    tested: Examples | None


def opened(machine: Machine) -> Opened | None:
    """None if only data could say how to wire it."""
    program, twin = machine.program, machine.copy()
    if can_read_own_data(program) or (has_own_data(program) and not machine.is_wired):
        twin.train(epochs=0)
        return Opened(
            machine.copy() if machine.is_wired else twin,
            stored_examples(twin.run),
            twin.run.tested_on,
        )
    if machine.is_wired:
        return Opened(twin, stored_examples(twin.run), None)
    assumed: dict[str, Any] = {}
    if not program.retina.range and program.retina.code != "direct":
        assumed["retina.range"] = _ASSUMED_RANGE
    if program.has_classes and not program.training.classes:
        assumed["training.classes"] = _ASSUMED_CLASSES
    twin = twin.copy(assumed)
    needs_examples = program.has_values or program.signals.inputs in ("centred", "standard")
    if not program.retina.shape or program.front_end or needs_examples:
        return None
    return Opened(Machine(twin.name, twin.program, twin.run), None, None)


def reopened(before: Opened, program: Program) -> Opened:
    """A new machine for examples that are known only as an old one's retina held them."""
    old = before.machine.hardware
    for key in _BEFORE_THE_LINES:
        if program.value_of(key) != old.program.value_of(key):
            raise InputError(f"{key} cannot change, as the run's data is not there to read again")
    keeps_wires = old.association and program.association and program.association.wiring
    wires = old.association.plugboard.wires if keeps_wires and old.association else None
    hardware = Hardware(replace(old.intake, program=program), old.classes, wires)
    if before.examples:
        hardware.require_room_for(before.examples.lines)
    return before._replace(machine=Machine(before.machine.name, program, Run(hardware)))
