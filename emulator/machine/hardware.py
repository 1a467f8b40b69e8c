"""The assembled machine: a retina, a list of layers, and the state that they hold."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol, Self, final

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_at_most
from emulator.machine.association import AssociationLayer
from emulator.machine.classes import Classes
from emulator.machine.core import Core, Rerun
from emulator.machine.decision import DecisionLayer
from emulator.machine.faults import cycle_of, plugboard_faults
from emulator.machine.intake import Intake
from emulator.machine.network import Network
from emulator.machine.physical import PhysicalLayer
from emulator.machine.schedule import Circuit, Ports, Stage
from emulator.machine.taps import Taps
from emulator.program.schema import Program
from emulator.threads import in_blocks
from hardware_models.counters import new_counters
from hardware_models.front_end import FrontEnd
from hardware_models.retina import LATCH_CYCLES
from hardware_models.sequencers import InTurn, Overlapped, Sequencer
from hardware_models.signals import Signals
from hardware_models.vectors import Array

LATCH = Stage("latch", "forward", LATCH_CYCLES, LATCH_CYCLES)


def early_stages(front_end: FrontEnd | None, *, associates: bool) -> list[Stage]:
    first = [Stage("front end", "forward", front_end.cycles, front_end.cycles)] if front_end else []
    return [*first, LATCH, *[AssociationLayer.stage] * associates]


def sequencer_for(
    program: Program, stages: list[Stage], labels: Array | None, free: Array, stalled: Array
) -> Sequencer:
    early = len(free) - 2
    latencies = [stage.latency for stage in stages[:early]]
    if program.pipeline is None:
        return InTurn(sum(latencies))
    waits = labels is not None and program.pipeline.learning == "wait"
    labels = np.zeros(0, np.int32) if labels is None else labels
    return Overlapped(np.array(latencies), stages[early].interval, waits, labels, free, stalled)


class Layer(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def units(self) -> int: ...

    @property
    def work(self) -> int:
        """Roughly how many registers or wires the host visits for a frame."""
        ...

    def arrays(self) -> dict[str, Array]:
        """Views of everything that a saved run must hold."""
        ...


class FixedLayer(Layer, Protocol):
    """A layer that never changes, so that its outputs can be worked out ahead of the clock."""

    def signals_for(self, inputs: Signals) -> Signals: ...

    def work_out(self, inputs: Signals, outputs: Signals) -> None: ...


@final
class Hardware:
    def __init__(
        self,
        intake: Intake,
        classes: Classes,
        wires: Array | None = None,
        *,
        answering: bool = False,
    ) -> None:
        program = intake.program
        self.program, self.intake, self.classes = program, intake, classes
        lines, top_level = intake.retina.lines, intake.retina.top_level
        self.association: AssociationLayer | None = None
        routes = np.zeros((0, 3), np.int64)
        if program.association is not None:
            self.association = AssociationLayer.wired(program.association, intake, wires)
            if program.faults.dead_units or program.faults.cut_wires:
                drawn = self.association.plugboard.wires
                spares, routes = plugboard_faults(program, drawn, lines, answering=answering)
                self.association = self.association.beside(spares)
            lines, top_level = self.association.units, 1
        self.fixed: Sequence[FixedLayer] = [self.association] if self.association else []
        if program.decision.taps:
            self.fixed, lines = [Taps.on(program.decision.taps, lines)], len(program.decision.taps)
        self.core: Core = (
            Network(intake, len(classes))
            if program.layers
            else PhysicalLayer(program, lines, top_level, len(classes), routes, answering=answering)
            if program.physical_keys or answering
            else DecisionLayer(program, lines, top_level, len(classes))
        )
        self.counters = new_counters()
        # The sequencer's state.
        self.free, self.stalled = np.zeros((2, len(self.passive_stages) + 2), np.int64)
        self.busy = np.zeros(len(self.core.stages), np.int64)  # of a network's stages, in a stream
        self.cycle = 0  # the next one; likewise the frame and the pass
        self.frame = 0
        self.passes = 0

    @property
    def decision(self) -> DecisionLayer:
        if not isinstance(self.core, DecisionLayer):
            raise InputError("that is for the perceptron, not for a machine of [[layers]]")
        return self.core

    @property
    def network(self) -> Network | None:
        return self.core if isinstance(self.core, Network) else None

    @property
    def is_rerun(self) -> bool:
        return isinstance(self.core, Rerun)

    @property
    def layers(self) -> list[Layer]:
        return [*self.fixed, self.core]

    @property
    def stages(self) -> list[Stage]:
        return [*self.passive_stages, *self.core.stages]

    @property
    def passive_stages(self) -> list[Stage]:
        """Those before the first that reads a weight."""
        return early_stages(self.intake.front_end, associates=bool(self.association))

    @property
    def work(self) -> int:
        return sum(layer.work for layer in self.layers)

    @property
    def fixed_work(self) -> int:
        return self.work - self.core.work

    def arrays(self) -> dict[str, Array]:
        return {
            f"{layer.name}.{name}": array
            for layer in self.layers
            for name, array in layer.arrays().items()
        }

    def require_room_for(self, lines: Signals) -> None:
        """Refuse inputs so large that a sum could pass 64 bits."""
        self.core.require_room_for(self.room_ahead(lines[:0]) if self.fixed else lines)

    def room_ahead(self, lines: Signals) -> Signals:
        """Room for what the fixed layers make of the retina's lines; with none, the lines."""
        for layer in self.fixed:
            lines = layer.signals_for(lines)
        return lines

    def work_ahead(self, lines: Signals, out: Signals) -> None:
        for layer in self.fixed:
            inputs, lines = lines, out if layer is self.fixed[-1] else layer.signals_for(lines)
            layer.work_out(inputs, lines)

    def ahead(self, lines: Signals) -> Signals:
        """The fixed layers' outputs, on all the host's cores."""
        out = self.room_ahead(lines)
        if not self.fixed or not len(lines):
            return out
        in_blocks(
            lambda start, stop: self.work_ahead(lines[start:stop], out[start:stop]),
            len(lines),
            self.fixed_work,
        )
        return out

    def connect(self, inputs: Signals, ports: Ports, *, live: bool) -> Circuit:
        """Every stage, on the fixed layers' outputs. `live` passes over any pocket."""
        parts, sums = self.core.connect(inputs, ports, live=live)
        stages = zip(self.stages, [()] * len(self.passive_stages) + parts, strict=False)
        return Circuit(list(stages), sums, self.sequencer(ports.labels), self.is_rerun)

    def sequencer(self, labels: Array | None) -> Sequencer:
        return sequencer_for(self.program, self.stages, labels, self.free, self.stalled)

    def drain(self) -> None:
        """End an episode or a pass: every update lands, and the pipeline is empty."""
        self.core.settle(self.counters)
        self.free[:] = 0

    def for_answers(self) -> "Hardware":
        """The machine as it is tested: aged by `device.age`, and with all its faults."""
        program = self.program
        if not program.changes_for_answers:
            return self
        wires = self.association.plugboard.wires if self.association else None
        twin = Hardware(self.intake, self.classes, wires, answering=True)
        age = cycle_of(program.device.age, program) if program.device and program.device.age else 0
        require_at_most(age, 2**61, "cycles in device.age")
        twin.cycle, twin.frame = self.cycle + age, self.frame
        assert isinstance(twin.core, PhysicalLayer)
        twin.core.take_over(self.decision, twin.cycle)
        return twin

    def reprogrammed(self, program: Program) -> Self:
        """The same wires and state, under a program that differs only in how they are used."""
        twin = self.copy()
        twin.program, twin.intake = program, replace(self.intake, program=program)
        twin.core.use(program)
        twin.free[:] = twin.stalled[:] = twin.busy[:] = 0
        return twin

    def copy(self) -> Self:
        """A machine that shares only what never changes."""
        twin = copy.copy(self)
        twin.core, twin.counters = self.core.copy(), self.counters.copy()
        twin.free, twin.stalled, twin.busy = self.free.copy(), self.stalled.copy(), self.busy.copy()
        return twin
