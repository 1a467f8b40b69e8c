"""Recording an episode as it runs."""

import numpy as np

from emulator.history.chunks import Chunk, narrowed
from emulator.history.record import Block, Episode, FrameSet, Record
from emulator.machine.hardware import Hardware
from hardware_models.bank_adapters import Journal
from hardware_models.signals import Signals
from hardware_models.vectors import Array

BLOCK_FRAMES = 2**16
_BLOCK_REQUESTS = 2**17


class Recorder:
    """Call `advance` after each quantum, and `close` at the end."""

    def __init__(
        self,
        record: Record,
        hardware: Hardware,
        episode: Episode,
        quantum: int,
        frame_set: FrameSet | None = None,
        shown: int = 0,
    ) -> None:
        self.record, self.hardware, self.episode = record, hardware, episode
        self.journal = Journal.with_room(_BLOCK_REQUESTS + quantum * hardware.core.most_requests)
        self._frame_set, self._shown_offset = frame_set, shown - hardware.frame
        self._streamed: list[tuple[Signals, Array, Array, Array]] = []
        self._first_frame = hardware.frame
        self._open(hardware.cycle)

    def streamed(self, lines: Signals, labels: Array, starts: Array, corrected: Array) -> None:
        """A stream's frames, which nothing else could give again."""
        self._streamed.append((lines, labels, starts, corrected))

    def advance(self, next_cycle: int) -> None:
        """`next_cycle` is that from which the next frame may enter."""
        is_long = (
            self.hardware.frame - self._first_frame
            >= min(BLOCK_FRAMES, self.hardware.core.checkpoint_frames)
            or len(self._streamed) > 4096
        )
        is_large = (
            sum(each[0].rows.nbytes for each in self._streamed[-1:]) * len(self._streamed) > 2**23
        )
        if is_long or is_large or self.journal.used[0] > _BLOCK_REQUESTS:
            self.close()
            self._open(next_cycle)

    def close(self) -> None:
        hardware, first = self.hardware, self._first_frame
        if hardware.frame == first:
            return
        requests = hardware.core.journal_arrays(self.journal, self._first_cycle)
        arrays = self._arrays | {name: self._put(each) for name, each in requests.items()}
        frame_set = self._frame_set or self._stream_frames(arrays)
        shown = self._shown_offset + first if self._frame_set else 0
        self.record.add(
            Block(
                self.episode,
                frame_set,
                first,
                hardware.frame - first,
                self._first_cycle,
                hardware.cycle,
                shown,
                self._free,
                arrays,
            )
        )
        self._first_frame = hardware.frame

    def _open(self, cycle: int) -> None:
        self._first_frame = self.hardware.frame
        self._first_cycle: int = cycle
        self._free: list[int] = self.hardware.free.tolist()
        self._arrays: dict[str, Chunk] = self.record.checkpoint(self.hardware)
        self.journal.used[0] = 0
        self._streamed = []

    def _put(self, array: Array) -> Chunk:
        return self.record.spool.put(narrowed(array))

    def _stream_frames(self, arrays: dict[str, Chunk]) -> FrameSet:
        lines = Signals.joined([each[0] for each in self._streamed])
        labels, starts, corrected = (
            np.concatenate([each[part] for each in self._streamed]) for part in (1, 2, 3)
        )
        arrays["starts"] = self._put(np.diff(starts, prepend=self._first_cycle))
        record, places = self.record, None
        if (
            record.stream_bytes + lines.rows.nbytes
            > self.hardware.program.record.frames_mib * 2**20
        ):
            lines, places = (
                lines[np.flatnonzero(corrected)],
                self._put(np.where(corrected, np.cumsum(corrected) - 1, -1)),
            )
        record.stream_bytes += lines.rows.nbytes
        return FrameSet(len(labels), self._put(labels), record.spool.put(lines.rows), places)
