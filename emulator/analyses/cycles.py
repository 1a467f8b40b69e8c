"""A frame's cycles: by formula, and as the event engine is seen to take them."""

from typing import NamedTuple

import numpy as np

from emulator.costs.dimensions import Dimensions
from emulator.engines.event import EventEngine, time_stages
from emulator.engines.queue import Queue, Stamps
from emulator.machine.hardware import Hardware, sequencer_for
from emulator.machine.schedule import Ports
from emulator.program.reading import changed
from hardware_models.counters import new_counters

_TRIAL_FRAMES = 6


class Pace(NamedTuple):
    """In cycles, with frames always waiting."""

    latency: int  # of a frame in an empty machine; when learning, to the end of its update
    interval: int  # from one answer to the next


class Measured(NamedTuple):
    stages: list[int]
    answering: Pace
    learning: Pace


class Span(NamedTuple):
    frame: int
    stage: str
    start: int
    cycles: int


def formulas(size: Dimensions) -> dict[str, str]:
    keys, front_end = size.program.decision, size.front_end
    row, sampling = f"ceil({size.inputs:,}/{keys.lanes:,})", ""
    if front_end:
        spectrum = [front_end.points // 2 * front_end.points.bit_length()] * bool(front_end.bands)
        passes = (
            f"ceil({each:,}/{front_end.lanes:,})" for each in [2 * front_end.window, *spectrum]
        )
        sampling = f"{front_end.channels} × ({' + '.join(passes)})"
    return {
        "front end": sampling,
        "sum": row + f" + {keys.tree_registers}" * bool(keys.tree_registers),
        "update": row,
    }


def pace_of(size: Dimensions, *, learns: bool) -> tuple[Pace, str]:
    """And its bottleneck. When learning, every frame is taken to be corrected."""
    stages = [stage for stage in size.stages if learns or stage.phase == "forward"]
    latency, pipeline = sum(stage.latency for stage in stages), size.program.pipeline
    holds = {stage.name: stage.interval if pipeline else stage.latency for stage in stages}
    if pipeline and learns and not size.is_stale:
        holds["sum, decide and update"] = sum(stage.latency for stage in stages[-3:])
    slowest = max(holds, key=lambda name: (holds[name], name == "sum"))
    return Pace(latency, holds[slowest] if pipeline else latency), slowest


def measure(hardware: Hardware) -> Measured:
    """On a copy, whose margin is so wide that every labelled frame is corrected."""
    retina = hardware.intake.retina
    lines = retina.signals_for(np.zeros((_TRIAL_FRAMES, 0)))
    lines.rows[:] = 0
    worst = hardware.decision.worst_sum(hardware.room_ahead(lines[:0]).peak)
    keys = {"training.margin": min(2**60, 2**63 - 1 - worst), "decision.threshold": 0}
    trial = hardware.reprogrammed(changed("", hardware.program, keys, wired=False))
    trial.decision.registers[:] = 0
    labels, paces = np.zeros(_TRIAL_FRAMES, np.int32), []
    for taught in (None, labels):
        stamps = Stamps.for_arrivals(np.zeros(_TRIAL_FRAMES, np.int64))
        EventEngine(trial, lines).stream(
            Queue.empty(0, "stall", 0), stamps, 0, taught, None, drain=True, sums=False
        )
        trial.drain()
        paces.append(Pace(int(stamps.finished[0]), int(stamps.answered[-1] - stamps.answered[-2])))
    ports = Ports(np.empty(_TRIAL_FRAMES, np.int32), new_counters(), labels)
    return Measured(time_stages(trial.connect(trial.ahead(lines), ports, live=True)), *paces)


def chart_of(size: Dimensions, corrected: tuple[bool, ...]) -> list[Span]:
    """Where labelled frames are in each cycle, one after another."""
    stages, early = size.stages, len(size.stages) - 3
    free, stalled = np.zeros((2, early + 2), np.int64)
    labels = np.zeros(len(corrected), np.int32)
    sequencer = sequencer_for(size.program, stages, labels, free, stalled)
    spans, cycle = [], 0
    for frame, is_corrected in enumerate(corrected):
        sequencer.step(frame, cycle)
        for place, stage in enumerate(stages if is_corrected else stages[:-1]):
            spans.append(Span(frame, stage.name, cycle, stage.latency))
            waits = size.program.pipeline and place < early
            cycle = int(free[place]) if waits else cycle + stage.latency
        cycle = sequencer.admit_next(frame, cycle)
    return spans
