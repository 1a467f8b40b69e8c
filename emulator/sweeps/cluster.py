"""Running points on a Dask cluster, whose workers need no shared disk."""

import contextlib
import functools
import itertools
import shutil
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

from emulator.errors import InputError
from emulator.extras import require
from emulator.limits import require_at_most
from emulator.sweeps.inputs import Input, emulator_digest
from emulator.sweeps.plans import Point
from emulator.sweeps.points import DIED, Result, failure, reason_of, run_point

MAX_SENT_BYTES = 2**30  # of one input, which the scheduler holds in memory
_CONNECT_SECONDS, _CLOSE_SECONDS = 10, 2
_IN_FLIGHT = 2048  # points; more would only slow the scheduler
_AT_ONCE, _PAUSE = 64, 0.02  # points handed in between looks at the results, and seconds
_unpacking = threading.Lock()


class Parcel:
    """An input's files. A worker unpacks them once, and they go when Dask lets go of the parcel."""

    def __init__(self, path: Path, files: dict[str, bytes]) -> None:
        self.path, self._files = path, files
        self._folder: Path | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Parcel, (self.path, self._files)

    def __sizeof__(self) -> int:
        return sum(map(len, self._files.values()))

    def unpacked(self, scratch: str) -> Path:
        with _unpacking:
            if self._folder is None:
                folder = Path(tempfile.mkdtemp(prefix="neurocomputer-", dir=scratch))
                weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
                for name, contents in self._files.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(contents)
                self._folder = folder
        return self._folder / self.path.name


def _dask() -> Any:
    return require("distributed", "a sweep on a scheduler")


def _run_with(version: str, point: Point, *parcels: Parcel) -> Result:
    if version != emulator_digest():
        return failure("its worker has another version of neurocomputer")
    scratch = _dask().get_worker().local_directory
    return run_point(point, {parcel.path: parcel.unpacked(scratch) for parcel in parcels})


def _send(client: Any, given: Input) -> Any:
    """As a task, which the scheduler can give out again; scattered data dies with its worker."""
    paths = given.files()
    size = sum(path.stat().st_size for path in paths)
    require_at_most(size, MAX_SENT_BYTES, f"{given.path.name}: bytes to send to a cluster")
    files = {path.relative_to(given.path.parent).as_posix(): path.read_bytes() for path in paths}
    given.require_unchanged()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(functools.partial(Parcel, given.path, files), pure=False)


@contextlib.contextmanager
def _connected(address: str) -> Iterator[Any]:
    dask = _dask()
    try:
        dask.comm.get_address_host(address)  # a client for a malformed one is slow to close
        client = dask.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there: {error}") from None
    try:
        _require_same_version(client, address)
        yield client
    finally:
        with contextlib.suppress(Exception):  # one that has lost its scheduler can fail to close
            client.close(timeout=_CLOSE_SECONDS)


def _require_same_version(client: Any, address: str) -> None:
    try:
        versions = {client.run_on_scheduler(emulator_digest)}
        versions |= {*client.run(emulator_digest, on_error="ignore").values()}
    except Exception as error:  # whatever the other side raised, such as an ImportError
        raise InputError(f"{address}: the cluster cannot run neurocomputer: {error}") from None
    if versions != {emulator_digest()}:
        raise InputError(f"{address}: the cluster has another version of neurocomputer")


def run_on_cluster(
    points: list[Point], address: str, on_no_workers: Callable[[], None]
) -> Generator[tuple[Point, Result], None, None]:
    """Each point as it ends."""
    dask = _dask()
    with _connected(address) as client:
        inputs = {each for point in points for each in point.setting.inputs}
        try:
            parcels = {each: _send(client, each) for each in inputs}
            as_they_end = functools.partial(_as_they_end, client, parcels, on_no_workers)
            suspects = []
            for point, result in as_they_end(points):
                if result is None:
                    suspects.append(point)
                else:
                    yield point, result
            for suspect in suspects:  # alone, since Dask blames all that a dead worker held
                for point, result in as_they_end([suspect]):
                    yield point, result or failure(DIED)
        except (CancelledError, OSError, dask.client.ClosedClientError):
            raise InputError(f"{address}: the connection to the scheduler was lost") from None


def _as_they_end(
    client: Any,
    parcels: dict[Input, Any],
    on_no_workers: Callable[[], None],
    points: Iterable[Point],
) -> Iterator[tuple[Point, Result | None]]:
    """With None for a point that Dask gave up on, as several workers died with it."""
    dask, waiting, running = _dask(), iter(points), dict[Any, Point]()
    ended = dask.as_completed(loop=client.loop, with_results=True, raise_errors=False)
    next_look = time.monotonic()
    while True:
        for point in itertools.islice(waiting, min(_AT_ONCE, _IN_FLIGHT - len(running))):
            job = functools.partial(_run_with, emulator_digest(), point)
            future = client.submit(job, *map(parcels.get, point.setting.inputs), pure=False)
            running[future] = point
            ended.add(future)
        if not running:
            return
        if not ended.has_ready():
            if client.status != "running":
                raise CancelledError
            if time.monotonic() >= next_look:
                next_look = time.monotonic() + 1
                if not client.nthreads():
                    on_no_workers()
            time.sleep(_PAUSE)
        for future, outcome in ended.next_batch(block=False):
            if isinstance(outcome, CancelledError):
                raise outcome
            if isinstance(outcome, tuple):  # an error's type, value and traceback
                has_died = isinstance(outcome[1], dask.KilledWorker)
                outcome = None if has_died else failure(reason_of(outcome[1]))
            yield running.pop(future), outcome
