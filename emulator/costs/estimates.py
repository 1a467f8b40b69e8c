"""A circuit's counts, priced in its technology."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from emulator.costs.dimensions import Dimensions
from emulator.costs.gates import Chain, Counts, Kit, Levels
from emulator.costs.network import NetworkCircuit, NetworkDimensions
from emulator.costs.perceptron import PerceptronCircuit
from emulator.costs.technology import Adders, Technology
from emulator.machine.hardware import Hardware


class Circuit(Protocol):
    @property
    def kit(self) -> Kit: ...

    @property
    def size(self) -> "Size": ...

    def paths(self) -> list[tuple[str, Chain]]: ...

    def cells(self) -> dict[str, Counts]: ...

    def blocks(self) -> int: ...

    def storage(self) -> dict[str, int]: ...

    def operations(self) -> dict[str, Counts]: ...


class GateLevels(NamedTuple):
    """A run of like gates on a path. `arrival` is the time after the clock edge at its end."""

    part: str
    gate: str
    levels: float
    seconds: float
    arrival: float


@dataclass(frozen=True)
class CriticalPath:
    adders: str
    stage: str
    seconds: float
    gates: list[GateLevels]
    by_stage: dict[str, float]  # each stage's longest path

    @property
    def max_clock_hz(self) -> float:
        return 1 / self.seconds


Size = Dimensions | NetworkDimensions


def size_of(hardware: Hardware, peak: int) -> Size:
    if hardware.network:
        return NetworkDimensions(hardware.network, hardware.passive_stages)
    return Dimensions.of(hardware, peak)


def circuit_of(size: Size, technology: Technology, adders: Adders | None = None) -> Circuit:
    kit = Kit(technology, adders or size.program.clock.adders or technology.adders)
    return (
        PerceptronCircuit(size, kit) if isinstance(size, Dimensions) else NetworkCircuit(size, kit)
    )


@dataclass(frozen=True)
class Estimate:
    circuit: Circuit

    @cached_property
    def areas(self) -> dict[str, float]:
        prices = self.circuit.kit.technology.area.values()
        return {part: _priced(cells, prices) for part, cells in self.circuit.cells().items()}

    @cached_property
    def critical_path(self) -> CriticalPath:
        across = Levels("wire across the machine", "wire", 1)
        timed = [(stage, self._timed([*chain, across])) for stage, chain in self.circuit.paths()]
        by_stage: dict[str, float] = {}
        for stage, gates in timed:
            by_stage[stage] = max(by_stage.get(stage, 0), gates[-1].arrival)
        stage, gates = max(timed, key=lambda path: path[1][-1].arrival)
        return CriticalPath(self.circuit.kit.adders, stage, gates[-1].arrival, gates, by_stage)

    def joules(self, operations: Counts) -> float:
        prices, device = (
            self.circuit.kit.technology.energy.values(),
            self.circuit.size.program.device,
        )
        if device:
            prices |= {"device_read": device.read_energy, "device_pulse": device.pulse_energy}
        return _priced(operations, prices)

    def _timed(self, chain: Chain) -> list[GateLevels]:
        delays, arrival, gates = self.circuit.kit.technology.delay.values(), 0.0, []
        delays["wire"] *= math.sqrt(sum(self.areas.values()))  # its depth is a share of one side
        for part, gate, depth in chain:
            if depth and (gate != "wire" or delays[gate]):
                seconds = depth * delays[gate] * delays["unit"]
                gates.append(
                    GateLevels(part, gate, 1 * depth, seconds, arrival := arrival + seconds)
                )
        return gates


def _priced(bits: Counts, prices: dict[str, float]) -> float:
    return sum(count * prices[kind] for kind, count in bits.items())
