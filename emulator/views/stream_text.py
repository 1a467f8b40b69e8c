"""A stream's report and answers as text."""

import dataclasses
from typing import IO, Any

from emulator.api import StreamReport, TimedAnswers
from emulator.errors import counted
from emulator.program.quantities import with_prefix
from emulator.views.sheets import Sheet, answer_columns, as_cell
from emulator.views.summaries import accuracy_text

_COLUMNS = (
    "label arrival_cycle start_cycle decide_cycle latency_cycles arrival_seconds "
    "latency_seconds corrected"
)


class AnswerSheet:
    """A row for each processed frame, flushed as it comes. Dropped frames leave gaps in `frame`."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._sheet: Sheet | None = None  # so that a refused source prints nothing

    def add(self, timed: TimedAnswers) -> None:
        answers = answer_columns(timed.hardware, timed.answers, timed.values)
        self._sheet = self._sheet or Sheet(self._file, ["frame", *answers, *_COLUMNS.split()])
        cells = {label: as_cell(label) for label in (*timed.hardware.classes.labels, None)}
        labels = map(cells.get, timed.labels.tolist())
        cycles = timed.arrived, timed.started, timed.decided, timed.latency
        seconds = timed.arrived / timed.frequency, timed.latency / timed.frequency
        numbers = (each.tolist() for each in (*cycles, *seconds, timed.corrected.astype(int)))
        self._sheet.add(timed.frames.tolist(), *answers.values(), labels, *numbers)
        self._file.flush()


def stream_facts(report: StreamReport, *, learn: bool) -> dict[str, str]:
    def as_time(cycles: float) -> str:
        return with_prefix(cycles / report.frequency, "s")

    reasons = "".join(
        f" ({count / report.offered:.1%}): {why}" for why, count in report.drop_reasons.items()
    )
    latency, clock = report.latency_cycles, with_prefix(report.frequency, "Hz")
    shown = [name for name in ("min", "p50", "p90", "p99", "max") if name in latency]
    facts = {
        "offered": f"{counted(report.offered, 'frame')}, {report.pace}",
        "processed": f"{report.processed:,}",
        "dropped": f"{report.dropped:,}{reasons}",
        "still waiting": report.in_flight and f"{report.in_flight:,}, when Ctrl-C ended the stream",
        "peak queue": f"{report.peak_queue:,}",
        "latency": ", ".join(f"{name} {as_time(latency[name])}" for name in shown),
        "  in cycles": ", ".join(f"{name} {latency[name]:,}" for name in shown),
        "missed deadlines": report.missed_deadlines is not None and f"{report.missed_deadlines:,}",
        "emulated time": f"{as_time(report.cycles)}, {counted(report.cycles, 'cycle')} at {clock}",
        "running " * learn
        + ("accuracy" if report.hardware.classes.are_taught else "result"): report.score
        and accuracy_text(report.score),
        "corrections": learn and f"{report.corrections:,}",
        "lost updates": report.lost_updates and f"{report.lost_updates:,}",
        "events": report.events
        and f"{report.events['binned']:,} binned, {report.events['dropped']:,} dropped",
        "inputs out of range": report.outside_range and f"{report.outside_range:,}",
        "overflows": (report.weight_overflows or report.accumulator_overflows)
        and (
            f"{report.weight_overflows:,} in weights, {report.accumulator_overflows:,} in "
            "accumulators"
        ),
    }
    if len(report.recordings) == 1:
        facts["answer, summed"] = str(report.recordings[0].answer)
    facts["part"] = f"{'busy':>9}{'stalled':>9}{'idle':>9}"
    for name, part in report.parts.items():
        facts[f"  {name}"] = "".join(f"{cycles / max(1, report.cycles):>9.2%}" for cycles in part)
    return {name: str(text) for name, text in facts.items() if text}


def stream_object(report: StreamReport) -> dict[str, Any]:
    plain = {
        each.name: getattr(report, each.name) for each in dataclasses.fields(report) if each.compare
    }
    return plain | {
        "accuracy": report.accuracy,
        "recording_accuracy": report.recording_accuracy,
        "score": report.score and dataclasses.asdict(report.score),
        "parts": {name: part._asdict() for name, part in report.parts.items()},
        "recordings": [each._asdict() for each in report.recordings],
    }
