"""The perceptron's paths, cells and operations. They follow the exported Verilog's structure."""

from dataclasses import dataclass

from emulator.costs.dimensions import Dimensions, levels_for
from emulator.costs.gates import (
    Bank,
    Chain,
    Counts,
    Kit,
    Levels,
    compressor,
    counts,
    fan_out,
    saturator,
    selector,
    times,
)

_TWIDDLE_BITS = 16


def _from(register: str) -> Chain:
    return [Levels(register, "register", 1)]


@dataclass(frozen=True)
class PerceptronCircuit:
    size: Dimensions
    kit: Kit

    def paths(self) -> list[tuple[str, Chain]]:
        """From register to register, each with its stage."""
        size = self.size
        widest = max(size.taken_lines * size.level_bits, size.inputs * size.x_bits)
        enable = [*_from("control"), Levels("handshake", "gate", 3), *fan_out("enable", widest)]
        return [
            *(("front end", chain) for chain in self._front_end_paths()),
            ("latch", enable),
            *(("associate", chain) for chain in self._associate_paths()),
            *(("sum", chain) for chain in self._sum_paths()),
            ("decide", self._decide_path()),
            *(("update", [*start, *self._update_path()]) for start in self._operands()),
        ]

    def cells(self) -> dict[str, Counts]:
        size, kit, keys = self.size, self.kit, self.size.program
        units, bits, lanes = size.units, size.weight_bits, size.lanes
        x_bits, overlaps = size.words * lanes * size.x_bits, bool(keys.pipeline)
        line_bits = size.taken_lines * size.level_bits * bool(size.a_units or overlaps)
        delayed = size.is_stale * (x_bits + (sum(size.tree_rows) + 1) * lanes * size.x_bits)
        writer = kit.adder_cells(bits + 1) + counts(mux=bits * (1 + size.saturates))
        writer += counts(mux=(size.x_bits + 1) * size.multiplies)
        parts = {
            "front end": self._front_end_cells(),
            "retina latch": counts(register=line_bits),
            "A-units": times(size.a_units, self._a_unit_cells()),
            "input registers": counts(
                fed_register=x_bits, register=delayed, mux=x_bits * (size.words > 1)
            ),
            "weight banks": times(units * (not keys.device), kit.bank_cells(self._bank)),
            "adders": times(units, self._adder_cells()),
            "decision": self._decision_cells(),
            "reinforcement": times(units * lanes, writer),
            "control and register port": counts(control=1, mux=(units * lanes - 1) * bits),
        }
        return {name: +cells for name, cells in parts.items() if +cells}

    def blocks(self) -> int:
        return 0 if self.size.program.device else self.size.units * self.kit.blocks(self._bank)

    def storage(self) -> dict[str, int]:
        size = self.size
        weights = size.weights * size.weight_bits
        return {"weights": weights, "pocket": weights * size.program.training.pocket}

    def operations(self) -> dict[str, Counts]:
        """Of one frame in each stage. With `rivals = "all"`, an update changes every row."""
        size = self.size
        rule = size.program.training
        is_pair = rule.rule == "reward-punishment" and rule.rivals != "all"
        rows = 1 if rule.rule == "forced" else min(2, size.units) if is_pair else size.units
        units, inputs, bits = size.units, -(-size.weights // size.units), size.weight_bits
        row = times(size.words, self.kit.bank_access(self._bank))
        writing = times(2, row) + counts(adder=inputs * (bits + 1))
        if device := size.program.device:
            devices = inputs * (1 + device.differential)
            pulses = (
                devices * size.program.training.step * max(map(abs, size.x_levels)) * device.pulses
            )
            row, writing = counts(device_read=devices), counts(device_pulse=pulses)
        product = counts(multiplier=bits * size.x_bits) if size.multiplies else counts(gate=bits)
        tree = sum(count * width for count, width in self._tree_levels()[1:])
        tree = tree * inputs // size.inputs
        adding = counts(adder=tree + size.sum_bits, register=size.sum_bits + self._tree_registers())
        contests = max(1, units - 1) * size.sum_bits
        counted = size.a_units * size.fan_in * size.level_bits
        return {
            "front end": self._front_end_operations(),
            "latch": counts(register=size.taken_lines * size.level_bits),
            "associate": counts(adder=counted, register=size.a_units),
            "sum": times(units, row + times(inputs, product) + times(size.words, adding)),
            "decide": counts(adder=contests, gate=contests),
            "update": times(rows, writing),
        }

    @property
    def _bank(self) -> Bank:
        size = self.size
        return Bank(size.words, size.lanes * size.weight_bits, 1 + size.is_stale)

    def _a_unit_cells(self) -> Counts:
        """Each counter leaves one bit fewer, and the last two operands are only compared."""
        size, (low, high) = self.size, self.size.levels
        count_bits = (size.fan_in * (high - low)).bit_length()
        counters = min(
            size.fan_in * size.level_bits - count_bits, (size.fan_in - 2) * size.level_bits
        )
        return counts(
            counter=counters, comparator=count_bits - 1, fed_register=bool(size.program.pipeline)
        )

    def _associate_paths(self) -> list[Chain]:
        size = self.size
        count_bits = size.level_bits + levels_for(max(1, size.fan_in))
        chain = [
            *_from("retina"),
            *fan_out("plugboard", size.a_units * size.fan_in / size.lines),
            *compressor("A-unit's count", size.fan_in),
            Levels("A-unit's threshold", "and_or", count_bits),
            Levels("input register", "mux", 1),
        ]
        return [chain] * bool(size.a_units)

    def _operands(self) -> list[Chain]:
        """A weight and an input, on their ways to a lane."""
        size = self.size
        chosen = selector("input register", 2, size.lanes * size.x_bits)
        x = [*_from("input register"), *chosen * bool(size.program.pipeline)]
        return [
            self.kit.bank_read(self._bank),
            [*x, *fan_out("input bus", size.units * size.weight_bits)],
        ]

    def _tree_levels(self) -> list[tuple[int, int]]:
        """How many products, then adders on each level, and how wide."""
        size, terms = self.size, self.size.lanes
        levels = [(terms, size.product_bits)]
        while terms > 1:
            levels.append((terms // 2, size.product_bits + len(levels)))
            terms -= terms // 2
        return levels

    def _tree_registers(self) -> int:
        size = self.size
        return sum(
            rows * -(-size.lanes >> level) * (size.product_bits + level)
            for level, rows in enumerate(size.tree_rows)
        )

    def _sum_paths(self) -> list[Chain]:
        size, kit, open_chains = self.size, self.kit, self._operands()
        finished: list[Chain] = []
        for level, ((_, bits), rows) in enumerate(
            zip(self._tree_levels(), size.tree_rows, strict=True)
        ):
            if level:
                more = kit.adder(f"tree level {level}", bits, feeds_adder=not rows)
            elif size.multiplies:
                more = kit.multiplier(
                    "product", size.weight_bits, size.x_bits, feeds_adder=not rows
                )
            else:
                more = [Levels("product", "gate", 1)]
            open_chains = [[*chain, *more] for chain in open_chains]
            if rows:
                finished, open_chains = finished + open_chains, [_from("tree register")]
        part_bits = self._tree_levels()[-1][1]
        last = kit.adder("accumulator", max(part_bits, size.sum_bits))
        if size.is_narrowed and size.saturates:
            last += saturator("saturation", max(1, part_bits - size.sum_bits + 1), size.sum_bits)
        cleared = [*_from("control"), *selector("clear", 2, size.units * size.sum_bits)]
        return finished + [[*chain, *last] for chain in [*open_chains, cleared]]

    def _adder_cells(self) -> Counts:
        size, kit = self.size, self.kit
        product, rows = counts(gate=size.weight_bits), size.tree_rows
        if size.multiplies:
            product = kit.multiplier_cells(size.weight_bits, size.x_bits, feeds_adder=not rows[0])
        cells = times(size.lanes, product) + kit.adder_cells(size.sum_bits)
        for (adders, bits), registers in zip(self._tree_levels()[1:], rows[1:], strict=True):
            cells += times(adders, kit.adder_cells(bits, feeds_adder=not registers))
        return cells + counts(
            fed_register=size.sum_bits + self._tree_registers(),
            gate=size.sum_bits,
            mux=size.sum_bits * (size.is_narrowed and size.saturates),
        )

    def _decide_path(self) -> Chain:
        size, kit, rule = self.size, self.kit, self.size.program.training
        bits, chain = size.sum_bits, _from("accumulator")
        if size.units == 1:
            return [*chain, *kit.comparator("comparison", bits), Levels("verdict", "gate", 2)]
        if isinstance(size.program.decision.threshold, list):
            chain += kit.adder("threshold", bits, feeds_adder=True)
        for level in range(levels_for(size.units)):
            chain += kit.comparator(f"contest {level + 1}", bits)
            chain += [
                Levels(f"contest {level + 1}", "gate", 1),
                Levels(f"contest {level + 1}", "wire", 0.5),
            ]
            chain += selector(f"contest {level + 1}", 2, bits)
        if rule.rivals == "strongest":
            chain += [Levels("leaving the taught class out", "mux", 1)]
            chain += kit.comparator("rival against the taught class", bits)
        return [*chain, Levels("verdict", "gate", 1)]

    def _decision_cells(self) -> Counts:
        size, kit, rule = self.size, self.kit, self.size.program.training
        bits, units = size.sum_bits, size.units
        if units == 1:
            return times(2, kit.comparator_cells(bits))
        contests = times(units - 1, kit.comparator_cells(bits) + counts(mux=bits))
        rivals = times(units, kit.comparator_cells(bits))
        if rule.rivals == "strongest":
            rivals = contests + kit.comparator_cells(bits)
        constants = bool(rule.margin) + units * isinstance(size.program.decision.threshold, list)
        taught = counts(mux=(units - 1) * bits, fed_register=2 * units)
        return contests + rivals + taught + times(constants, kit.adder_cells(bits))

    def _update_path(self) -> Chain:
        size, kit, bits = self.size, self.kit, self.size.weight_bits
        saturation = saturator("saturation", 1, bits) * size.saturates
        return [*kit.adder("new weight", bits + 1), *saturation, Levels("write port", "mux", 1)]

    def _front_end_bits(self) -> int:
        front_end, keys = self.size.front_end, self.size.program.front_end
        return keys.bits + levels_for(front_end.points) if front_end and keys else 0

    def _front_end_paths(self) -> list[Chain]:
        """A butterfly: a product, then two additions."""
        bits, kit = self._front_end_bits(), self.kit
        if not bits:
            return []
        product = kit.multiplier("product", bits, _TWIDDLE_BITS, feeds_adder=True)
        added = [*kit.adder("product's sum", bits, feeds_adder=True), *kit.adder("butterfly", bits)]
        return [[Levels("window read", "memory", 1), *product, *added]]

    def _front_end_cells(self) -> Counts:
        front_end, bits, kit = self.size.front_end, self._front_end_bits(), self.kit
        if not front_end:
            return counts()
        lane = times(4, kit.multiplier_cells(bits, _TWIDDLE_BITS, feeds_adder=True)) + times(
            6, kit.adder_cells(bits)
        )
        samples = front_end.window * front_end.channels + 2 * front_end.points
        return times(front_end.lanes, lane) + counts(memory=samples * bits)

    def _front_end_operations(self) -> Counts:
        front_end, bits = self.size.front_end, self._front_end_bits()
        if not front_end:
            return counts()
        sample = counts(memory=2 * bits, multiplier=bits * bits, adder=3 * bits)
        butterfly = counts(memory=8 * bits, multiplier=4 * bits * _TWIDDLE_BITS, adder=6 * bits)
        butterflies = front_end.points // 2 * front_end.points.bit_length() * bool(front_end.bands)
        channel = times(front_end.window, sample) + times(butterflies, butterfly)
        return times(front_end.channels, channel)
