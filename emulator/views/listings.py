"""Records of writes and differences, a piece at a time, as text, CSV, JSON or NumPy."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from emulator.errors import InputError
from emulator.history.writes import with_text
from emulator.machine.core import Core
from hardware_models.vectors import Array

_WORDS = ("old", "new")


@dataclass(frozen=True)
class Listing:
    """Its text is the emulator's own, never a user's, and so needs no quoting."""

    dtype: np.dtype[Any]
    pieces: Iterable[Array]
    spell: Callable[[int], str] = str

    @property
    def names(self) -> tuple[str, ...]:
        return self.dtype.names or ()

    def write_text(self, file: IO[str], widths: Mapping[str, int]) -> None:
        form = "  ".join(
            f"%{'-' * self._is_text(name)}{max(len(name), widths.get(name, 0))}s"
            for name in self.names
        )
        for rows in itertools.chain([[self.names]], self._rows()):
            file.write("".join([f"{(form % row).rstrip()}\n" for row in rows]))

    def write_csv(self, file: IO[str]) -> None:
        form = ",".join(["%s"] * len(self.names)) + "\n"
        for rows in itertools.chain([[self.names]], self._rows()):
            file.write("".join([form % row for row in rows]))

    def write_json(self, file: IO[str]) -> None:
        """A list of objects."""
        spelt = _WORDS if self.spell is not str else ()
        pairs = (
            f'"{name}": "%s"' if self._is_text(name) or name in spelt else f'"{name}": %s'
            for name in self.names
        )
        form = "{" + ", ".join(pairs) + "}"
        file.write("[")
        for number, rows in enumerate(self._rows()):
            file.write(", " * bool(number) + ", ".join([form % row for row in rows]))
        file.write("]")

    def write_npy(self, file: IO[bytes]) -> None:
        """NumPy leaves room in a header for any count, so it is written again at the end."""
        if not file.seekable():
            raise InputError("an .npy list can't be written to a pipe: give a file, or use .csv")
        dtype, count = with_text(self.dtype), 0
        header = {"descr": npy.dtype_to_descr(dtype), "fortran_order": False}
        npy.write_array_header_1_0(file, header | {"shape": (0,)})
        for piece in self.pieces:
            file.write(piece.astype(dtype).data)
            count += len(piece)
        file.seek(0)
        npy.write_array_header_1_0(file, header | {"shape": (count,)})

    def _is_text(self, name: str) -> bool:
        return self.dtype[name].kind == "S"

    def _rows(self) -> Iterator[Iterable[tuple[Any, ...]]]:
        for piece in filter(len, self.pieces):
            yield zip(*(self._column(piece[name], name) for name in self.names), strict=True)

    def _column(self, values: Array, name: str) -> Iterable[Any]:
        if self._is_text(name):
            return map(bytes.decode, values.tolist())
        is_spelt = name in _WORDS and self.spell is not str
        return map(self.spell, values.tolist()) if is_spelt else list(values.tolist())


def first_of(pieces: Iterable[Array], most: int | None) -> Iterator[Array]:
    for piece in pieces:
        yield piece[:most]
        if most is not None and (most := most - len(piece)) <= 0:
            return


def unit_scales(core: Core) -> Array:
    """What one step of each unit's registers stands for."""
    steps = [2.0**-region.word.fraction_bits for region in core.regions]
    return np.repeat(steps, [region.units for region in core.regions])


def with_real_values(
    core: Core, dtype: np.dtype[Any], pieces: Iterable[Array]
) -> tuple[np.dtype[Any], Iterator[Array]]:
    wider = np.dtype([*dtype.descr, *((f"{name}_value", "f8") for name in _WORDS)])
    scales = unit_scales(core)

    def widened(piece: Array) -> Array:
        out = np.empty(len(piece), wider)
        out[list(dtype.names or ())] = piece
        for name in _WORDS:
            out[f"{name}_value"] = piece[name] * scales[piece["unit"]]
        return out

    return wider, map(widened, pieces)
