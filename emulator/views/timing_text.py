"""Timing and sizing, as text for people and as objects for `--json`."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from emulator.analyses.cycles import Span
from emulator.analyses.sizing import Sizing
from emulator.analyses.timing import CHARTED, StageTiming, Timing
from emulator.errors import counted, printable
from emulator.program.quantities import with_prefix

_CHART_WIDTH = 84


def table_lines(
    heading: Sequence[str], rows: Sequence[Sequence[object]], words: int = 1
) -> Iterator[str]:
    """The first `words` columns are set to the left."""
    cells = [[_cell(each) for each in row] for row in (heading, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        placed = (
            each.ljust(width) if place < words else each.rjust(width)
            for place, (each, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(placed).rstrip()
    yield ""


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else printable(value)


def _time(seconds: float) -> str:
    return with_prefix(float(f"{seconds:.3g}"), "s")


def _energy(joules: float) -> str:
    return with_prefix(float(f"{joules:.3g}"), "J")


def _limit(hertz: float) -> str:
    return with_prefix(float(f"{hertz:.3g}"), "Hz")


def _cycles(stage: StageTiming) -> str:
    return f"{stage.least_cycles:,} to " * (stage.least_cycles < stage.cycles) + f"{stage.cycles:,}"


def timing_lines(timing: Timing) -> Iterator[str]:
    size, path, clock = timing.size, timing.paths[timing.adders], with_prefix(timing.clock_hz, "Hz")
    yield f"{size.summary}; {clock} in {printable(timing.technology)}"
    yield ""
    yield from table_lines(
        ["stage", "formula", "cycles", "measured", "longest path", "energy"],
        [
            (
                *stage[:2],
                _cycles(stage),
                stage.measured,
                _time(stage.path_seconds),
                _energy(stage.joules),
            )
            for stage in timing.stages
        ],
        2,
    )
    modes = {
        "answering": (timing.answering, timing.joules_per_answer),
        "learning, all corrected": (timing.learning, timing.joules_per_correction),
    }
    yield from table_lines(
        [
            "a frame",
            "bottleneck",
            "cycles",
            "measured",
            "time",
            "interval",
            "measured",
            "rate",
            "energy",
        ],
        [
            (
                *(name, mode.bottleneck, mode.formula.latency),
                *(
                    mode.measured and mode.measured.latency,
                    _time(mode.formula.latency / timing.clock_hz),
                ),
                *(mode.formula.interval, mode.measured and mode.measured.interval),
                *(with_prefix(mode.frames_per_second, "Hz"), _energy(joules)),
            )
            for name, (mode, joules) in modes.items()
        ],
        2,
    )
    yield from _chart(timing.chart, [stage.name for stage in timing.stages])
    yield from table_lines(
        [
            f"critical path: {path.stage}, {path.adders} adders",
            "gate",
            "levels",
            "delay",
            "arrival",
        ],
        [
            (
                each.part,
                each.gate,
                "" if each.gate in ("wire", "memory") else int(each.levels),
                *map(_time, each[3:]),
            )
            for each in path.gates
        ],
        2,
    )
    yield from table_lines(
        ["adders", "critical stage", "path", f"slack at {clock}", "highest clock"],
        [
            (
                kind,
                each.stage,
                _time(each.seconds),
                _time(1 / timing.clock_hz - each.seconds),
                _limit(each.max_clock_hz),
            )
            for kind, each in timing.paths.items()
        ],
        2,
    )
    areas = [
        (part, round(area))
        for part, area in (*timing.areas.items(), ("in all", timing.area))
        if area
    ]
    yield from table_lines(["area", timing.area_unit], areas)
    stored = ", ".join(f"{bits:,} bits of {name}" for name, bits in timing.storage_bits.items())
    yield f"Storage: {stored}" + f", in {counted(timing.memory_blocks, 'memory block')}" * bool(
        timing.memory_blocks
    )
    yield (
        "Cycles are exact. Delay, energy and area are estimates; "
        f"{len(timing.assumptions)} of the technology's numbers are assumptions."
    )
    if any(stage.least_cycles < stage.cycles for stage in timing.stages):
        yield "Where the data decide, totals take the most cycles; measuring used frames of noise."
    if timing.answering.measured is None:
        yield "The machine is too large to wire just for measuring: a saved run of it is measured."
    if timing.slack_seconds < 0:
        yield f"The clock is too fast for {timing.adders} adders."


def _chart(spans: list[Span], stages: list[str]) -> Iterator[str]:
    cycles = max(span.start + span.cycles for span in spans)
    each, width = -(-cycles // _CHART_WIDTH), max(map(len, stages))
    corrected = ", ".join(str(frame) for frame, is_so in enumerate(CHARTED) if is_so)
    yield (
        f"{len(CHARTED)} labelled frames, of which frame {corrected} is corrected, take "
        f"{counted(cycles, 'cycle')}. A column is {counted(each, 'cycle')}."
    )
    for stage in stages:
        row = ["·"] * -(-cycles // each)
        for frame, _, start, length in (span for span in spans if span.stage == stage):
            for column in range(start // each, (start + length - 1) // each + 1):
                row[column] = str(frame)
        yield f"{stage:<{width}}  {''.join(row)}"
    yield ""


def sizing_lines(sizing: Sizing) -> Iterator[str]:
    deadline = sizing.deadline_seconds
    within = "" if deadline is None else f", each answered within {with_prefix(deadline, 's')}"
    yield ""
    yield (
        f"For {sizing.arrivals} frames at {with_prefix(sizing.rate_hz, 'Hz')}{within}"
        f"{', while learning' * sizing.learns}:"
    )
    if not sizing.designs:
        yield (
            "No count of lanes meets that in this technology. The most is about "
            f"{_limit(sizing.best_rate_hz or 0)}, and the least latency about "
            f"{_time(sizing.best_latency_seconds or 0)}. A [pipeline] or decision.tree_registers "
            "may help."
        )
        return
    first = sizing.designs[0]
    yield from table_lines(
        ["", "lanes", "lowest clock", "highest", "queue", "worst latency", "accuracy", "confirmed"],
        [
            (
                *(
                    each.goal,
                    each.lanes,
                    with_prefix(each.clock_hz, "Hz", 6),
                    _limit(each.max_clock_hz),
                ),
                *(each.queue, with_prefix(each.worst_latency_seconds, "s")),
                None if each.accuracy is None else f"{each.accuracy:.2%}",
                "yes" if each.confirmed else "NO",
            )
            for each in sizing.designs
        ],
    )
    yield f"Each ran a stream of {first.frames:,} frames: {first.accuracy_on or 'blank ones'}."


def as_object(value: Any) -> Any:
    """For JSON, with the names of fields."""
    if dataclasses.is_dataclass(value):
        fields = (each.name for each in dataclasses.fields(value) if each.compare)
        return {name: as_object(getattr(value, name)) for name in fields}
    if isinstance(value, dict) or hasattr(value, "_asdict"):
        pairs = value if isinstance(value, dict) else value._asdict()
        return {name: as_object(each) for name, each in pairs.items()}
    return list(map(as_object, value)) if isinstance(value, list) else value
