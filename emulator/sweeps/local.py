"""Running points on this computer, in joblib's worker processes.

Each worker is an executor of its own. `joblib.Parallel` would answer one worker's death by ending
them all, without saying which point it had, and would run a lone worker in this very process.
"""

import contextlib
import os
import signal
import tempfile
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from multiprocessing import resource_tracker
from typing import Any

import joblib
import psutil
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from emulator.loader.interrupts import uninterrupted
from emulator.sweeps.plans import Point
from emulator.sweeps.points import DIED, Result, failure, run_point

_BLAS_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def run_locally(
    points: list[Point], workers: int | None
) -> Generator[tuple[Point, Result], None, None]:
    """Each point as it ends. One whose worker dies gets a second try."""
    cores = joblib.cpu_count()
    count = min(workers or cores, len(points))
    threads = os.environ.get("NUMBA_NUM_THREADS") or str(max(1, cores // count))
    waiting, retried = deque(points), set[str]()
    running: dict[Future[Result], tuple[Any, Point]] = {}
    # loky renews a worker that has grown, as a larger machine makes it, and warns of a leak.
    warnings.filterwarnings("ignore", "A worker stopped while some jobs", UserWarning)
    with contextlib.ExitStack() as stack:
        scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="neurocomputer-"))
        # A killed worker cannot remove the archives that it unpacked.
        environment = {"NUMBA_NUM_THREADS": threads, "TMPDIR": scratch}
        environment |= dict.fromkeys(_BLAS_THREADS, "1")

        def start_next(worker: Any = None) -> None:
            if not waiting:
                return
            if not (is_running := worker is not None):
                worker = ProcessPoolExecutor(
                    1, initializer=_prepare_worker, initargs=(os.getpid(),), env=environment
                )
                stack.callback(worker.shutdown, kill_workers=True)
            try:
                with contextlib.nullcontext() if is_running else _unheard_by_children():
                    future = worker.submit(run_point, waiting[0])
            except BrokenProcessPool:  # it died while idle
                start_next()
            else:
                running[future] = worker, waiting.popleft()

        for _ in range(count):
            start_next()
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, point = running.pop(future)
                if not isinstance(future.exception(), BrokenProcessPool):
                    start_next(worker)
                    yield point, future.result()
                    continue
                if point.fingerprint in retried:
                    yield point, failure(DIED)
                else:
                    retried.add(point.fingerprint)
                    waiting.appendleft(point)
                start_next()


@contextlib.contextmanager
def _unheard_by_children() -> Iterator[None]:
    """A process started now inherits a block on Ctrl-C, which is for the sweep to answer."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    resource_tracker.ensure_running()  # which lifts the block, the first time
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    with uninterrupted():
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare_worker(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """A sweep that is killed outright leaves no workers behind."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
    os._exit(1)
