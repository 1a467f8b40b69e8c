"""A machine's dimensions, found without wiring it."""

import math
from dataclasses import replace

from emulator.api import Machine
from emulator.costs.dimensions import Dimensions
from emulator.costs.estimates import Size, size_of
from emulator.loader import examples
from emulator.machine.hardware import Hardware
from emulator.program.reading import changed
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import has_own_data, own_training_data

_QUICK_TO_WIRE = 2**21  # registers, wires and retina lines


def outline_of(machine: Machine) -> tuple[Size, Hardware | None]:
    """With the wired parts too, where they exist or are quick to make."""
    program = machine.program
    if machine.is_wired:
        return size_of(*machine.history.with_peak()), machine.hardware
    if program.layers:
        return size_of(hardware := machine.outline(), 0), hardware
    association, shape = program.association, program.retina.shape
    has_data, is_drawn = has_own_data(program), not (association and association.wiring)
    smaller: dict[str, object] = {}
    if association and is_drawn:
        smaller |= {"association": {"units": 1, "excitatory": 1, "inhibitory": 0}}
    if program.stimuli:
        smaller |= {"stimuli.count": min(64, program.stimuli.count)}
    if shrinks := bool(shape and is_drawn and not has_data):
        smaller |= {"retina.shape": [1] * len(shape or ()), "retina.range": None}
    smaller |= {"decision.initial": None, "decision.taps": None, "faults": None}
    small, peak = changed(machine.name, program, smaller, wired=False), 0
    if has_data:
        source = own_training_data(machine.name, Opener(small, training=True))
        model, taught, _ = examples.for_training(small, None, source, hold_out=False)
        peak = taught.lines.peak
    else:
        model = Machine(machine.name, small).outline()
    size = Dimensions.of(model, peak)
    size = replace(
        size,
        program=program,
        lines=size.lines * (math.prod(shape or ()) if shrinks else 1),
        a_units=association.units if association and is_drawn else size.a_units,
    )
    if size.units * size.inputs + size.a_units * size.fan_in + 16 * size.lines > _QUICK_TO_WIRE:
        return size, None
    if has_data and is_drawn:
        return size, Hardware(replace(model.intake, program=program), model.classes)
    return size, machine.outline()
