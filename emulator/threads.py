"""Sharing frames that don't depend on one another among the host's cores."""

import functools
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Result = TypeVar("Result")

# Work is counted in register or cell visits, each well under a nanosecond.
_WORTH_A_THREAD = 2 * 10**6
_PER_CALL = 3 * 10**8  # compiled code does not see Ctrl-C, so no call may last long


@functools.cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "neurocomputer")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def in_blocks(job: Callable[[int, int], Result], frames: int, work: int) -> list[Result]:
    """`job(start, stop)` for blocks that cover `frames`, each costing `work`; results in order."""
    threads = min(numba.config.NUMBA_NUM_THREADS, frames * work // _WORTH_A_THREAD)
    if frames <= 64 or (threads <= 1 and frames * work <= _PER_CALL):
        return [job(0, frames)]
    size = -(-min(-(-frames // threads), max(1, _PER_CALL // work)) // 64) * 64
    starts = range(0, frames, size)
    return list(_pool().map(job, starts, (min(start + size, frames) for start in starts)))
