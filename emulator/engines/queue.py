"""The queue between sensor and machine, and the stamps of the frames that pass through it."""

from typing import NamedTuple, Self

import numpy as np

from hardware_models.kernels import inlined
from hardware_models.vectors import Array

POLICIES = ("drop-newest", "drop-oldest", "stall")
_DROP_NEWEST, _DROP_OLDEST, _STALL = range(3)
# Places in `Queue.state`. FREE is the cycle from which the machine can start a frame; NOW is that
# of the latest arrival's entry; SERVED counts the frames started on these stamps.
_STATE = HEAD, WAITING, FREE, NOW, SERVED, DROPPED, STALLED = range(7)
NEVER = 2**63 - 1


class Stamps(NamedTuple):
    """`arrived` and `depth` are by row, the others by turn; `rows` says whose turn it was."""

    arrived: Array
    depth: Array  # frames waiting once this one had come
    rows: Array
    started: Array
    answered: Array  # the decide cycle + 1
    finished: Array

    @classmethod
    def for_arrivals(cls, arrived: Array) -> Self:
        small, large = np.empty((2, len(arrived)), np.int32), np.empty((3, len(arrived)), np.int64)
        return cls(arrived, *small, *large)


class Queue(NamedTuple):
    ring: Array  # of rows; it has a place to spare, for a frame that stalls or starts at once
    capacity: int
    policy: int
    state: Array

    @classmethod
    def empty(cls, capacity: int, when_full: str, cycle: int) -> Self:
        state = np.zeros(len(_STATE), np.int64)
        state[FREE] = state[NOW] = cycle
        return cls(
            np.zeros(1 << capacity.bit_length(), np.int32),
            capacity,
            POLICIES.index(when_full),
            state,
        )

    def renumber(self) -> Array:
        """The waiting frames' rows, which from now on are rows 0, 1, 2 and so on."""
        places = np.arange(self.state[WAITING])
        rows: Array = self.ring[(self.state[HEAD] + places) % len(self.ring)]
        self.ring[places] = places
        self.state[HEAD] = self.state[SERVED] = 0
        return rows


@inlined
def _pop(queue: Queue) -> int:
    row: int = queue.ring[queue.state[HEAD]]
    queue.state[HEAD] = (queue.state[HEAD] + 1) & (len(queue.ring) - 1)
    queue.state[WAITING] -= 1
    return row


@inlined
def admit(queue: Queue, stamps: Stamps, row: int) -> None:
    """A frame arrives; if the sensor was stalled until later, it arrives then."""
    state = queue.state
    state[NOW] = max(state[NOW], stamps.arrived[row])
    starts_at_once = state[WAITING] == 0 and state[FREE] <= state[NOW]
    enters = starts_at_once or state[WAITING] < queue.capacity or queue.policy == _STALL
    if not enters:
        state[DROPPED] += 1
        if queue.policy == _DROP_OLDEST and state[WAITING]:
            _pop(queue)
            enters = True
    if enters:
        queue.ring[(state[HEAD] + state[WAITING]) & (len(queue.ring) - 1)] = row
        state[WAITING] += 1
    stamps.depth[row] = 0 if starts_at_once else min(state[WAITING], queue.capacity)


@inlined
def is_stalled(queue: Queue) -> bool:
    return bool(queue.state[WAITING] > queue.capacity)


@inlined
def take(queue: Queue, stamps: Stamps) -> tuple[int, int, int]:
    """Start the oldest waiting frame once the machine is free; return its row, cycle and turn."""
    state, was_stalled = queue.state, is_stalled(queue)
    row = _pop(queue)
    start = max(state[FREE], stamps.arrived[row])
    if was_stalled:
        state[STALLED] += start - state[NOW]
        state[NOW] = start
    turn = state[SERVED]
    stamps.rows[turn], stamps.started[turn] = row, start
    state[SERVED], state[FREE] = turn + 1, NEVER  # until the machine says when
    return row, start, turn
