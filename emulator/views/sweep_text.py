"""A sweep as text, as JSON and as a summary in CSV."""

import datetime
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from emulator.cells import Sheet
from emulator.errors import InputError, counted
from emulator.files import replacing
from emulator.program.quantities import with_prefix
from emulator.sweeps.logbook import cell_of, header_of
from emulator.sweeps.results import COSTS, SHARES, Sweep
from emulator.sweeps.runner import SweepProgress
from emulator.sweeps.values import as_text
from emulator.views.timing_text import table_lines

_MOST_ROWS, _MOST_NOTES = 60, 10


class ProgressText:
    """The pace is taken from the first result on, as that one waits for workers and compiling."""

    def __init__(self) -> None:
        self._before: int | None = None  # points that were done at the start
        self._first: tuple[float, int] | None = None

    def __call__(self, now: SweepProgress) -> str:
        text = f"{now.done:,} of {counted(now.total, 'point')}"
        text += f", {now.failed:,} failed" * bool(now.failed)
        self._before = now.done if self._before is None else self._before
        if not now.has_workers:
            return f"{text}; waiting for a worker"
        if self._first is None:
            self._first = (time.monotonic(), now.done) if now.done > self._before else None
            return text
        pace = (time.monotonic() - self._first[0]) / (now.done - self._first[1])
        left = datetime.timedelta(seconds=round(pace * (now.total - now.done)))
        return f"{text}; about {left} to go"


def notes(found: Sweep) -> list[str]:
    """What was resumed, what was left out of the data, and each reason for a failure."""
    by_reason = defaultdict(list)
    for row in found.failed:
        by_reason[row["error"]].append(row)
    failures = []
    for reason, (first, *others) in by_reason.items():
        point = " ".join(f"{key}={as_text(first[key])}" for key in [*found.plan.keys, "seed"])
        failures.append(f"failed, {point}{f' and {len(others):,} more' * bool(others)}: {reason}")
    of_data = list(dict.fromkeys(row["notes"] for row in found.rows if row["notes"]))
    return [
        *[f"{counted(found.resumed, 'point')} kept from before"] * bool(found.resumed),
        *of_data[:_MOST_NOTES],
        *failures[:_MOST_NOTES],
        *[f"{len(found.failed):,} failed in all"] * (len(failures) > _MOST_NOTES),
    ]


def summary_lines(found: Sweep, measure: str | None) -> Iterator[str]:
    measure, keys, rows = found.measure_named(measure), found.plan.keys, found.summary(measure)
    form = ".2%" if measure in SHARES else ",.0f" if rows[0]["mean"] >= 1000 else ".4g"
    shown = rows if len(rows) <= _MOST_ROWS else [row for row in rows if row["front_all"]]
    heading = [*keys, "seeds", measure, "95% interval", "bits", "cycles", "energy", "front"]
    cells = [
        [
            *(as_text(row[key]) for key in keys),
            row["seeds"],
            format(row["mean"], form),
            None if row["low"] is None else f"{row['low']:{form}} to {row['high']:{form}}",
            round(row["storage_bits"]),
            round(row["cycles_per_answer"]),
            with_prefix(row["joules_per_answer"], "J", 3),
            " ".join(cost for cost in COSTS if row[f"front_{cost}"]) or "joint" * row["front_all"],
        ]
        for row in shown[:_MOST_ROWS]
    ]
    yield from table_lines(heading, cells, len(keys))
    if len(rows) > _MOST_ROWS:
        yield f"{len(cells)} of {len(rows):,} settings, from the front; --summary FILE writes all"


def sweep_object(found: Sweep, measure: str | None) -> dict[str, Any]:
    is_whole = len(found.rows) == len(found.plan.points)
    return {
        "points": len(found.plan.points),
        "finished": len(found.rows) - len(found.failed),
        "failed": len(found.failed),
        "resumed": found.resumed,
        "interrupted": not is_whole,
        "keys": found.plan.keys,
        "seeds": found.plan.seeds,
        "rows": found.rows,
        "summary": found.summary(measure) if is_whole else [],
    }


def require_no_other_file(path: Path) -> None:
    if (header := header_of(path)) and header[-1] != "front_all":
        raise InputError(
            f"{path}: is not a sweep's summary, so it is left alone; choose another name"
        )


def write_summary(found: Sweep, measure: str | None, path: Path) -> None:
    rows, keys = found.summary(measure), found.plan.keys
    columns = (
        ["" if row[name] is None and name not in keys else cell_of(row[name]) for row in rows]
        for name in rows[0]
    )
    with replacing(path, "w") as file:
        Sheet(file, list(rows[0])).add(*columns)
