"""The wires of each kind of machine."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from emulator.history.replay import History
from emulator.history.steps import NetworkStep, Step
from emulator.history.waves import Change, Waves, Wire, pulse
from hardware_models.signals import Signals

_LEVELS_APART = 64  # a retina with more lines is one wide bus; of a layer, so many units are shown
_TELLING = 3


def waves_of(history: History, registers: Sequence[tuple[int, int]]) -> Waves:
    return (NetworkWaves if history.hardware.network else PerceptronWaves)(history, registers)


def _as_bus(levels: np.ndarray, bits: int) -> int:
    """Line 0 lowest."""
    planes = (levels.astype(np.int64)[:, None] >> np.arange(bits)) & 1
    return int.from_bytes(np.packbits(planes.astype(bool), bitorder="little").tobytes(), "little")


class PerceptronWaves(Waves):
    def __init__(self, history: History, registers: Sequence[tuple[int, int]]) -> None:
        super().__init__(history, registers)
        hardware = history.hardware
        layer, retina = hardware.decision, hardware.intake.retina
        is_direct = retina.code == "direct"
        self._level_bits = 64 if is_direct else retina.top_level.bit_length()
        self.retina = [Wire("signals", "retina", retina.lines * self._level_bits)]
        if not retina.is_on_off and retina.lines <= _LEVELS_APART:
            kind: Literal["signed", "unsigned"] = "signed" if is_direct else "unsigned"
            self.retina = [
                Wire("signals", f"retina_{line}", self._level_bits, kind)
                for line in range(retina.lines)
            ]
        self.a_units = [
            Wire("signals", "a_units", each.units) for each in [hardware.association] if each
        ]
        peak = 1 if hardware.association else retina.top_level
        bits = (
            64 if is_direct and not hardware.association else layer.worst_sum(peak).bit_length() + 1
        )
        narrowed = {block.episode.program.decision.accumulator_bits for block in history.blocks}
        bits = max((each or bits for each in narrowed), default=bits)
        units = range(layer.units)
        self.accumulators = [Wire("accumulators", f"sum_{unit}", bits, "signed") for unit in units]
        self.strobes = [Wire("writes", f"write_{unit}") for unit in units]
        self.address = Wire("writes", "address", max(2, layer.inputs.bit_length()), "unsigned")

    @property
    def signals(self) -> list[Wire]:
        return [*self.retina, *self.a_units, *self.accumulators]

    @property
    def writing(self) -> list[Wire]:
        return [*self.strobes, self.address]

    def telling(self, start: int, end: int) -> tuple[list[Wire], list[Wire]]:
        busiest = np.argsort(-self.history.write_counts(start, end).sum(1), kind="stable")
        units = sorted(busiest[:_TELLING].tolist())
        return [self.accumulators[unit] for unit in units], [self.strobes[unit] for unit in units]

    def _of_parts(self, step: Step) -> Iterator[Change]:
        entries, layer = step.entries, step.hardware.decision
        answered, labels = entries["decide"] + 1, step.hardware.classes.labels
        latched, adding = entries["latch"] + 1, entries["sum"] + layer.keys.tree_registers + 1
        if step.x is None or step.retina is None:
            yield from ((latched, wire, None) for wire in self.retina)
            yield from ((entries["associate"] + 1, wire, None) for wire in self.a_units)
            yield from ((adding, wire, None) for wire in self.accumulators)
            yield answered, self.answer, None
            return
        yield from zip(itertools.repeat(latched), self.retina, self._lines(step.retina))
        for wire in self.a_units:
            yield entries["associate"] + 1, wire, _as_bus(step.x[: wire.bits], 1)
        for wire, row in zip(self.accumulators, step.accumulators()[0], strict=True):
            cycles = np.flatnonzero(np.append(True, row[1:] != row[:-1]))
            yield from zip((adding + cycles).tolist(), itertools.repeat(wire), row[cycles].tolist())
        yield answered, self.answer, labels.index(step.decision()[1])
        lanes, first = layer.keys.lanes, step.finished - layer.row_cycles
        is_dense = layer.rule.system == "gamma" or layer.kind.remembers
        for turn in (
            np.unique(np.flatnonzero(step.x | is_dense) // lanes).tolist() if step.gains else ()
        ):
            yield first + turn, self.address, turn * lanes
            for unit in step.gains:
                yield from pulse(self.strobes[unit], first + turn)

    def _lines(self, lines: Signals) -> list[int]:
        levels = lines.levels()[0]
        return (
            levels.tolist()
            if self.retina[0].kind != "bits"
            else [_as_bus(levels, self._level_bits)]
        )


class NetworkWaves(Waves):
    """A sum is shown once it is whole. A layer's update stage is its write strobe."""

    def __init__(self, history: History, registers: Sequence[tuple[int, int]]) -> None:
        super().__init__(history, registers)
        hardware, self.strobes = history.hardware, []
        lines, bits = (
            range(min(_LEVELS_APART, hardware.intake.retina.lines)),
            hardware.program.signals.bits,
        )
        self.retina = [Wire("signals", f"retina_{line}", 32, "signed") for line in lines]
        self.layers = {
            region.name: [
                [
                    Wire(f"layer_{region.name}", f"{region.name}_{kind}_{unit}", width, "signed")
                    for unit in range(min(_LEVELS_APART, region.units))
                ]
                for kind, width in (("sum", 64), ("output", bits))
            ]
            for region in hardware.core.regions
        }
        if not hardware.classes.are_taught:
            self.answer = Wire("decision", "answer", 32, "signed")

    @property
    def signals(self) -> list[Wire]:
        return [
            *self.retina,
            *(wire for sums, outputs in self.layers.values() for wire in sums + outputs),
        ]

    def telling(self, start: int, end: int) -> tuple[list[Wire], list[Wire]]:
        return [outputs[0] for _, outputs in self.layers.values()], []

    def _of_parts(self, step: Step) -> Iterator[Change]:
        assert isinstance(step, NetworkStep)
        latched, answered, classes = (
            step.entries["latch"] + 1,
            step.entries["decide"] + 1,
            step.hardware.classes,
        )
        if step.retina is None:
            yield from ((latched, wire, None) for wire in (*self.signals, self.answer))
            return
        yield from zip(itertools.repeat(latched), self.retina, step.retina.levels()[0].tolist())
        for name, both in step.layers.items():
            for last, wires, values in zip(
                step.ready_at(name), self.layers[name], both, strict=True
            ):
                yield from zip(itertools.repeat(last + 1), wires, values.tolist())
        answer = step.decision()[1]
        yield (
            answered,
            self.answer,
            classes.labels.index(answer) if classes.are_taught else int(answer),
        )
