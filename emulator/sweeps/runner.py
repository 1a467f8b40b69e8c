"""Running a sweep: what is left to do, on which workers, and where the results go."""

import contextlib
import tempfile
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from emulator.errors import InputError, quoted
from emulator.files import PathLike
from emulator.limits import require_at_most
from emulator.loader.results import Interrupted
from emulator.sweeps.logbook import Logbook
from emulator.sweeps.plans import Given, Plan, Point, plan_sweep
from emulator.sweeps.points import Result, failure
from emulator.sweeps.results import Sweep

MAX_WORKERS = 1024


class SweepProgress(NamedTuple):
    done: int  # points, the failed and the resumed among them
    total: int
    failed: int
    resumed: int
    has_workers: bool


OnProgress = Callable[[SweepProgress], None]


def sweep(
    program: Given,
    vary: Mapping[str, Any] | None = None,
    *,
    seeds: int | Iterable[int] | None = None,
    overrides: Mapping[str, Any] | None = None,
    data: Any = None,
    test: Any = None,
    out: PathLike | None = None,
    restart: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Sweep:
    """Train a machine for each combination of the values in `vary`, and each seed.

    `program` is as for `build`, or a sweep file. `seeds` lists them, or counts from the program's
    own. `data` and `test` are paths, or pairs (frames, labels). With `out`, results are written as
    they come, and those that are already there are not worked out again.
    """
    with tempfile.TemporaryDirectory(prefix="neurocomputer-") as scratch:
        files = {
            f"training.{key}": _as_file(given, Path(scratch, key))
            for key, given in (("data", data), ("test", test))
            if given is not None
        }
        plan = plan_sweep(program, vary, seeds, {**(overrides or {}), **files})
        return run_sweep(
            plan,
            out,
            restart=restart,
            workers=workers,
            scheduler=scheduler,
            on_progress=on_progress,
        )


def _as_file(given: Any, folder: Path) -> PathLike:
    if isinstance(given, str | Path):
        return given
    folder.mkdir()
    arrays = given if isinstance(given, tuple) and len(given) == 2 else (given,)
    for name, each in zip(("frames", "labels"), arrays, strict=False):
        try:
            array = np.asarray(each)
            array = np.array(array.tolist()) if array.dtype == object else array
            np.save(folder / f"{name}.npy", array, allow_pickle=False)
        except ValueError:
            raise InputError(f"a sweep's {name} must be an array of numbers or text") from None
    return folder / "frames.npy"


def run_sweep(
    plan: Plan,
    out: PathLike | None = None,
    *,
    restart: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    on_progress: OnProgress | None = None,
) -> Sweep:
    if workers is not None:
        if scheduler:
            raise InputError(
                "a scheduler brings its own workers: give it or their number, not both"
            )
        if not isinstance(workers, int | np.integer) or workers < 1:
            raise InputError(f"workers must be a whole number from 1, got {quoted(workers)}")
        require_at_most(workers, MAX_WORKERS, "workers")
    logbook = Logbook(Path(out), plan, restart=restart) if out is not None else None
    results = logbook.results if logbook else {}
    copies = Counter(point.fingerprint for point in plan.points)  # settings can make one program
    resumed = sum(map(copies.__getitem__, results))
    refused = [point for point in plan.points if point.setting.refusal]
    results |= {point.fingerprint: failure(point.setting.refusal or "") for point in refused}
    waiting = {each.fingerprint: each for each in plan.points if each.fingerprint not in results}
    done, failed = resumed + len(refused), len(refused)

    def report(has_workers: bool = True) -> None:
        if on_progress:
            on_progress(SweepProgress(done, len(plan.points), failed, resumed, has_workers))

    try:
        report()
        ending = _as_they_end(list(waiting.values()), workers, scheduler, lambda: report(False))
        with contextlib.closing(ending):
            for point, result in ending:
                results[point.fingerprint] = result
                if logbook:
                    logbook.add(point)
                done += copies[point.fingerprint]
                failed += copies[point.fingerprint] * (result["status"] != "ok")
                report()
    except KeyboardInterrupt:
        raise Interrupted(Sweep(plan, results, resumed)) from None
    finally:
        if logbook:
            logbook.write()
    if not (found := Sweep(plan, results, resumed)).has_results:
        raise InputError(f"every point failed: {found.failed[0]['error']}")
    return found


def _as_they_end(
    points: list[Point], workers: int | None, scheduler: str | None, on_idle: Callable[[], None]
) -> Generator[tuple[Point, Result], None, None]:
    if points and scheduler:
        from emulator.sweeps.cluster import run_on_cluster

        yield from run_on_cluster(points, scheduler, on_idle)
    elif points:
        from emulator.sweeps.local import run_locally

        yield from run_locally(points, workers)
