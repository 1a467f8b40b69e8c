"""A perceptron's sizes and word widths, which are all that its costs and its Verilog depend on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from emulator.errors import counted
from emulator.machine.decision import decision_stages
from emulator.machine.hardware import Hardware, early_stages
from emulator.machine.schedule import Stage
from emulator.program.schema import Program
from hardware_models.front_end import FrontEnd


def levels_for(count: int) -> int:
    """Of a binary tree over `count` leaves."""
    return (count - 1).bit_length()


def bits_for(low: int, high: int) -> int:
    """Unsigned unless `low` is negative."""
    return max(high, -1 - low).bit_length() + 1 if low < 0 else max(1, high.bit_length())


def weights_text(program: Program, units: int, each: int) -> str:
    device, noun = program.device, f"{program.decision.weight_bits}-bit registers"
    if device:
        noun = f"{device.kind} pairs" if device.differential else f"{device.kind}s"
    return f"{counted(units, 'R-unit')} of {each:,} {noun}"


@dataclass(frozen=True)
class Dimensions:
    program: Program
    lines: int
    levels: tuple[int, int]  # the lowest and highest of a retina line
    a_units: int
    classes: int
    front_end: FrontEnd | None
    lanes_key = "decision.lanes"

    @classmethod
    def of(cls, hardware: Hardware, peak: int) -> Self:
        """A `direct` input is as wide as `peak` needs; or 8 bits, where that is 0 for unknown."""
        retina = hardware.intake.retina
        half = 1 << (peak.bit_length() or 7)
        return cls(
            hardware.program,
            retina.lines,
            (-half, half - 1) if retina.code == "direct" else (0, retina.top_level),
            hardware.association.units if hardware.association else 0,
            len(hardware.classes),
            hardware.intake.front_end,
        )

    def with_lanes(self, lanes: int) -> Self:
        decision = self.program.decision.model_copy(update={"lanes": lanes})
        return replace(self, program=self.program.model_copy(update={"decision": decision}))

    @property
    def early(self) -> list[Stage]:
        return early_stages(self.front_end, associates=bool(self.a_units))

    @cached_property
    def stages(self) -> list[Stage]:
        return [
            *self.early,
            *decision_stages(self.program, self.inputs, max(self._top_level, abs(self.bias))),
        ]

    @property
    def formulas(self) -> dict[str, str]:
        keys, front_end = self.program.decision, self.front_end
        row, sampling = f"ceil({self.inputs:,}/{keys.lanes:,})", ""
        if front_end:
            spectrum = [front_end.points // 2 * front_end.points.bit_length()] * bool(
                front_end.bands
            )
            passes = (
                f"ceil({each:,}/{front_end.lanes:,})" for each in [2 * front_end.window, *spectrum]
            )
            sampling = f"{front_end.channels} × ({' + '.join(passes)})"
        pulsing = self.stages[-1].latency - self.words
        summing = row + f" + {keys.tree_registers}" * bool(keys.tree_registers)
        return {
            "front end": sampling,
            "sum": summing,
            "update": row + f" + {pulsing:,} to pulse" * bool(pulsing),
        }

    @property
    def given_lanes(self) -> int:
        return self.program.decision.lanes

    @property
    def summary(self) -> str:
        banks = weights_text(self.program, self.units, -(-self.weights // self.units))
        parts = [
            counted(self.lines, "line"),
            *[counted(self.a_units, "A-unit")] * bool(self.a_units),
        ]
        lanes = counted(self.program.decision.lanes, "lane")
        return (
            f"{' → '.join([*parts, banks])}, {lanes}{', pipelined' * bool(self.program.pipeline)}"
        )

    @property
    def level_bits(self) -> int:
        return bits_for(*self.levels)

    @property
    def taken_lines(self) -> int:
        return len(self.program.decision.taps or ()) or self.lines

    @property
    def fan_in(self) -> int:
        keys = self.program.association
        return keys.excitatory + keys.inhibitory if keys else 0

    @property
    def units(self) -> int:
        return 1 if self.classes == 2 else self.classes

    @property
    def bias(self) -> int:
        given = self.program.decision.bias
        return self._top_level if given is True else int(given)

    @property
    def _top_level(self) -> int:
        return 1 if self.a_units or self.levels[0] < 0 else self.levels[1]

    @property
    def weights(self) -> int:
        """How many there are in all."""
        is_shared = self.program.decision.sources == "disjoint"
        return (
            self.inputs + (self.units - 1) * bool(self.bias)
            if is_shared
            else self.units * self.inputs
        )

    @property
    def inputs(self) -> int:
        return (self.a_units or self.taken_lines) + bool(self.bias)

    @property
    def lanes(self) -> int:
        return min(self.program.decision.lanes, self.inputs)

    @property
    def words(self) -> int:
        """In a row of registers, each word being `lanes` of them."""
        return self.stages[-1].interval

    @property
    def x_levels(self) -> tuple[int, int]:
        low, high = (0, 1) if self.a_units else self.levels
        return min(low, self.bias), max(high, self.bias)

    @property
    def x_bits(self) -> int:
        return bits_for(*self.x_levels)

    @property
    def multiplies(self) -> bool:
        """An on/off input needs only a gate."""
        return self.x_levels != (0, 1)

    @property
    def weight_bits(self) -> int:
        return self.program.decision.weight_bits

    @property
    def product_bits(self) -> int:
        return self.weight_bits + self.x_bits * self.multiplies

    @property
    def sum_bits(self) -> int:
        return min(self.program.decision.accumulator_bits or self._whole_bits, self._whole_bits)

    @property
    def is_narrowed(self) -> bool:
        return self.sum_bits < self._whole_bits

    @property
    def _whole_bits(self) -> int:
        return self.product_bits + levels_for(self.inputs)

    @property
    def saturates(self) -> bool:
        return self.program.decision.overflow == "saturate"

    @property
    def is_stale(self) -> bool:
        return bool(self.program.pipeline and self.program.pipeline.learning == "stale")

    @cached_property
    def tree_rows(self) -> list[int]:
        """Rows of registers after the products, then after each level of the tree, spread out."""
        places, count = levels_for(self.lanes) + 1, self.program.decision.tree_registers
        spread = min(count, places)
        chosen = {(row + 1) * (places + 1) // (spread + 1) - 1 for row in range(spread)}
        rows = [int(place in chosen) for place in range(places)]
        rows[-1] += count - spread
        return rows
