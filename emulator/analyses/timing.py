"""How fast a machine can be clocked, where its time goes, and what an answer costs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from emulator.analyses.cycles import Pace, Span, chart_of, measure, pace_of
from emulator.analyses.outlines import outline_of
from emulator.api import Machine
from emulator.costs.estimates import CriticalPath, Estimate, Size, circuit_of
from emulator.costs.technology import read_technology
from emulator.display import Displayed
from emulator.program.quantities import hertz, with_prefix

CHARTED = False, True, False, False  # which frames are corrected


class StageTiming(NamedTuple):
    name: str
    formula: str
    cycles: int  # the most, where the data decide
    measured: int | None
    path_seconds: float
    joules: float
    operations: dict[str, float]  # in bits
    least_cycles: int


class Throughput(NamedTuple):
    formula: Pace
    measured: Pace | None
    frames_per_second: float
    bottleneck: str


@dataclass(frozen=True, repr=False)
class Timing(Displayed):
    """Cycles are exact. Delay, energy and area are estimates, from the technology's numbers."""

    cycles_per_answer: int
    cycles_per_correction: int  # the whole frame
    stages: list[StageTiming]
    answering: Throughput
    learning: Throughput  # if every frame is corrected
    technology: str
    assumptions: list[str]  # the technology's keys that have no source
    clock_hz: float
    max_clock_hz: float
    slack_seconds: float
    adders: str
    paths: dict[str, CriticalPath]  # for each kind of adder
    joules_per_answer: float
    joules_per_correction: float  # the whole frame
    storage_bits: dict[str, int]
    area: float
    area_unit: str
    areas: dict[str, float]
    memory_blocks: int
    chart: list[Span] = field(repr=False)
    size: Size = field(repr=False, compare=False)


def timing(machine: Machine) -> Timing:
    """Of a trained machine, or of its program alone; a large one of those is not measured."""
    technology = read_technology(machine.program.clock.technology)
    size, hardware = outline_of(machine)
    measured, clock = hardware and measure(hardware), float(hertz(size.program.clock.frequency))
    circuit = circuit_of(size, technology)
    estimate, operations, written = Estimate(circuit), circuit.operations(), size.formulas
    path = estimate.critical_path
    stages = [
        StageTiming(
            stage.name,
            written.get(stage.name, str(stage.latency)),
            stage.latency,
            measured.stages[place] if measured else None,
            path.by_stage[stage.name],
            estimate.joules(operations[stage.name]),
            dict(+operations[stage.name]),
            stage.least or stage.latency,
        )
        for place, stage in enumerate(size.stages)
    ]

    def throughput(learns: bool) -> Throughput:
        pace, bottleneck = pace_of(size, learns=learns)
        seen = (measured.learning if learns else measured.answering) if measured else None
        return Throughput(pace, seen, clock / pace.interval, bottleneck)

    answering, learning = throughput(False), throughput(True)
    forward = [stage.name for stage in size.stages if not stage.learns]
    return Timing(
        cycles_per_answer=answering.formula.latency,
        cycles_per_correction=learning.formula.latency,
        stages=stages,
        answering=answering,
        learning=learning,
        technology=technology.description or Path(size.program.clock.technology).name,
        assumptions=technology.unsourced(),
        clock_hz=clock,
        max_clock_hz=path.max_clock_hz,
        slack_seconds=1 / clock - path.seconds,
        adders=path.adders,
        paths={
            kind: Estimate(circuit_of(size, technology, kind)).critical_path
            for kind in ("ripple", "prefix")
        },
        joules_per_answer=sum(stage.joules for stage in stages if stage.name in forward),
        joules_per_correction=sum(stage.joules for stage in stages),
        storage_bits={name: bits for name, bits in circuit.storage().items() if bits},
        area=sum(estimate.areas.values()),
        area_unit=technology.area_unit,
        areas=estimate.areas,
        memory_blocks=circuit.blocks(),
        chart=chart_of(size, CHARTED),
        size=size,
    )


def clock_warning(size: Size) -> str | None:
    """Where the clock is too fast for the critical path."""
    keys = size.program.clock
    path = Estimate(circuit_of(size, read_technology(keys.technology))).critical_path
    if hertz(keys.frequency) <= path.max_clock_hz:
        return None
    return (
        f"the clock, {with_prefix(hertz(keys.frequency), 'Hz')}, is too fast: in "
        f"{Path(keys.technology).name} the {path.stage} stage allows about "
        f"{with_prefix(path.max_clock_hz, 'Hz')}. `neurocomputer timing` shows the path"
    )
