"""The association layer: A-units behind a fixed plugboard."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_memory
from emulator.machine.intake import Intake
from emulator.machine.schedule import Stage
from emulator.program.perceptron import Association
from hardware_models.noise import stream_key
from hardware_models.plugboard import ASSOCIATE_CYCLES, Plugboard, Window
from hardware_models.signals import Signals
from hardware_models.vectors import Array


@dataclass(frozen=True)
class AssociationLayer:
    plugboard: Plugboard
    with_spares: Plugboard | None = None  # which stand in for units whose wires are cut
    name = "association"
    stage = Stage("associate", "forward", ASSOCIATE_CYCLES, ASSOCIATE_CYCLES)

    @classmethod
    def wired(cls, keys: Association, intake: Intake, wires: Array | None) -> Self:
        """Wired as `wires` says or, without them, at random."""
        fan_in, lines = keys.excitatory + keys.inhibitory, intake.retina.lines
        if wires is not None:
            _check_wires(keys, lines, wires)
            return cls(
                Plugboard(np.array(wires, np.int32, order="C"), keys.excitatory, keys.threshold)
            )
        if fan_in > lines:
            raise InputError(
                f"association.excitatory + association.inhibitory must be at most the retina's "
                f"{lines} lines, got {fan_in}"
            )
        require_memory(4 * keys.units * fan_in, "the plugboard")
        key = stream_key(intake.program.seed, "wiring")
        window = _window(keys.window, intake, fan_in) if keys.window else None
        return cls(
            Plugboard.at_random(
                key, keys.units, lines, keys.excitatory, keys.inhibitory, keys.threshold, window
            )
        )

    def beside(self, spares: Array) -> Self:
        wires = np.vstack([self.plugboard.wires, spares])
        return replace(self, with_spares=replace(self.plugboard, wires=wires))

    @property
    def units(self) -> int:
        return len(self.plugboard.wires)

    @property
    def excitatory(self) -> Array:
        """Retina line numbers: (units, excitatory)."""
        return self.plugboard.wires[:, : self.plugboard.excitatory].copy()

    @property
    def inhibitory(self) -> Array:
        return self.plugboard.wires[:, self.plugboard.excitatory :].copy()

    @property
    def work(self) -> int:
        return self.plugboard.wires.size

    def arrays(self) -> dict[str, Array]:
        return {"wires": self.plugboard.wires}

    def signals_for(self, inputs: Signals) -> Signals:
        if inputs.peak * self.plugboard.wires.shape[1] >= 2**63 - 1:
            raise InputError(
                f"inputs as large as {inputs.peak:,} could take an A-unit's sum past 64 bits"
            )
        return Signals.on_off(len(inputs), len((self.with_spares or self.plugboard).wires))

    def work_out(self, inputs: Signals, outputs: Signals) -> None:
        (self.with_spares or self.plugboard).associate(inputs, outputs)


def _window(size: list[int], intake: Intake, fan_in: int) -> Window:
    rows, columns, depth = intake.picture_for("association.window")
    height, width = size
    if height > rows or width > columns or height * width * depth < fan_in:
        raise InputError(
            f"association.window must fit the {rows}×{columns} retina and hold {fan_in} lines, "
            f"got {size}"
        )
    return Window(rows, columns, depth, height, width)


def _check_wires(keys: Association, lines: int, wires: Array) -> None:
    units = keys.units if keys.gives("units") or keys.wiring is None else len(wires)
    if wires.shape != (units, keys.excitatory + keys.inhibitory):
        raise InputError(
            f"association.wiring must have {units} rows of {keys.excitatory} excitatory and "
            f"{keys.inhibitory} inhibitory line numbers, got "
            f"{' rows of '.join(map(str, wires.shape))}"
        )
    wrong = np.argwhere(~((wires >= 0) & (wires < lines) & (np.floor(wires) == wires)))
    if len(wrong):
        raise InputError(
            f"association.wiring, unit {wrong[0, 0]}: expected a line number from 0 to "
            f"{lines - 1}, "
            f"got {wires[tuple(wrong[0])]:g}"
        )
