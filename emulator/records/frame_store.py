"""A run file's frames: each distinct one once, in chunks."""

import functools
from collections.abc import Sequence

import numpy as np

from emulator.errors import InputError
from emulator.history.chunks import narrowed
from emulator.history.record import FrameSet
from emulator.machine.intake import Intake
from emulator.records.archive import Reader, Writer
from hardware_models.kernels import kernel
from hardware_models.noise import mix
from hardware_models.vectors import Array

_CHUNK_BYTES = 2**22


@kernel
def _fingerprint(rows: Array, out: Array) -> None:
    for frame in range(len(rows)):
        first, second = np.uint64(1), np.uint64(2)
        for value in rows[frame]:
            first, second = mix(first ^ np.uint64(value), 0), mix(second + np.uint64(value), 1)
        out[frame, 0], out[frame, 1] = first, second


def _rows_of(frame_set: FrameSet, chosen: Array) -> Array:
    rows, numbers = frame_set.rows(), np.flatnonzero(chosen)
    return rows.take(numbers if frame_set.places is None else frame_set.places()[numbers], 0)


def write_frames(
    writer: Writer, frame_sets: Sequence[FrameSet], wanted: Sequence[Array]
) -> list[int]:
    """Store each set's `wanted` frames and their ids; return how many frames each chunk holds."""
    sizes = [int(chosen.sum()) for chosen in wanted]
    starts = np.cumsum([0, *sizes])
    prints = np.empty((starts[-1], 2), np.uint64)
    for frame_set, chosen, start in zip(frame_sets, wanted, starts, strict=False):
        _fingerprint(_rows_of(frame_set, chosen), prints[start:])
    _, firsts, kinds = np.unique(prints[:, 0], return_index=True, return_inverse=True)
    everyone = np.arange(len(prints))
    originals = np.where(
        prints[firsts[kinds], 1] == prints[:, 1], firsts[kinds], everyone
    )  # all 128 bits agree
    is_new = originals == everyone
    ids = (np.cumsum(is_new) - 1)[originals]

    chunks: list[int] = []
    for number, (frame_set, chosen) in enumerate(zip(frame_sets, wanted, strict=True)):
        these, own = slice(*starts[number : number + 2]), np.full(frame_set.count, -1)
        own[chosen] = ids[these]
        writer.array(f"sets/{number}/ids", narrowed(own))
        writer.array(f"sets/{number}/labels", narrowed(frame_set.labels()))
        rows = _rows_of(frame_set, chosen)[is_new[these]]
        size = max(1, _CHUNK_BYTES // (rows.shape[1] * rows.itemsize))
        for piece in (rows[start : start + size] for start in range(0, len(rows), size)):
            writer.array(
                f"frames/{len(chunks)}", piece if piece.dtype == np.uint64 else narrowed(piece)
            )
            chunks.append(len(piece))
    return chunks


class FrameStore:
    def __init__(self, reader: Reader, chunks: list[int], intake: Intake) -> None:
        self._reader, self._starts = reader, np.cumsum([0, *chunks])
        self._retina, self._blank = intake.retina, intake.blank(0)

    def frame_set(self, number: int, count: int, digest: str | None, classes: int) -> FrameSet:
        def bounded(name: str, limit: int) -> Array:
            values = self._reader.array(f"sets/{number}/{name}")
            self._require(
                values.shape == (count,)
                and values.dtype.kind == "i"
                and ((values >= -1) & (values < limit)).all()
            )
            return values.astype(np.int64)

        ids = functools.partial(bounded, "ids", self._starts[-1])

        def places() -> Array:
            kept = ids() >= 0
            return np.where(kept, np.cumsum(kept) - 1, -1)

        return FrameSet(
            count,
            functools.partial(bounded, "labels", classes),
            lambda: self._take(ids()),
            places,
            digest,
        )

    def _take(self, ids: Array) -> Array:
        ids, blank = ids[ids >= 0], self._blank
        homes = self._starts.searchsorted(ids, "right") - 1
        rows = np.empty((len(ids), blank.rows.shape[1]), blank.rows.dtype)
        for home in np.unique(homes).tolist():
            chunk = self._reader.array(f"frames/{home}", "iu")
            size = self._starts[home + 1] - self._starts[home]
            self._require(
                chunk.shape == (size, rows.shape[1])
                and (
                    chunk.dtype == np.uint64 if rows.dtype == np.uint64 else chunk.dtype.kind == "i"
                )
            )
            self._require(self._fits_retina(chunk))
            rows = rows.astype(np.promote_types(rows.dtype, chunk.dtype), copy=False)
            rows[homes == home] = chunk.take(ids[homes == home] - self._starts[home], 0)
        return rows

    def _fits_retina(self, chunk: Array) -> bool:
        """Kernels count on dark lines past the last, and on levels that a converter can give."""
        if self._blank.is_on_off:
            used = self._blank.lines % 64
            return not (used and (chunk[:, -1] >> np.uint64(used)).any())
        levels = chunk[:, : self._retina.lines]
        if self._retina.code == "direct":
            return bool(chunk.min() > -(2**63))
        return bool(levels.min() >= 0 and levels.max() <= self._retina.top_level)

    def _require(self, is_well_formed: object) -> None:
        if not is_well_formed:
            raise InputError(f"{self._reader.name}: this run file's frames are not well formed")
