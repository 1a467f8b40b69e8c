"""Sharing frames that don't depend on one another among the host's cores."""

import functools
import itertools
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Result = TypeVar("Result")

# Work is counted in register or cell visits, each well under a nanosecond.
_WORTH_A_THREAD = 2 * 10**6
_PER_CALL = 3 * 10**8  # compiled code does not see Ctrl-C, so no call may last long
_SLICE = 512  # frames that the plugboard takes at once


@functools.cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "neurocomputer")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # threads do not survive a fork


def in_blocks(job: Callable[[int, int], Result], frames: int, work: int) -> list[Result]:
    """`job(start, stop)` for blocks that cover `frames`, each costing `work`; results in order."""
    threads = min(numba.config.NUMBA_NUM_THREADS, frames * work // _WORTH_A_THREAD)
    if frames <= 64 or (threads <= 1 and frames * work <= _PER_CALL):
        return [job(0, frames)]
    size = -(-min(-(-frames // threads), max(1, _PER_CALL // work)) // 64) * 64
    starts = range(0, frames, size)
    return list(
        _pool(numba.config.NUMBA_NUM_THREADS).map(
            job, starts, (min(start + size, frames) for start in starts)
        )
    )


def alongside(
    job: Callable[[int, int], None], start: int, end: int, work: int
) -> Iterator[tuple[int, int]]:
    """Each block from `start` to `end`, once `job` has done it on the other cores."""
    # Small at first, as the caller waits for it.
    size = -(-4 * _WORTH_A_THREAD // work // _SLICE) * _SLICE
    if numba.config.NUMBA_NUM_THREADS == 1 or end - start < 2 * size:
        job(start, end)
        yield start, end
        return
    bounds = [start]
    while bounds[-1] < end:
        bounds.append(min(end, bounds[-1] + size))
        size += size // _SLICE * _SLICE
    blocks = list(itertools.pairwise(bounds))
    done = _pool(numba.config.NUMBA_NUM_THREADS - 1).map(job, bounds[1:-1], bounds[2:])
    job(*blocks[0])  # here, rather than wait for a thread to wake
    yield blocks[0]
    yield from (block for block, _ in zip(blocks[1:], done, strict=True))
