"""The smallest and slowest machine that keeps up with a sensor, confirmed by running it."""

import bisect
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, Context
from fractions import Fraction
from typing import Any

import numpy as np

from emulator.analyses.cycles import pace_of
from emulator.analyses.outlines import outline_of
from emulator.api import Machine
from emulator.costs.estimates import Estimate, Size, circuit_of
from emulator.costs.technology import read_technology
from emulator.display import Displayed
from emulator.engines.burst import BurstEngine
from emulator.engines.queue import SERVED, Queue, Stamps
from emulator.frames import Batch
from emulator.loader import examples
from emulator.loader.lessons import stored_examples
from emulator.program.quantities import hertz, seconds
from emulator.program.schema import Program
from emulator.sensors.arrivals import Arrivals
from emulator.sensors.opening import Opener
from emulator.sensors.own_data import has_own_data
from hardware_models.reinforcement import UNLABELLED
from hardware_models.vectors import Array

_FRAMES, _PERIODIC_FRAMES = 10_000, 100
_POISSON_LOAD = Fraction(9, 10)  # nearer to 1, the queue has no useful bound
_DIGITS = Context(6, ROUND_CEILING)


@dataclass(frozen=True)
class Design:
    """A machine that meets the demand by formula, and what a stream through it showed."""

    goal: str
    lanes: int
    clock_hz: float  # the lowest, rounded up to six digits
    max_clock_hz: float
    queue: int
    confirmed: bool  # no frame was dropped or late
    frames: int
    worst_latency_seconds: float
    accuracy: float | None
    accuracy_on: str | None


@dataclass(frozen=True, repr=False)
class Sizing(Displayed):
    """`designs` is empty where the technology cannot meet the demand; the first is the advice."""

    rate_hz: float
    arrivals: str
    deadline_seconds: float | None
    learns: bool
    designs: list[Design]
    best_rate_hz: float | None  # where there is no design: the most that any lanes allow
    best_latency_seconds: float | None


def _arrivals(program: Program, clock: Fraction, frames: int) -> Array:
    keys = program.clock.model_copy(update={"frequency": str(clock)})
    return Arrivals(program.model_copy(update={"clock": keys})).of(Batch(np.empty((frames, 0))))


def _rounded_up(clock: Fraction) -> Fraction:
    return Fraction(_DIGITS.divide(clock.numerator, clock.denominator))


def _lowest_clock(size: Size, learns: bool) -> Fraction:
    keys = size.program.sensor
    latency, interval = (
        pace_of(size, learns=False)[0].latency,
        pace_of(size, learns=learns)[0].interval,
    )
    load = _POISSON_LOAD if keys.arrivals == "poisson" else 1
    low = interval * hertz(keys.rate) / load
    if keys.deadline is None:
        return _rounded_up(low)
    deadline, places = seconds(keys.deadline), np.arange(_FRAMES) * interval
    low = _rounded_up(max(low, latency / deadline))

    def is_in_time(clock: Fraction) -> bool:
        early = _arrivals(size.program, clock, _FRAMES) - places  # Lindley's recursion
        return int((np.maximum.accumulate(early) - early).max()) + latency <= deadline * clock

    if keys.arrivals == "periodic" or is_in_time(low):
        return low
    while not is_in_time(high := 2 * low):
        low = high
    while high - low > high / 10**4:
        middle = _rounded_up((low + high) / 2)
        low, high = (low, middle) if is_in_time(middle) else (middle, high)
    return high


def _useful_lanes(inputs: int) -> Iterator[int]:
    """Each is the fewest for its count of cycles."""
    lanes = 1
    while (words := -(-inputs // lanes)) > 1:
        yield lanes
        lanes = -(-inputs // (words - 1))
    yield lanes


def size_for(
    machine: Machine,
    rate: Any = None,
    deadline: Any = None,
    *,
    learn: bool = False,
    data: Any = None,
) -> Sizing:
    """`rate` and `deadline` default to `[sensor]`'s. With `learn`, any frame may be corrected.

    The confirming stream shows `data`, or else the machine's test or training examples. An
    untrained machine with data of its own is trained first, on copies.
    """
    demand = {"sensor.rate": rate, "sensor.deadline": deadline}
    machine = machine.copy({key: value for key, value in demand.items() if value is not None})
    program, size = machine.program, outline_of(machine)[0]
    technology, choices = (
        read_technology(program.clock.technology),
        list(_useful_lanes(size.inputs)),
    )

    @functools.cache
    def lowest(lanes: int) -> Fraction:
        return _lowest_clock(size.with_lanes(lanes), learn)

    @functools.cache
    def highest(lanes: int) -> float:
        return Estimate(circuit_of(size.with_lanes(lanes), technology)).critical_path.max_clock_hz

    def fewest(limit: float | Fraction) -> int | None:
        place = 0
        while place < len(choices):
            allowed = min(limit, highest(choices[place]))
            if lowest(choices[place]) <= allowed:
                return choices[place]
            hope = min(limit, 1.25 * allowed)  # more lanes seldom shorten the path, and never much
            place = bisect.bisect_left(choices, True, place + 1, key=lambda n: lowest(n) <= hope)
        return None

    own = size.given_lanes
    goals = {
        "fewest lanes at up to this clock": fewest(hertz(program.clock.frequency)),
        "fewest lanes at any clock": fewest(math.inf),
        "lowest clock on these lanes": own if lowest(own) <= highest(own) else None,
    }
    chosen: dict[int, str] = {}
    for goal, lanes in goals.items():
        if lanes:
            chosen.setdefault(lanes, goal)
    if (
        chosen
        and has_own_data(program)
        and not (machine.is_wired or size.is_narrowed or size.is_stale)
    ):
        machine.train()  # once, as lanes will not change what it learns
    paces = {n: size.with_lanes(n) for n in ([] if chosen else choices[:: 1 + len(choices) // 200])}
    return Sizing(
        float(hertz(program.sensor.rate)),
        program.sensor.arrivals,
        None if program.sensor.deadline is None else float(seconds(program.sensor.deadline)),
        learn,
        [
            _confirmed(
                machine.copy({size.lanes_key: lanes}),
                goal,
                lanes,
                lowest(lanes),
                highest(lanes),
                learn,
                data,
            )
            for lanes, goal in chosen.items()
        ],
        max(
            (highest(n) / pace_of(each, learns=learn)[0].interval for n, each in paces.items()),
            default=None,
        ),
        min(
            (pace_of(each, learns=False)[0].latency / highest(n) for n, each in paces.items()),
            default=None,
        ),
    )


def _shown(machine: Machine, data: Any) -> tuple[examples.Examples | None, str | None]:
    if data is not None:
        hardware = machine.hardware
        opener = Opener(hardware.program, hardware.intake.layout, hardware.classes.labels)
        frames, labels = data if isinstance(data, tuple) else (data, None)
        return examples.for_testing(hardware, opener.open(frames, labels)), "the data given"
    if not machine.is_wired:
        return None, None
    if machine.run.tested_on:
        return machine.run.tested_on, "test examples"
    stored = stored_examples(machine.run)
    return stored, "training examples" if stored else None


def _confirmed(
    machine: Machine, goal: str, lanes: int, clock: Fraction, limit: float, learn: bool, data: Any
) -> Design:
    if not machine.is_wired and has_own_data(machine.program):
        machine.train()
    (shown, source), keys = _shown(machine, data), machine.program.sensor
    hardware = machine.outline().reprogrammed(machine.outline().program)
    if shown is None:
        lines, labels = hardware.intake.blank(1), np.zeros(1, np.int32)
    else:
        lines, labels = shown.lines, shown.labels
    distinct = min(len(labels), _FRAMES)
    frames = max(distinct, _PERIODIC_FRAMES if keys.arrivals == "periodic" else _FRAMES)
    rows = np.resize(np.arange(distinct) * len(labels) // distinct, frames)
    arrived = _arrivals(machine.program, clock, frames)

    def stream(capacity: int) -> tuple[Stamps, int, Array]:
        queue, stamps = Queue.empty(capacity, "drop-newest", 0), Stamps.for_arrivals(arrived)
        reply = BurstEngine(hardware.copy(), lines[rows]).stream(
            queue, stamps, 0, labels[rows] if learn else None, None, drain=True, sums=False
        )
        return stamps, int(queue.state[SERVED]), reply.answers

    depth = 0 if keys.arrivals == "periodic" else int(stream(frames)[0].depth.max())
    stamps, served, answers = stream(depth)
    worst = int((stamps.answered[:served] - arrived[stamps.rows[:served]]).max()) / clock
    is_right = (answers == labels[rows])[:distinct][labels[rows][:distinct] != UNLABELLED]
    return Design(
        goal,
        lanes,
        float(clock),
        limit,
        depth,
        served == frames and (keys.deadline is None or worst <= seconds(keys.deadline)),
        frames,
        float(worst),
        float(is_right.mean()) if shown and hardware.classes.are_taught else None,
        source,
    )
