"""What `inspect` shows of a run: a window and some registers, in each form of output."""

import dataclasses
import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np

from emulator.analyses.diagnosis import diagnose
from emulator.api import History, Machine
from emulator.history.replay import CHANGE, differences
from emulator.history.writes import WRITE
from emulator.machine.core import Rerun
from emulator.views import summaries, worksheets
from emulator.views.listings import Listing, first_of, unit_scales, with_real_values
from emulator.views.registers import Radix, register_lines, spelling
from emulator.views.sheets import Sheet
from hardware_models.vectors import Array


@dataclass
class Inspection:
    """Its parts are "weights", "counts", "writes", "diff", "steps", "why" and "summary"."""

    machine: Machine
    at: int | None
    start: int
    end: int | None
    registers: list[tuple[int, int]]
    units: list[int] | None
    addresses: list[int] | None
    limit: int | None
    radix: Radix
    other: Machine | int | None  # what to compare with: a run, or a cycle
    blank: bool
    layer: str | None = None

    def __post_init__(self) -> None:
        history = self.history
        if self.layer is not None:
            region = history.hardware.core.region_named(self.layer)
            self.units = list(range(history.shape[0]))[region.rows]
            self.addresses = self.addresses or list(range(region.inputs))
        if self.registers:
            self.units, self.addresses = map(list, zip(*self.registers, strict=True))
        self._units, self._addresses = (
            history.chosen(self.units, 0),
            history.chosen(self.addresses, 1),
        )
        self._is_chosen = np.zeros(history.shape, bool)
        self._is_chosen[(self.units, self.addresses) if self.registers else self._grid] = True
        self._spell = spelling(self.radix, history.hardware.core.widest_bits)
        history.require_cycle(self.at or 0)
        self._changes = None if self.other is None else self._differences(self.other)

    @cached_property
    def history(self) -> History:
        return self.machine.history

    def outline(self) -> dict[str, Any]:
        machine, history = self.machine, self.history
        layers = [
            {"name": each.name, "first_unit": each.first_unit, "units": each.units}
            | {
                "inputs": each.inputs,
                "bits": each.word.bits,
                "fraction_bits": each.word.fraction_bits,
            }
            for each in history.hardware.core.regions
        ]
        return {
            "classes": machine.classes,
            "cycles": history.cycles,
            "frames": history.frames,
            "layers": layers,
        }

    def notes(self, parts: list[str]) -> list[str]:
        has_pocket = self.history.hardware.core.pocket is not None
        return ["These are the pocket's weights, which answer; --at shows the live ones"] * (
            has_pocket and self.at is None and "weights" in parts
        )

    def write_vcd(self, path: Path, max_mib: float) -> list[str]:
        from emulator.views.waveforms import write_vcd

        is_chosen = self._is_chosen & self.history.hardware.core.exists()
        chosen = np.argwhere(is_chosen).tolist() if self.units or self.addresses else []
        return write_vcd(
            self.machine,
            path,
            start=self.start,
            end=self.end,
            registers=[(unit, address) for unit, address in chosen] or None,
            max_mib=max_mib,
        )

    def write_text(self, part: str, file: IO[str]) -> None:
        if part in ("writes", "diff"):
            history, core = self.history, self.history.hardware.core
            causes = (
                [each for region in core.regions for each in core.causes_in(region)]
                if isinstance(core, Rerun)
                else []
            )
            widest = {
                "cycle": history.cycles,
                "frame": history.frames,
                "address": history.shape[1],
                "layer": max((region.name for region in core.regions), key=len),
                "cause": max(["reward", *causes], key=len),
                **dict.fromkeys(("old_value", "new_value"), "-0.123456789012"),
            }
            widest |= dict.fromkeys(("old", "new"), self._spell(-(1 << core.widest_bits - 1)))
            self._listing(part).write_text(
                file, {name: len(str(each)) for name, each in widest.items()}
            )
            return
        if part in ("weights", "counts"):
            radix = self.radix if part == "weights" else None
            lines = register_lines(
                self.machine, self._matrix(part), self._units, self._addresses, radix
            )
        elif part == "steps":
            lines = worksheets.worksheet(self.history, self._steps(), blank=self.blank)
        elif part == "why":
            lines = iter([diagnose(self.machine).explanation])
        else:
            lines = summaries.fact_lines(summaries.run_facts(self.machine))
        file.writelines(f"{line}\n" for line in lines)

    def write_json(self, part: str, file: IO[str]) -> None:
        if part in ("writes", "diff"):
            self._listing(part).write_json(file)
        elif part == "steps":
            file.write("[")
            file.writelines(", " * bool(n) + json.dumps(row) for n, row in enumerate(self._steps()))
            file.write("]")
        elif part == "why":
            file.write(json.dumps(dataclasses.asdict(diagnose(self.machine))))
        elif part == "summary":
            lesson = self.machine.lesson
            file.write(json.dumps(lesson and summaries.lesson_object(lesson)))
        else:
            file.write(json.dumps(self._spelt(part)))
            if part == "weights" and self._has_reals:
                scales = unit_scales(self.history.hardware.core)[self._units, None]
                file.write(
                    f', "real_weights": {json.dumps((self._matrix(part) * scales).tolist())}'
                )

    def write_csv(self, part: str, file: IO[str]) -> None:
        if part in ("writes", "diff"):
            self._listing(part).write_csv(file)
        else:
            sheet = Sheet(file, ["unit", *map(str, self._addresses)])
            sheet.add(self._units.tolist(), *zip(*self._spelt(part), strict=True))

    def write_npy(self, part: str, file: IO[bytes]) -> None:
        if part in ("writes", "diff"):
            self._listing(part).write_npy(file)
        else:
            np.save(file, self._matrix(part))

    @property
    def _has_reals(self) -> bool:
        hardware = self.history.hardware
        return bool(hardware.network or hardware.program.device)

    @property
    def _grid(self) -> tuple[Array, ...]:
        return np.ix_(self._units, self._addresses)

    def _weights(self, machine: Machine) -> Array:
        return machine.weights if self.at is None else machine.history.at(self.at)

    def _matrix(self, part: str) -> Array:
        if part == "counts":
            return self.history.write_counts(self.start, self.end)[self._grid]
        return self._weights(self.machine)[self._grid]

    def _spelt(self, part: str) -> list[list[Any]]:
        rows: list[list[Any]] = self._matrix(part).tolist()
        is_plain = part == "counts" or self.radix == "dec"
        return rows if is_plain else [list(map(self._spell, row)) for row in rows]

    def _differences(self, other: Machine | int) -> Array:
        if isinstance(other, int):
            return self.history.diff(other, self.history.cycles if self.at is None else self.at)
        return differences(self._weights(other), self._weights(self.machine))

    def _listing(self, part: str) -> Listing:
        if part == "diff" and self._changes is not None:
            dtype, pieces = CHANGE, iter([self._changes])
        else:
            dtype, pieces = (
                WRITE,
                self.history.iter_writes(self.start, self.end, self.units, self.addresses),
            )
        if not self._is_chosen.all():
            pieces = (piece[self._is_chosen[piece["unit"], piece["address"]]] for piece in pieces)
        if self._has_reals:
            dtype, pieces = with_real_values(self.history.hardware.core, dtype, pieces)
        return Listing(dtype, first_of(pieces, self.limit), self._spell)

    def _steps(self) -> Iterator[worksheets.Row]:
        return itertools.islice(
            worksheets.step_rows(self.history, self.start, self.end), self.limit
        )
