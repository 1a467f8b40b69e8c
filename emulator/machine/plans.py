"""Each layer's sizes, connections and first weights, from its keys and its source."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.errors import InputError
from emulator.limits import require_at_most
from emulator.machine.core import Region
from emulator.machine.intake import Intake
from emulator.program.layers import Layer
from hardware_models import noise
from hardware_models.plugboard import Plugboard
from hardware_models.vectors import Array, aligned_zeros, padded
from hardware_models.words import Word, cycles_for_row

_SPARE_UNITS, _MOST_STORED = 256, 4096


@dataclass(frozen=True, eq=False)
class Plan:
    """`keys` are resolved. `source` is a place in the list of layers, or -1 for the retina."""

    keys: Layer
    seed: int
    source: int
    source_shape: tuple[int, ...]
    first_unit: int
    units: int
    first_target: int  # among the machine's target values

    @property
    def name(self) -> str:
        return str(self.keys.name)

    @property
    def shape(self) -> tuple[int, ...]:
        is_like_source = self.keys.feedback and self.keys.start == "input"
        return tuple(self.keys.grid or (self.source_shape if is_like_source else [self.units]))

    @property
    def source_units(self) -> int:
        return math.prod(self.source_shape)

    @property
    def own(self) -> int:
        """With feedback, the address of the connection from its own first unit."""
        return 0 if self.keys.start == "input" else self.source_units

    @property
    def signals(self) -> int:
        """How many it takes, any bias included."""
        wired = self.own + self.units if self.keys.feedback else self.source_units
        return wired + self.has_bias

    @property
    def has_bias(self) -> bool:
        return self.keys.bias and self.keys.combine == "sum"

    @property
    def recruits(self) -> bool:
        is_blank = self.keys.initial == "zeros" and not self.keys.matrix
        return is_blank and self.keys.rule in ("competitive", "memorise", "art")

    @property
    def last_register(self) -> str:
        if self.keys.rule == "cognitron":
            return "inhibition"
        return "mark of use" if self.recruits else "bias" if self.has_bias else ""

    @property
    def inputs(self) -> int:
        """Registers in a row."""
        return self.signals + (self.last_register not in ("", "bias"))

    @property
    def word(self) -> Word:
        keys = self.keys
        point = (
            min(24, max(0, keys.weight_bits - 4))
            if keys.fraction_bits is None
            else keys.fraction_bits
        )
        return Word(keys.weight_bits, keys.overflow == "wrap", point)

    @property
    def region(self) -> Region:
        return Region(
            self.name, self.first_unit, self.units, self.inputs, self.word, self.last_register
        )

    @cached_property
    def fan_in(self) -> int:
        """The most registers that a unit has."""
        return max(1, int(self.connected.sum(1, np.int64).max()))

    @cached_property
    def common_inputs(self) -> int:
        """How many of the first inputs every unit has."""
        return int(np.append(self.connected.all(0), False).argmin())

    @property
    def cycles(self) -> int:
        return cycles_for_row(self.fan_in, self.keys.lanes)

    @property
    def connected(self) -> Array:
        return self.padded_connections[:, : self.inputs]

    @cached_property
    def padded_connections(self) -> Array:
        whole = aligned_zeros((self.units, padded(self.inputs)), np.int8)
        whole[:, : self.inputs] = self._connections()
        return whole

    def _connections(self) -> Array:
        keys, wired = self.keys, self.signals - self.has_bias
        connected = np.ones((self.units, self.inputs), np.int8)
        if keys.matrix:
            connected[:, : self.signals] = ~np.isnan(self._matrix)
            return connected
        if keys.connections == "random":
            if keys.fan_in > wired:
                raise self.error(f"fan_in must be at most its {wired} inputs, got {keys.fan_in}")
            key = noise.stream_key(self.seed, f"{self.name} wiring")
            wires = Plugboard.at_random(key, self.units, wired, keys.fan_in, 0, 0).wires
            connected[:, :wired] = 0
            np.put_along_axis(connected, wires, 1, 1)
        elif keys.connections == "local":
            shapes = [self.source_shape] * (not keys.feedback or self.own > 0)
            shapes += [self.shape] * bool(keys.feedback)
            connected[:, :wired] = np.hstack(list(map(self._fields, shapes)))
        if keys.feedback:
            np.fill_diagonal(connected[:, self.own :], keys.self_connections)
        return connected

    def initial(self) -> Array:
        """Raw values."""
        keys, word, values = self.keys, self.word, np.zeros((self.units, self.inputs))
        if keys.matrix:
            values[:, : self.signals] = np.nan_to_num(self._matrix)
        elif keys.initial == "random":
            spread = self.fan_in**-0.5 if keys.spread is None else keys.spread
            draws = noise.uniform(
                noise.stream_key(self.seed, f"{self.name} initial"), *values.shape
            )
            values = (2 * draws - 1) * spread * self.connected
        raw = np.rint(values * 2**word.fraction_bits)
        if raw.min() < word.lowest or raw.max() > word.highest:
            raise self.error(
                f"first weights reach {np.abs(values).max():g}, and its words only "
                f"{word.highest / 2**word.fraction_bits:g}: lower fraction_bits, or raise "
                "weight_bits"
            )
        return np.asarray(raw, np.int64)

    def error(self, text: str) -> InputError:
        return InputError(f"layers.{self.name}: {text}")

    @property
    def _matrix(self) -> Array:
        rows = self.keys.matrix or []
        if len(rows) != self.signals or {len(row) for row in rows} != {self.units}:
            raise self.error(
                f"matrix must have {self.signals} rows{' (the bias last)' * self.has_bias} of "
                f"{self.units}, got rows of {[len(row) for row in rows][:12]}"
            )
        return np.array([[np.nan if each == "-" else each for each in row] for row in rows]).T

    def _fields(self, source: tuple[int, ...]) -> Array:
        """A field is cut short at the source's edges."""
        (rows, columns), (high, wide, *_) = (
            (1, *shape) if len(shape) == 1 else shape[:2] for shape in (self.shape, source)
        )
        along = []
        for count, side, reach in zip((rows, columns), (high, wide), self.keys.field, strict=True):
            first = np.floor((np.arange(count) + 0.5) * side / count - reach / 2 + 0.5)[:, None]
            along.append((first <= np.arange(side)) & (np.arange(side) < first + reach))
        fields: Array = np.kron(*along).repeat(math.prod(source[2:]), 1)
        return fields.repeat(math.prod(self.shape[2:]), 0)


def plans_for(layers: list[Layer], seed: int, intake: Intake, classes: int) -> list[Plan]:
    assert intake.scales
    is_shaped = math.prod(intake.layout.shape) == intake.retina.lines
    shapes = {"retina": intake.layout.shape if is_shaped else (intake.retina.lines,)}
    plans, first_unit, first_target = [], 0, 0
    for keys in layers:
        source_shape = shapes[str(keys.source)]
        units = _units(keys, math.prod(source_shape), classes, intake)
        source = list(shapes).index(str(keys.source)) - 1
        plans.append(
            plan := Plan(keys, seed, source, source_shape, first_unit, units, first_target)
        )
        shapes[plan.name], first_unit = plan.shape, first_unit + units
        first_target += units * (keys.targets not in (None, "classes"))
    return plans


def _units(keys: Layer, source_units: int, classes: int, intake: Intake) -> int:
    assert intake.scales
    taught = {"classes": 1 if classes == 2 else classes, "values": len(intake.scales.centres)}
    implied = {
        "units": keys.units,
        "grid": keys.grid and math.prod(keys.grid),
        "matrix": keys.matrix and len(keys.matrix[0]),
        "targets": len(keys.targets)
        if isinstance(keys.targets, list)
        else taught.get(str(keys.targets)),
        "source": source_units if keys.feedback and keys.start == "input" else None,
    }
    counts = {key: count for key, count in implied.items() if count}
    if len({*counts.values()}) > 1:
        told = " and ".join(f"{count:,} by its {key}" for key, count in counts.items())
        raise InputError(f"layers.{keys.name} would have different counts of units: {told}")
    if not counts and keys.rule == "memorise":
        require_at_most(
            int(intake.scales.counts[0]),
            _MOST_STORED,
            f"layers.{keys.name}: frames to store, unless it gives units",
        )
    by_rule = {"memorise": int(intake.scales.counts[0]), "art": _SPARE_UNITS, "oja": 1}
    if not (units := next(iter(counts.values()), by_rule.get(keys.rule))):
        raise InputError(f"layers.{keys.name}: give its units")
    return units
