"""What every source of frames offers."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

from emulator.errors import InputError, counted
from emulator.frames import Batch, Layout
from emulator.limits import require_memory

BATCH_BYTES = 2**23
_NAMED = 20


@dataclass
class LeftOut:
    """How many things were left out for one reason, and the first few by name."""

    count: int = 0
    names: list[str] = field(default_factory=list)


class Source(ABC):
    """Frames, read a batch at a time."""

    typed_by_hand = False  # so that two spellings of a label may mean one class
    no_labels = "the frames have no labels"

    def __init__(self, name: str, layout: Layout) -> None:
        self.name, self.layout = name, layout
        self.left_out: dict[tuple[str, str], LeftOut] = {}

    @abstractmethod
    def batches(self) -> Iterator[Batch]: ...

    def large_batches(self) -> Iterator[Batch]:
        """Batches for a reader in no hurry for the first: at least one, and none empty."""
        found = False
        for batch in filter(len, self.batches()):
            found = True
            yield batch
        if not found:
            raise InputError(
                "; ".join(self.notes()) + "; no rows remain"
                if self.left_out
                else f"{self.name}: no rows of data"
            )

    def read_all(self) -> Batch:
        batches, size = [], 0
        for batch in self.large_batches():
            size += batch.frames.nbytes
            require_memory(2 * size, f"{self.name}: its frames")
            batches.append(batch)
        return Batch.joined(batches)

    def leave_out(self, noun: str, reason: str, name: str) -> None:
        entry = self.left_out.setdefault((noun, reason), LeftOut())
        entry.count += 1
        entry.names += [name][: _NAMED - len(entry.names)]

    def notes(self) -> list[str]:
        return [
            f"{self.name}: left out {counted(entry.count, noun)} {reason}: "
            + ", ".join(entry.names + ["…"] * (entry.count > len(entry.names)))
            for (noun, reason), entry in self.left_out.items()
        ]

    @contextlib.contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the source's name before the message of any refusal."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
