"""The assembled machine: a retina, a list of layers, and the state that they hold."""

from collections.abc import Sequence
from typing import Protocol

from emulator.machine.association import AssociationLayer
from emulator.machine.classes import Classes
from emulator.machine.decision import DecisionLayer
from emulator.machine.intake import Intake
from emulator.machine.schedule import Circuit, Ports, Stage
from emulator.program.schema import Program
from emulator.threads import in_blocks
from hardware_models.counters import new_counters
from hardware_models.kernels import FixedPart, Part, kernel, step_block
from hardware_models.retina import LATCH_CYCLES
from hardware_models.signals import Signals
from hardware_models.vectors import Array
from hardware_models.wires import Delay

LATCH = Stage("latch", "forward", LATCH_CYCLES, LATCH_CYCLES)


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

    @property
    def stage(self) -> Stage: ...

    def signals_for(self, inputs: Signals) -> Signals: ...

    def connect(self, inputs: Signals, outputs: Signals) -> FixedPart: ...


@kernel
def _work_ahead(part: FixedPart, start: int, stop: int) -> None:
    step_block(part, start, stop)


class Hardware:
    def __init__(
        self, program: Program, intake: Intake, classes: Classes, wires: Array | None = None
    ) -> None:
        self.program, self.intake, self.classes = program, intake, classes
        lines, top_level = intake.retina.lines, intake.retina.top_level
        self.association: AssociationLayer | None = None
        if program.association is not None:
            self.association = AssociationLayer.wired(
                program.association, program.seed, lines, wires
            )
            lines, top_level = self.association.units, 1
        self.fixed: Sequence[FixedLayer] = [self.association] if self.association else []
        self.decision = DecisionLayer(program, lines, top_level, len(classes))
        self.counters = new_counters()
        self.cycle = 0  # the next one; likewise the frame and the pass
        self.frame = 0
        self.passes = 0

    @property
    def layers(self) -> list[Layer]:
        return [*self.fixed, self.decision]

    @property
    def stages(self) -> list[Stage]:
        return [LATCH, *(layer.stage for layer in self.fixed), *self.decision.stages]

    @property
    def work(self) -> int:
        return sum(layer.work for layer in self.layers)

    def arrays(self) -> dict[str, Array]:
        named = {
            f"{layer.name}.{name}": array
            for layer in self.layers
            for name, array in layer.arrays().items()
        }
        return {**named, "counters": self.counters}

    def require_room_for(self, lines: Signals) -> None:
        """Refuse inputs so large that a sum could pass 64 bits."""
        for layer in self.fixed:
            lines = layer.signals_for(lines[:0])
        self.decision.worst_sum(lines.peak)

    def ahead(self, lines: Signals) -> Signals:
        """What the fixed layers make of the retina's lines, for all frames at once."""
        for layer in self.fixed:
            lines = _outputs_of(layer, lines)
        return lines

    def connect(self, lines: Signals, ports: Ports, *, live: bool) -> Circuit:
        """Every stage, from the retina's lines on."""
        stages: list[tuple[Stage, tuple[Part, ...]]] = [(LATCH, (Delay(LATCH.latency),))]
        for layer in self.fixed:
            inputs, lines = lines, layer.signals_for(lines)
            stages.append((layer.stage, (layer.connect(inputs, lines),)))
        rest = self.decision.connect(lines, ports, live=live)
        return Circuit(stages + rest.stages, rest.sums)

    def connect_after_fixed(self, inputs: Signals, ports: Ports, *, live: bool) -> Circuit:
        """The same on what `ahead` gave: the stages that it worked out only take their time."""
        delay = Delay(LATCH.latency + sum(layer.stage.latency for layer in self.fixed))
        rest = self.decision.connect(inputs, ports, live=live)
        return Circuit([(LATCH, (delay,)), *rest.stages], rest.sums)


def _outputs_of(layer: FixedLayer, inputs: Signals) -> Signals:
    outputs = layer.signals_for(inputs)

    def block(start: int, stop: int) -> None:
        _work_ahead(layer.connect(inputs, outputs), start, stop)

    in_blocks(block, len(inputs), layer.work)
    return outputs
