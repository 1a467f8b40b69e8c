"""Where and when a program's faults strike."""

import math
from typing import NamedTuple

import numpy as np

from emulator.errors import InputError, quoted
from emulator.limits import require_memory
from emulator.program.faults import ANSWERING, Fault
from emulator.program.quantities import hertz, seconds
from emulator.program.schema import Program
from hardware_models import noise
from hardware_models.faults import FLIP, STICK_HIGH, STICK_LOW, WEAR
from hardware_models.plugboard import dark_line
from hardware_models.vectors import Array

NEVER = 2**62


def cycle_of(time: object, program: Program) -> int:
    if isinstance(time, int):
        return time
    return min(NEVER, math.ceil(seconds(time) * hertz(program.clock.frequency)))


class Strikes(NamedTuple):
    """A program's faults in lessons or, with `answering`, those that strike only afterwards."""

    program: Program
    answering: bool

    def of(self, name: str, exists: Array, bits: int = 0) -> Array:
        """Rows of a cycle, a place in `exists` and, if there are `bits`, one of them."""
        fault: Fault | None = getattr(self.program.faults, name)
        if fault is None or (fault.at == ANSWERING) != self.answering:
            return np.zeros((0, 1 + exists.ndim + bool(bits)), np.int64)
        require_memory(int((40 + 120 * fault.share) * exists.size), f"faults.{name}")
        key, there = noise.stream_key(self.program.seed, f"faults {name}"), np.argwhere(exists)
        # A larger share holds a smaller one's places, so that a sweep's points can be compared.
        drawn = there[noise.permutations(key, 1, len(there))[0, : round(fault.share * len(there))]]
        luck = noise.uniform(key, len(drawn) + len(fault.places), 2, first=1)
        if bits:
            drawn = np.column_stack([drawn, luck[: len(drawn), 0] * bits]).astype(np.int64)
        places = np.vstack([drawn, _chosen(name, fault, exists, bits)])
        return np.column_stack([self._cycles(name, fault, luck[:, 1]), places])

    def _cycles(self, name: str, fault: Fault, luck: Array) -> Array:
        if isinstance(fault.at, list):
            return np.array([cycle_of(each, self.program) for each in fault.at], np.int64)
        first = -1 if self.answering else cycle_of(fault.at, self.program)
        last = first if fault.until is None else cycle_of(fault.until, self.program)
        if last < first:
            raise InputError(f"faults.{name}.until must not be before its `at`")
        return first + (luck * (last - first + 1)).astype(np.int64)

    def in_registers(self, exists: Array, bits: int) -> Array:
        """As `Landing` takes them."""
        flips, stuck = (self.of(name, exists, bits) for name in ("bit_flips", "stuck_bits"))
        worn, keys = self.of("worn_cells", exists), self.program.faults.stuck_bits
        coins = noise.uniform(noise.stream_key(self.program.seed, "stuck at"), len(stuck), 1)[:, 0]
        is_high = coins < 0.5 if not keys or keys.value == "random" else bool(keys.value)
        rows = np.vstack(
            [
                np.insert(flips, 1, FLIP, 1),
                np.insert(stuck, 1, np.where(is_high, STICK_HIGH, STICK_LOW), 1),
                np.insert(worn, [1, 3], [WEAR, 0], 1),
            ]
        )
        return np.ascontiguousarray(rows[np.argsort(rows[:, 0], kind="stable")])


def _chosen(name: str, fault: Fault, exists: Array, bits: int) -> Array:
    limits = [*exists.shape, *[bits] * bool(bits)]
    places = [place if isinstance(place, list) else [place] for place in fault.places]
    for place in places:
        is_inside = len(place) == len(limits) and all(np.less(place, limits))
        if not (is_inside and exists[tuple(place[: exists.ndim])]):
            nouns = {"dead_units": "A-unit", "cut_wires": "A-unit, wire"}.get(name, "unit, address")
            raise InputError(
                f"faults.{name}.places must be [{nouns}{', bit' * bool(bits)}] that exist, up to "
                f"{[limit - 1 for limit in limits]}, got {quoted(place)}"
            )
    return np.array(places, np.int64).reshape(-1, len(limits))


def plugboard_faults(
    program: Program, wires: Array, lines: int, *, answering: bool
) -> tuple[Array, Array]:
    """The spare units' wires, and the routes that `Rerouting` takes."""
    phases = [Strikes(program, late) for late in (False, True)[: 1 + answering]]
    cuts = np.vstack([each.of("cut_wires", np.ones(wires.shape, bool)) for each in phases])
    deaths = np.vstack([each.of("dead_units", np.ones(len(wires), bool)) for each in phases])
    cut_at = np.full(wires.shape, NEVER + 1)
    np.minimum.at(cut_at, (cuts[:, 1], cuts[:, 2]), cuts[:, 0])
    cycles, units = np.unique(cuts[:, :2], axis=0).T
    spares = np.where(cut_at[units] <= cycles[:, None], dark_line(lines), wires[units])
    routes = [
        np.column_stack([cycles, units, len(wires) + np.arange(len(units))]),
        np.insert(deaths, 2, len(wires) + len(units), 1),  # last, as no cut revives a unit
    ]
    return spares.astype(np.int32), np.vstack(routes)


def first_writes_left(program: Program, shape: tuple[int, int]) -> Array | int:
    keys = program.faults.worn_cells
    if not keys or keys.endurance is None:
        return 1
    spread = keys.spread * noise.normal(noise.stream_key(program.seed, "endurance"), *shape)
    left: Array = np.rint(np.minimum(keys.endurance * np.exp(spread), 2**31 - 1))
    return left
