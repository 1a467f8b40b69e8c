"""A layer's parts, connected to its buffers."""

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emulator.machine.plans import Plan
from emulator.program.layers import Signals
from hardware_models import activations, noise
from hardware_models.activations import ENTRIES, ENTRIES_A_UNIT, ERROR_BITS, INDEX_BITS, Activation
from hardware_models.annealing import Annealing, falling
from hardware_models.combiners import NO_UNIT, Combiner, Contest
from hardware_models.feedback import ORDERS, Settling
from hardware_models.fixed_point_bank import (
    DITHER_PLACES,
    GAIN_BITS,
    UNIT_GAIN,
    FixedPointBank,
    narrow_gain_for,
    room_for,
)
from hardware_models.kernels import Part
from hardware_models.vectors import Array, padded
from hardware_models.write_log import WriteLog

_table_of = functools.lru_cache(16)(activations.table_of)
_NO_TABLE = np.zeros((2, 0), np.int64)
_FOREVER = 2**63 - 1


def buffer_for(units: int, signals: Signals) -> Array:
    """Outputs, then a 1 for any bias input that follows."""
    buffer = room_for(units + 1)
    buffer[-1] = 1 << signals.fraction_bits
    return buffer


@dataclass(frozen=True, eq=False)
class Board:
    """What the layers of one circuit share."""

    signals: Signals
    schedule: int
    registers: Array
    frame: Array
    counters: Array
    log: WriteLog
    errors: Array
    wrong: Array  # a flag for each layer
    learns: bool

    @property
    def one(self) -> int:
        return 1 << self.signals.fraction_bits

    @property
    def highest(self) -> int:
        return (1 << self.signals.bits - 1) - 1


class Wired:
    """`fed` is the source's buffer."""

    def __init__(
        self, plan: Plan, place: int, board: Board, fed: Array, source: "Wired | None"
    ) -> None:
        self.plan, self.keys, self.board, self.fed, self.source = (
            plan,
            plan.keys,
            board,
            fed,
            source,
        )
        self.y = buffer_for(plan.units, board.signals)
        self.x = fed[: plan.signals]
        if self.keys.feedback:
            self.x = buffer_for(plan.own + plan.units, board.signals)[: plan.signals]
        self.sums = np.zeros(plan.units, np.int64)
        self.status = np.array([NO_UNIT, plan.units, 0])
        self.slopes = np.full(plan.units, 1 << ERROR_BITS)
        self.errors, self.wrong = board.errors[plan.region.rows], board.wrong[place : place + 1]

    def scratch(self) -> Array:
        return room_for(self.plan.inputs + 1)

    @cached_property
    def bank(self) -> FixedPointBank:
        plan, board, rounding = self.plan, self.board, self.keys.rounding
        shift = GAIN_BITS + board.signals.fraction_bits - plan.word.fraction_bits
        key, places = (
            noise.stream_key(plan.seed, f"{plan.name} rounding"),
            padded(plan.inputs) + DITHER_PLACES,
        )
        if rounding == "stochastic":
            dither = (noise.uniform(key, 1, places)[0] * 2**shift).astype(np.int64)
        else:
            key, dither = np.uint64(0), np.full(places, (rounding == "nearest") << shift >> 1)
        return FixedPointBank(
            board.registers[plan.region.rows],
            plan.padded_connections,
            plan.common_inputs,
            plan.inputs,
            plan.word,
            shift,
            dither,
            narrow_gain_for(plan.word, shift, self._largest_signal),
            dither.astype(np.int32),
            key,
            self.keys.lanes,
            plan.cycles,
            plan.first_unit,
            board.frame,
            board.counters,
            board.log,
        )

    @property
    def _largest_signal(self) -> int:
        """That a rule may hand the bank."""
        word, signals = self.plan.word, self.board.signals
        if self.keys.rule in ("art", "cognitron", "sammon"):
            return 2**62
        weight = 1 << max(0, word.bits - 1 - word.fraction_bits + signals.fraction_bits)
        return self.board.highest + 1 + weight * (self.keys.combine == "distance")

    @cached_property
    def annealing(self) -> Annealing:
        first, end = window_of(self.plan, self.board.schedule)
        rates = np.rint(falling(self.keys.rate) * UNIT_GAIN).astype(np.int64)
        stop = _FOREVER if self.keys.during[1] == 1 else end
        return Annealing(rates, first, max(1, end - first), stop, self.board.frame)

    @cached_property
    def combiner(self) -> Combiner:
        finer = max(0, self.plan.word.fraction_bits - self.board.signals.fraction_bits)
        taken = room_for(len(self.x), dtype=np.int8)
        taken[:] = 1
        is_distance = self.keys.combine == "distance"
        return Combiner(
            self.bank, self.x, self.sums, self.status, is_distance, finer, self.plan.recruits, taken
        )

    @property
    def contest(self) -> Contest:
        return Contest(self.sums, self.status, -1 if self.keys.combine == "distance" else 1)

    @property
    def sum_fraction_bits(self) -> int:
        point = self.board.signals.fraction_bits
        return point + (point if self.keys.combine == "distance" else self.plan.word.fraction_bits)

    @property
    def low(self) -> int:
        """The output that stands for no."""
        return -self.board.one * (self.keys.activation in ("sign", "bipolar", "identity"))

    @cached_property
    def activation(self) -> Activation:
        keys, board = self.keys, self.board
        point, table, origin, scale = board.signals.fraction_bits, _NO_TABLE, 0, 0
        kind, high = activations.THRESHOLD, board.one
        if keys.activation == "winner":
            kind = activations.ONE_WINNER
        elif keys.activation == "identity":
            kind, high = activations.IDENTITY, board.highest
        elif keys.activation not in ("threshold", "sign"):
            curve, steepness = str(keys.activation), keys.slope
            if curve == "gaussian":
                is_squared = keys.combine == "distance"
                curve, steepness = (
                    ("decay", 0.5 / keys.width**2) if is_squared else (curve, 1 / keys.width)
                )
            table, origin = _table_of(curve, steepness, point)
            scale = max(1, round(steepness * ENTRIES_A_UNIT * 2.0 ** (INDEX_BITS - point)))
            kind, high = activations.TABLE, (ENTRIES << INDEX_BITS) // scale + 1
        shift = self.sum_fraction_bits - point
        return Activation(
            kind,
            self.sums,
            self.y,
            self.slopes.copy() if keys.loss == "cross-entropy" else self.slopes,
            self.status,
            shift,
            (keys.rounding != "truncate") << shift >> 1,
            self.low,
            high,
            math.floor(keys.threshold * 2**self.sum_fraction_bits),
            bool(keys.feedback),
            table,
            origin,
            scale,
            board.counters,
        )

    @property
    def settling(self) -> Part:
        keys, plan = self.keys, self.plan
        key = noise.stream_key(plan.seed, f"{plan.name} turns")
        orders = noise.permutations(key, ORDERS * (keys.feedback == "asynchronous"), plan.units)
        return Settling(
            self.bank,
            self.fed[:-1],
            self.x,
            plan.own,
            self.activation,
            orders,
            keys.steps,
            keys.until == "settled",
        )


def window_of(plan: Plan, schedule: int) -> tuple[int, int]:
    """The frames at which a layer's annealing starts and ends."""
    return round(plan.keys.during[0] * schedule), round(plan.keys.during[1] * schedule)
