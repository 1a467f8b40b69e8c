"""A network's dimensions, paths, cells and operations. A layer's are like a perceptron's."""

import copy
from dataclasses import dataclass, replace
from typing import Self

from emulator.costs.dimensions import levels_for
from emulator.costs.gates import (
    Bank,
    Chain,
    Counts,
    Kit,
    Levels,
    counts,
    fan_out,
    saturator,
    selector,
    times,
)
from emulator.errors import counted
from emulator.machine.network import Network
from emulator.machine.plans import Plan
from emulator.machine.schedule import Stage
from emulator.program.reading import changed
from emulator.program.schema import Program
from hardware_models.activations import ENTRIES
from hardware_models.fixed_point_bank import GAIN_BITS


@dataclass(frozen=True)
class NetworkDimensions:
    network: Network
    early: list[Stage]
    lanes_key = "layers.lanes"
    is_stale = is_narrowed = False

    @property
    def program(self) -> Program:
        return self.network.program

    @property
    def stages(self) -> list[Stage]:
        return [*self.early, *self.network.stages]

    @property
    def formulas(self) -> dict[str, str]:
        return {task.stage.name: task.formula for task in self.network.tasks}

    @property
    def inputs(self) -> int:
        return max(plan.fan_in for plan in self.network.plans)

    @property
    def given_lanes(self) -> int:
        return max(plan.keys.lanes for plan in self.network.plans)

    @property
    def summary(self) -> str:
        layers = (
            f"{plan.name}: {plan.units:,} × {plan.fan_in:,}, {counted(plan.keys.lanes, 'lane')}"
            for plan in self.network.plans
        )
        return " → ".join([counted(self.network.intake.retina.lines, "line"), *layers])

    def with_lanes(self, lanes: int) -> Self:
        twin = copy.copy(self.network)
        twin.use(changed("", self.program, {self.lanes_key: lanes}, wired=False))
        return replace(self, network=twin)


@dataclass(frozen=True)
class _Layer:
    plan: Plan
    kit: Kit
    signal_bits: int

    @property
    def lanes(self) -> int:
        return min(self.plan.keys.lanes, self.plan.fan_in)

    @property
    def bank(self) -> Bank:
        return Bank(self.plan.cycles, self.lanes * self.plan.word.bits)

    @property
    def sum_bits(self) -> int:
        return self.plan.word.bits + self.signal_bits + levels_for(self.plan.fan_in)

    @property
    def has_table(self) -> bool:
        return self.plan.keys.activation in ("logistic", "bipolar", "gaussian")

    @property
    def has_contest(self) -> bool:
        return self.plan.keys.activation == "winner" or self.plan.keys.combine == "distance"

    def summing(self, terms: int) -> Chain:
        kit, bits = self.kit, self.plan.word.bits
        chain = kit.bank_read(self.bank)
        chain += kit.adder("difference", bits, feeds_adder=False) * (
            self.plan.keys.combine == "distance"
        )
        chain += kit.multiplier("product", bits, self.signal_bits, feeds_adder=True)
        for level in range(1, levels_for(terms) + 1):
            chain += kit.adder(
                f"tree level {level}", bits + self.signal_bits + level, feeds_adder=True
            )
        return chain + kit.adder("accumulator", self.sum_bits)

    def activating(self) -> Chain:
        kit, chain = self.kit, [Levels("accumulator", "register", 1)]
        for level in range(1, levels_for(self.plan.units) * self.has_contest + 1):
            chain += kit.comparator(f"contest {level}", self.sum_bits)
            chain += selector(f"contest {level}", 2, self.sum_bits)
        for _ in range(self.signal_bits * (self.plan.keys.rule == "cognitron")):
            chain += kit.adder("division", self.signal_bits)
        chain += kit.adder("rounding", self.sum_bits) + saturator("saturation", 8, self.signal_bits)
        return chain + [Levels("table", "memory", 1)] * self.has_table

    def updating(self) -> Chain:
        kit, bits = self.kit, self.plan.word.bits
        change = kit.multiplier("change", GAIN_BITS, self.signal_bits, feeds_adder=True)
        new = [*kit.adder("new weight", bits + 1), *saturator("saturation", 1, bits)]
        return [
            Levels("input register", "register", 1),
            *fan_out("input bus", self.plan.units),
            *change,
            *new,
        ]

    def cells(self) -> Counts:
        kit, plan, bits = self.kit, self.plan, self.plan.word.bits
        lane = kit.multiplier_cells(bits, self.signal_bits, feeds_adder=True) + kit.adder_cells(
            self.sum_bits
        )
        if plan.keys.rule != "none":
            lane += kit.multiplier_cells(GAIN_BITS, self.signal_bits, feeds_adder=True)
            lane += kit.adder_cells(bits + 1) + counts(mux=2 * bits)
        unit = times(self.lanes, lane) + kit.bank_cells(self.bank)
        unit += counts(fed_register=self.sum_bits + self.signal_bits, memory=self.table_bits)
        unit += times(
            self.has_contest, kit.comparator_cells(self.sum_bits) + counts(mux=self.sum_bits)
        )
        return times(plan.units, unit)

    @property
    def table_bits(self) -> int:
        """Units work side by side, so each has a table of its own."""
        return ENTRIES * self.signal_bits * self.has_table

    def one_pass(self) -> Counts:
        """Every register is read, multiplied and added."""
        plan = self.plan
        each = counts(multiplier=plan.word.bits * self.signal_bits, adder=self.sum_bits)
        reads = times(plan.units * plan.cycles, self.kit.bank_access(self.bank))
        return reads + times(int(plan.connected.sum()), each)


@dataclass(frozen=True)
class NetworkCircuit:
    """A stage whose length varies is priced at its longest. A front end is not priced."""

    size: NetworkDimensions
    kit: Kit

    @property
    def _layers(self) -> dict[str, _Layer]:
        bits = self.size.program.signals.bits
        return {plan.name: _Layer(plan, self.kit, bits) for plan in self.size.network.plans}

    def _stages(self) -> list[tuple[Stage, _Layer | None, str]]:
        layers, parted = self._layers, (stage.name.partition(" ") for stage in self.size.stages)
        paired = zip(self.size.stages, parted, strict=True)
        return [
            (stage, layers.get(name) if doing and stage not in self.size.early else None, doing)
            for stage, (name, _, doing) in paired
        ]

    def paths(self) -> list[tuple[str, Chain]]:
        last, network, paths = list(self._layers.values())[-1], self.size.network, []
        for stage, layer, doing in self._stages():
            chains = [[Levels("control", "register", 1), *fan_out("enable", network.inputs)]]
            if layer and doing in ("sum", "distance", "settle", "backward"):
                chains.append(
                    layer.summing(layer.plan.units if doing == "backward" else layer.lanes)
                )
            if layer and doing in ("activate", "settle", "search"):
                chains.append(layer.activating())
            if stage.learns:
                chains.append((layer or last).updating())
            for level in (
                range(1, levels_for(max(1, network.class_units)) + 2)
                if stage.name == "decide"
                else ()
            ):
                chains[0] += self.kit.comparator(f"comparison {level}", last.sum_bits)
            paths += [(stage.name, chain) for chain in chains]
        return paths

    def cells(self) -> dict[str, Counts]:
        inputs = self.size.network.intake.retina.lines * self.size.program.signals.bits
        layers = {f"layer {name}": layer.cells() for name, layer in self._layers.items()}
        return {
            "retina latch": counts(register=inputs),
            **layers,
            "control": counts(control=len(layers)),
        }

    def blocks(self) -> int:
        return sum(each.plan.units * self.kit.blocks(each.bank) for each in self._layers.values())

    def storage(self) -> dict[str, int]:
        layers = self._layers.values()
        weights = sum(int(each.plan.connected.sum()) * each.plan.word.bits for each in layers)
        tables = sum(each.plan.units * each.table_bits for each in layers)
        return {
            "weights": weights,
            "pocket": weights * self.size.program.training.pocket,
            "tables": tables,
        }

    def operations(self) -> dict[str, Counts]:
        bits, found = self.size.program.signals.bits, {}
        for stage, layer, doing in self._stages():
            if layer is None:
                width = (
                    self.size.network.intake.retina.lines
                    if stage.name == "latch"
                    else self.size.network.results
                )
                found[stage.name] = counts(register=width * bits)
            elif doing in ("activate", "search"):
                each = counts(adder=layer.sum_bits, register=bits, memory=bits * layer.has_table)
                found[stage.name] = times(layer.plan.units, each)
            elif doing == "update":
                rows = 1 if layer.plan.recruits else layer.plan.units
                written = times(layer.plan.cycles * rows, self.kit.bank_access(layer.bank))
                passes = stage.latency // layer.plan.cycles * rows / layer.plan.units
                found[stage.name] = times(passes, layer.one_pass()) + written
            else:
                found[stage.name] = times(
                    layer.plan.keys.steps if doing == "settle" else 1, layer.one_pass()
                )
        if trials := self.size.network.trials:
            forward = sum((each.one_pass() for each in self._layers.values()), counts())
            found["trials"] = times(3 * trials, forward)
        return found
