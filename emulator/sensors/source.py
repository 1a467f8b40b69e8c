"""What every source of frames offers."""

import contextlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from emulator.errors import InputError, counted
from emulator.frames import Batch, Layout
from emulator.limits import require_memory

BATCH_BYTES = 2**23
_NAMED = 20


class NoFramesError(InputError):
    """A source ended without giving a frame."""


@dataclass
class LeftOut:
    """How many things were left out for one reason, and the first few by name."""

    count: int = 0
    names: list[str] = field(default_factory=list)


class Source(ABC):
    """Frames, read a batch at a time. Notes and counts are those of the latest reading."""

    once = False  # whether it can be read only once
    typed_by_hand = False  # so that two spellings of a label may mean one class
    no_labels = "the frames have no labels"
    passed_over: Sequence[str] = ()  # a folder's other files
    overlap = 0  # how many later frames share samples with each frame

    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self.layout = name, layout
        self.left_out: dict[tuple[str, str], LeftOut] = {}
        self.events: Counter[str] = Counter()  # an event camera's, "binned" and "dropped"
        self.recording_names: list[str] = [name]

    @abstractmethod
    def _batches(self) -> Iterator[Batch]: ...

    def _large_batches(self) -> Iterator[Batch]:
        return self._batches()

    def batches(self, *, large: bool = False) -> Iterator[Batch]:
        """At least one, and none empty. `large` is for a reader in no hurry for the first."""
        self.left_out.clear()
        self.events.clear()
        for name in self.passed_over:
            self.leave_out("file", "of another kind", name)
        found = False
        for batch in filter(len, self._large_batches() if large else self._batches()):
            found = True
            yield batch
        if not found:
            raise NoFramesError("; ".join([*self.notes(), f"{self.name}: no rows of data"]))

    def read_all(self) -> Batch:
        batches, size = [], 0
        for batch in self.batches(large=True):
            size += batch.frames.nbytes
            require_memory(2 * size, f"{self.name}: its frames")
            batches.append(batch)
        return Batch.joined(batches)

    def leave_out(self, noun: str, reason: str, name: str, count: int = 1) -> None:
        entry = self.left_out.setdefault((noun, reason), LeftOut())
        entry.count += count
        entry.names += [name][: _NAMED - len(entry.names)]

    def take_notes_of(self, part: "Source", prefix: str = "") -> None:
        for key, entry in part.left_out.items():
            own = self.left_out.setdefault(key, LeftOut())
            own.count += entry.count
            own.names += [prefix + name for name in entry.names][: _NAMED - len(own.names)]
        self.events.update(part.events)

    def notes(self) -> list[str]:
        return [
            f"{self.name}: left out {counted(entry.count, noun)} {reason}: "
            + ", ".join(entry.names + ["…"] * (len(entry.names) == _NAMED < entry.count))
            for (noun, reason), entry in self.left_out.items()
        ]

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the source's name before the message of any refusal."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None


class Wrapper(Source):
    """A source that reworks another's batches."""

    def __init__(self, inner: Source, layout: Layout) -> None:
        super().__init__(inner.name, layout)
        self.inner, self.once, self.overlap = inner, inner.once, inner.overlap
        self.typed_by_hand, self.no_labels = inner.typed_by_hand, inner.no_labels
        self.recording_names = inner.recording_names

    def _inner_batches(self) -> Iterator[Batch]:
        try:
            yield from self.inner.batches()
        finally:
            self.take_notes_of(self.inner)
