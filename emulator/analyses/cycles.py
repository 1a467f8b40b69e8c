"""A frame's cycles: by formula, and as the event engine is seen to take them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from emulator.costs.estimates import Size
from emulator.engines.event import EventEngine, time_stages
from emulator.engines.queue import Queue, Stamps
from emulator.machine.hardware import Hardware, sequencer_for
from emulator.machine.intake import Intake
from emulator.machine.schedule import Ports
from emulator.program.reading import changed
from hardware_models import noise
from hardware_models.counters import new_counters
from hardware_models.signals import Signals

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


def pace_of(size: Size, *, learns: bool) -> tuple[Pace, str]:
    """And its bottleneck. When learning, every frame is taken to be corrected."""
    stages = [stage for stage in size.stages if learns or not stage.learns]
    latency, pipeline = sum(stage.latency for stage in stages), size.program.pipeline
    holds = {stage.name: stage.interval if pipeline else stage.latency for stage in stages}
    if pipeline and learns and not size.is_stale:
        holds["sum, decide and update"] = sum(stage.latency for stage in stages[-3:])
    slowest = max(holds, key=lambda name: (holds[name], name == "sum"))
    return Pace(latency, holds[slowest] if pipeline else latency), slowest


def measure(hardware: Hardware) -> Measured:
    """On a copy that corrects every frame it can. Where cycles vary, it gives the most seen."""
    trial, lines = (_eager_network if hardware.network else _eager_perceptron)(hardware)
    labels, paces, fresh = np.zeros(len(lines), np.int32), [], trial.copy()
    for taught in (None, labels):
        stamps = Stamps.for_arrivals(np.zeros(len(lines), np.int64))
        EventEngine(trial, lines).stream(
            Queue.empty(0, "stall", 0), stamps, 0, taught, None, drain=True, sums=False
        )
        trial.drain()
        whole, gaps = (
            stamps.finished - stamps.started,
            np.diff(stamps.started if hardware.is_rerun else stamps.answered),
        )
        paces.append(
            Pace(
                int(whole.max() if hardware.is_rerun else whole[0]),
                int(max(gaps.max(), whole.max()) if hardware.is_rerun else gaps[-1]),
            )
        )
    ports = Ports(np.empty(len(lines), np.int32), new_counters(), labels)
    return Measured(
        time_stages(fresh.connect(fresh.ahead(lines), ports, live=True), len(lines)), *paces
    )


def _eager_perceptron(hardware: Hardware) -> tuple[Hardware, Signals]:
    lines = hardware.intake.blank(_TRIAL_FRAMES)
    if hardware.is_rerun:
        return _eager_physical(hardware)
    worst = hardware.decision.worst_sum(hardware.room_ahead(lines[:0]).peak)
    keys = {"training.margin": min(2**60, 2**63 - 1 - worst), "decision.threshold": 0}
    trial = hardware.reprogrammed(changed("", hardware.program, keys, wired=False))
    trial.core.registers[:] = 0
    return trial, lines


def _eager_physical(hardware: Hardware) -> tuple[Hardware, Signals]:
    """New, whole and forced to learn, on frames of noise."""
    own = (f"training.{key}" for key in (*hardware.decision.kind.keys, "options", "system"))
    keys = {**dict.fromkeys(own), "faults": None, "training.rule": "forced"}
    intake = replace(hardware.intake, program=changed("", hardware.program, keys, wired=False))
    wires = hardware.association.plugboard.wires if hardware.association else None
    return Hardware(intake, hardware.classes, wires), _noise_on(intake)


def _eager_network(hardware: Hardware) -> tuple[Hardware, Signals]:
    """Untrained, with every layer learning, on frames of noise."""
    keys = {"layers.during": None, "layers.tolerance": None}
    intake = replace(hardware.intake, program=changed("", hardware.program, keys, wired=False))
    return Hardware(intake, hardware.classes), _noise_on(intake)


def _noise_on(intake: Intake) -> Signals:
    draws = noise.uniform(noise.stream_key(0, "timing"), _TRIAL_FRAMES, intake.width)
    levels = np.where(
        np.arange(intake.width) < intake.retina.lines, (draws < 0.6) * intake.retina.top_level, 1
    )
    if intake.width == intake.retina.lines and intake.retina.is_on_off:
        lines = intake.blank(_TRIAL_FRAMES)
        intake.retina.convert(
            np.where(draws[:, : intake.retina.cells] < 0.6, intake.retina.high, intake.retina.low),
            lines.rows,
        )
        return lines
    return Signals.holding(levels, intake.width)


def chart_of(size: Size, corrected: tuple[bool, ...]) -> list[Span]:
    """Where labelled frames are in each cycle, one after another."""
    stages, early = size.stages, len(size.early)
    free, stalled = np.zeros((2, early + 2), np.int64)
    labels = np.zeros(len(corrected), np.int32)
    sequencer = sequencer_for(size.program, stages, labels, free, stalled)
    spans, cycle = [], 0
    for frame, is_corrected in enumerate(corrected):
        sequencer.step(frame, cycle)
        for place, stage in enumerate(each for each in stages if is_corrected or not each.learns):
            spans.append(Span(frame, stage.name, cycle, stage.latency))
            waits = size.program.pipeline and place < early
            cycle = int(free[place]) if waits else cycle + stage.latency
        cycle = sequencer.admit_next(frame, cycle)
    return spans
