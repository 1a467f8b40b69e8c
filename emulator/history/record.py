"""What is recorded: episodes, each a row of blocks of frames."""

import copy
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np

from emulator.history.chunks import Chunk, Spool
from emulator.machine.hardware import Hardware
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.signals import Signals
from hardware_models.vectors import Array

_CHECKPOINT_EVERY = 2**16  # frames, a block counting as no fewer than 256


@dataclass(eq=False)
class FrameSet:
    """Quantised frames and their labels. `places` gives each one's row, or -1 if it wasn't kept."""

    count: int
    labels: Chunk
    rows: Chunk
    places: Chunk | None = None  # None where all are kept, in order
    known_digest: str | None = None

    @classmethod
    def of(cls, lines: Signals, labels: Array) -> Self:
        return cls(len(lines), lambda: labels, lambda: lines.rows)

    def kept(self) -> Array:
        return np.ones(self.count, bool) if self.places is None else self.places() >= 0

    def signals(self, lines: int) -> Signals:
        """A frame that wasn't kept is dark."""
        rows = self.rows()
        if self.places is not None:
            rows = np.vstack([rows, np.zeros((1, rows.shape[1]), rows.dtype)]).take(
                self.places(), 0
            )
        return Signals.holding(rows, lines)

    @property
    def digest(self) -> str:
        if self.known_digest is None:
            digest = hashlib.sha256(self.labels().astype("<i4").data)
            digest.update(np.ascontiguousarray(self.rows()).data)
            self.known_digest = digest.hexdigest()
        return self.known_digest

    def put_aside(self, spool: Spool) -> None:
        self.labels, self.rows = spool.put(self.labels()), spool.put(self.rows())


@dataclass(frozen=True)
class Episode:
    """A call that changed the machine, which is idle before and after it."""

    kind: Literal["lesson", "stream", "poke"]
    program: Program
    first_pass: int = 0  # of a lesson's course, in the machine's life; it numbers the shuffles
    last_pass: int = 0  # of the course, at which the lesson was to end


@dataclass(frozen=True)
class Block:
    """Some frames of an episode, and the journal of their corrections.

    `arrays` has "gaps" (cycles from one request to the next, the first from `first_cycle`), "units"
    and "gains"; or, of a network, "usual" (each stage's cycles, -1 where they vary) and "spent"
    (those that vary, for each frame). A stream's has "starts" too, as gaps. A poke's has "poke":
    unit, address and value. "checkpoint", where present, is the registers after all earlier blocks.
    """

    episode: Episode
    frame_set: FrameSet | None
    first_frame: int
    frames: int
    first_cycle: int
    end_cycle: int
    shown: int  # frames of the lesson's course before these
    free: list[int]  # the sequencer's state at the start
    arrays: dict[str, Chunk] = field(repr=False)


class Record:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.spool = Spool()
        self.stream_bytes = 0  # of streams' frames that were kept
        self._since_checkpoint = _CHECKPOINT_EVERY

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.blocks = list(self.blocks)
        return twin

    def checkpoint(self, hardware: Hardware) -> dict[str, Chunk]:
        """The arrays that the next block starts with: the registers, if it is time for them."""
        if self.blocks and self._since_checkpoint < min(
            _CHECKPOINT_EVERY, hardware.core.checkpoint_frames
        ):
            return {}
        return {"checkpoint": self.spool.put(hardware.core.settled_registers())}

    def add(self, block: Block) -> None:
        since = 0 if "checkpoint" in block.arrays else self._since_checkpoint
        self._since_checkpoint = since + max(256, block.frames)
        self.blocks.append(block)

    def poke(self, hardware: Hardware, unit: int, address: int, value: int) -> None:
        """Write a register between frames, in no time."""
        arrays = self.checkpoint(hardware) | {
            "poke": self.spool.put(np.array([unit, address, value]))
        }
        episode, now = Episode("poke", hardware.program), hardware.cycle
        self.add(Block(episode, None, hardware.frame, 0, now, now, 0, [], arrays))
        hardware.core.write(hardware.core.registers, unit, address, value, now)
        hardware.core.pocket = None  # or the poke would not change an answer


Order = Callable[[int, int], Array]


def order_of(program: Program, examples: int, first_pass: int) -> Order:
    """Gives `order(first, passes)`: the examples shown in some passes of a course."""
    key = noise.stream_key(program.seed, "order")
    one_pass = np.arange(0 if program.training.shuffle else examples, dtype=np.int32)

    def order(first: int, passes: int) -> Array:
        if program.training.shuffle:
            return noise.permutations(key, passes, examples, first_pass + first).ravel()
        return one_pass if passes == 1 else np.tile(one_pass, passes)

    return order
