"""The digital perceptron in Amaranth, cycle for cycle as the emulator runs it.

readme.txt describes the ports. Each bank is a memory with clocked reads, so a word's address goes
out one cycle before its use.
"""

from typing import Any, NamedTuple

from amaranth import Cat, Const, Mux, Signal, signed
from amaranth.hdl import Shape
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from emulator.costs.dimensions import Dimensions, levels_for
from emulator.rtl.arithmetic import Netlist, Value, at_least, fitted, in_pairs, largest, selected
from emulator.rtl.words import packed
from hardware_models.vectors import Array


def ports_of(size: Dimensions) -> dict[str, Any]:
    def index(count: int) -> int:
        return max(1, levels_for(count))

    return {
        "in_valid": In(1),
        "in_ready": Out(1),
        "in_frame": In(size.lines * size.level_bits),
        "in_learn": In(1),
        "in_label": In(index(size.classes)),
        "out_valid": Out(1),
        "out_ready": In(1),
        "out_answer": Out(index(size.classes)),
        "out_corrected": Out(1),
        "idle": Out(1),
        "reg_valid": In(1),
        "reg_ready": Out(1),
        "reg_write": In(1),
        "reg_unit": In(index(size.units)),
        "reg_word": In(index(size.words)),
        "reg_lane": In(index(size.lanes)),
        "reg_wdata": In(size.weight_bits),
        "reg_rvalid": Out(1),
        "reg_rdata": Out(size.weight_bits),
    }


class _Sweep(NamedTuple):
    """A pass over a row's words."""

    word: Value
    next_word: Value
    is_last: Value


class Perceptron(wiring.Component):  # type: ignore[misc]
    def __init__(self, size: Dimensions, wires: Array | None, weights: Array) -> None:
        super().__init__(ports_of(size))
        self._size, self._wires, self._weights = size, wires, weights
        self._net = Netlist()
        self._x_shape = Shape(size.x_bits, size.x_levels[0] < 0)
        self._start, self._summing = Signal(name="start"), Signal(name="summing")
        self._updating, self._finishing = Signal(name="updating"), Signal(name="finishing")
        self._accessing = Signal(name="accessing")
        self._occupied: list[Value] = [self._updating]

    def elaborate(self, platform: object) -> Value:
        size, net, rows = self._size, self._net, self._size.program.decision.tree_registers
        net.drive(net.run, ~self.out_valid | self.out_ready)
        net.drive(self._accessing, self.reg_valid & self.reg_ready)
        if size.is_stale:
            sums_sweep = self._sweep("sum", self._summing)
            update_sweep = self._sweep("update", self._updating)
        else:
            sums_sweep = update_sweep = self._sweep("row", self._summing | self._updating)
        goes_on = net.load(Signal(name="goes_on"), self._summing & ~sums_sweep.is_last)
        net.drive(self._summing, self._start | goes_on)
        ending = net.delayed("ending", self._summing & sums_sweep.is_last, rows + 1, resets=True)
        self._occupied += [goes_on, *ending[1:]]

        x, teacher = self._pipelined_intake(goes_on) if size.program.pipeline else self._intake()
        read, update_read, writes = self._banks(sums_sweep, update_sweep)
        answer, corrects, rewards, punishes = self._decide(self._sums(read, x), teacher)

        corrects = net.wire("corrects", ending[-1] & teacher[-1] & corrects)
        update_ends = self._updating & update_sweep.is_last
        net.load(self._updating, corrects | self._updating & ~update_sweep.is_last)
        holds = teacher[-1] if size.program.pipeline else 1
        net.drive(self._finishing, ending[-1] & holds & ~corrects | update_ends)
        net.load(self.out_valid, ending[-1])
        net.drive(self.out_answer, net.register("answer", answer, ending[-1]))
        net.drive(self.out_corrected, net.register("corrected", corrects))
        if size.is_stale:  # the next frame has taken x, so its words follow down a delay line
            line = Signal((size.words + rows + 1) * len(x), name="x_delayed", reset_less=True)
            x = net.load(line, Cat(line[len(x) :], x))[: len(x)]
        self._update(
            update_read,
            writes,
            x,
            net.register("rewards", rewards, ending[-1]),
            net.register("punishes", punishes, ending[-1]),
        )
        self._register_port(read)
        return net.module

    def _sweep(self, name: str, moves: Value) -> _Sweep:
        words = self._size.words
        if words == 1:
            return _Sweep(Const(0), Const(0), Const(1))
        word = Signal(range(words), name=f"{name}_word")
        is_last = self._net.wire(f"{name}_is_last", word == words - 1)
        next_word = self._net.wire(
            f"{name}_next_word", Mux(moves & ~is_last, word + 1, 0)[: len(word)]
        )
        return _Sweep(self._net.load(word, next_word), next_word, is_last)

    def _intake(self) -> tuple[Value, Value]:
        """One frame at a time. Gives x's word in use, and the label with `learn` above it."""
        net, size, busy = self._net, self._size, Signal(name="busy")
        net.drive(self.in_ready, net.run & ~busy & ~self.reg_valid)
        enters = net.wire("enters", self.in_valid & self.in_ready)
        net.load(busy, enters | busy & ~self._finishing)
        self._occupied.append(busy)
        *_, loads, starts = net.delayed("entered", enters, 1 + bool(size.a_units), resets=True)
        net.drive(self._start, starts)
        lines = self._taken_lines()
        if size.a_units:
            lines = self._associate(net.register("retina", lines, enters))
        whole = self._with_bias(lines)
        x, width = Signal(len(whole), name="x", reset_less=True), size.lanes * size.x_bits
        turns = self._summing | self._updating
        net.load(x, Mux(loads, whole, x.rotate_right(width)), loads | turns)
        return x[:width], net.register("teacher", Cat(self.in_label, self.in_learn), enters)

    def _pipelined_intake(self, goes_on: Value) -> tuple[Value, Value]:
        """Each stage keeps its frame until the next takes it."""
        net, size = self._net, self._size
        lines, teacher = self._taken_lines(), Cat(self.in_label, self.in_learn)
        takes = self.in_valid & self.in_ready
        has_room = Signal(name="has_room")
        net.drive(self.in_ready, net.run & has_room & ~self.reg_valid)
        for name in ("retina", "a_units")[: 1 + bool(size.a_units)]:
            is_full, leaves = Signal(name=f"{name}_is_full"), Signal(name=f"{name}_leaves")
            net.load(is_full, takes | is_full & ~leaves)
            net.drive(has_room, ~is_full | leaves)
            lines = net.register(name, lines if name == "retina" else self._associate(lines), takes)
            teacher = net.register(f"{name}_teacher", teacher, takes)
            self._occupied.append(is_full)
            takes, has_room = leaves, Signal(name=f"after_{name}_has_room")
            net.drive(leaves, is_full & has_room)
        held = Signal(name="held")
        if not size.is_stale:
            net.load(held, takes & teacher[-1] | held & ~self._finishing)
        net.drive(has_room, ~goes_on & ~held)
        net.drive(self._start, takes)
        whole, width = self._with_bias(lines), size.lanes * size.x_bits
        x = Signal(len(whole), name="x", reset_less=True)
        now = net.wire("x_now", Mux(takes, whole, x))
        turns = self._summing if size.is_stale else self._summing | self._updating
        net.load(x, now.rotate_right(width), turns)
        teacher = net.register("teacher", teacher, takes)
        return now[:width], net.delayed("teacher", teacher, size.program.decision.tree_registers)[
            -1
        ]

    def _taken_lines(self) -> Value:
        taps, bits = self._size.program.decision.taps, self._size.level_bits
        return Cat(self.in_frame[line * bits :][:bits] for line in taps) if taps else self.in_frame

    def _associate(self, retina: Value) -> Value:
        """Inverting an inhibitory level, and a signed one's top bit, leaves only bits to count."""
        size, keys, (low, high) = self._size, self._size.program.association, self._size.levels
        assert keys and self._wires is not None
        bits, cells = size.level_bits, list(retina)
        columns: list[list[Value]] = [[] for _ in range(bits)]
        for wire, lines in enumerate(self._wires.T.tolist()):
            for bit, column in enumerate(columns):
                plane = Cat(cells[line * bits + bit] for line in lines)
                plane = self._net.wire(f"plug_{wire}_bit_{bit}", plane)
                inverts = (wire >= keys.excitatory) != (low < 0 and bit == bits - 1)
                column.append(~plane if inverts else plane)
        bound = keys.threshold - keys.excitatory * low + keys.inhibitory * high
        return self._net.wire("firing", at_least(self._net, columns, bound))

    def _with_bias(self, lines: Value) -> Value:
        size = self._size
        bits, is_signed = (1, False) if size.a_units else (size.level_bits, size.levels[0] < 0)
        if spare := size.x_bits - bits:
            levels = (lines[start : start + bits] for start in range(0, len(lines), bits))
            lines = Cat(Cat(x, (x[-1] if is_signed else Const(0)).replicate(spare)) for x in levels)
        rest = size.words * size.lanes * size.x_bits - len(lines)
        return Cat(lines, Const(size.bias % (1 << size.x_bits), rest)) if rest else lines

    def _lanes(self, word: Value, shape: Value) -> list[Value]:
        lanes = [word[start : start + shape.width] for start in range(0, len(word), shape.width)]
        return [lane.as_signed() for lane in lanes] if shape.signed else lanes

    def _banks(self, sums: _Sweep, update: _Sweep) -> tuple[list[Value], list[Value], list[Value]]:
        """For each unit: weights that a sum reads, those that an update reads, a write port."""
        size, net = self._size, self._net
        collides = size.is_stale or size.words == 1  # else no word is read as it is written
        addresses = [Mux(self._accessing, self.reg_word, sums.next_word)]
        addresses += [update.next_word] * size.is_stale
        reads, writes = [], []
        for unit, row in enumerate(self._weights):
            bank = net.module.submodules[f"bank_{unit}"] = memory.Memory(
                shape=size.lanes * size.weight_bits,
                depth=max(2, size.words),  # so that there is an address
                init=packed(row, size.weight_bits, size.lanes),
                attrs={} if collides else {"no_rw_check": 1},
            )
            writes.append(write := bank.write_port(granularity=size.weight_bits))
            net.drive(write.addr, Mux(self._accessing, self.reg_word, update.word))
            ports = [bank.read_port(transparent_for=[write] * collides) for _ in addresses]
            for port, address in zip(ports, addresses, strict=True):
                net.drive(port.addr, address)
                net.drive(port.en, net.run)
            reads.append([self._lanes(port.data, signed(size.weight_bits)) for port in ports])
        return [each[0] for each in reads], [each[-1] for each in reads], writes

    def _sums(self, rows: list[Value], x: Value) -> list[Value]:
        size, net, late = self._size, self._net, self._size.program.decision.tree_registers
        is_first = net.delayed("start", self._start, late)[-1]
        adds = net.delayed("summing", self._summing, late)[-1]
        sums = []
        for unit, weights in enumerate(rows):
            pairs = zip(weights, self._lanes(x, self._x_shape), strict=True)
            terms = [w * each if size.multiplies else Mux(each, w, 0) for w, each in pairs]
            for level, registers in enumerate(size.tree_rows):
                if level:
                    terms = [pair[0] + pair[1] if pair[1:] else pair[0] for pair in in_pairs(terms)]
                names = [f"tree_{unit}_{level}_{place}" for place in range(len(terms))]
                terms = [
                    net.delayed(f"{name}_late", net.wire(name, term), registers)[-1]
                    for name, term in zip(names, terms, strict=True)
                ]
            held = Signal(signed(size.sum_bits), name=f"sum_{unit}", reset_less=True)
            asked = terms[0] if size.words == 1 else Mux(is_first, 0, held) + terms[0]
            fits = fitted(asked, size.sum_bits, saturates=size.saturates and size.is_narrowed)
            sums.append(net.load(held, fits, adds))
        return sums

    def _decide(self, sums: list[Value], teacher: Value) -> tuple[Value, Value, Value, Value]:
        """The answer; whether the label calls for a correction; the units to reward and punish."""
        net, program, label = self._net, self._size.program, teacher[:-1]
        given, margin = program.decision.threshold, program.training.margin
        thresholds = given if isinstance(given, list) else [given] * len(sums)
        if len(sums) == 1:
            (held,), (threshold,) = sums, thresholds
            corrects = Mux(label, held >= threshold - margin, held <= threshold + margin)
            return held <= threshold, corrects, ~label, label
        lifts = [max(thresholds) - each for each in thresholds]  # only their differences matter
        d = [each + lift if lift else each for each, lift in zip(sums, lifts, strict=True)]
        is_taught = [net.wire(f"is_taught_{unit}", label == unit) for unit in range(len(d))]
        taught = selected(d, label)
        bar = net.wire("bar", taught - margin if margin else taught)
        if program.training.rivals == "all":
            punishes = Cat(~own & (each >= bar) for own, each in zip(is_taught, d, strict=True))
            corrects = punishes.any()
        else:
            strongest, rival = largest(net, "rival", d, is_taught)
            punishes, corrects = Cat(rival == unit for unit in range(len(d))), strongest >= bar
        return largest(net, "best", d)[1], corrects, Cat(is_taught), punishes

    def _update(
        self, rows: list[Value], writes: list[Value], x: Value, rewards: Value, punishes: Value
    ) -> None:
        size, net, step = self._size, self._net, self._size.program.training.step
        levels = self._lanes(x, self._x_shape)
        if size.multiplies:
            ups = [each * step if step > 1 else each for each in levels]
            changes = [(up, -up) for up in ups]
        else:
            changes = [(Mux(each, step, 0), Mux(each, -step, 0)) for each in levels]
        is_poked = self._accessing & self.reg_write
        lanes = Cat(self.reg_lane == lane for lane in range(size.lanes))
        for unit, (weights, write) in enumerate(zip(rows, writes, strict=True)):
            new = []
            for lane, (weight, (up, down)) in enumerate(zip(weights, changes, strict=True)):
                asked = net.wire(f"asked_{unit}_{lane}", weight + Mux(punishes[unit], down, up))
                new.append(fitted(asked, size.weight_bits, saturates=size.saturates))
            net.drive(write.data, Mux(self._updating, Cat(new), self.reg_wdata.replicate(len(new))))
            learns = net.run & self._updating & (rewards[unit] | punishes[unit])
            poked = Mux(is_poked & (self.reg_unit == unit), lanes, 0)
            net.drive(write.en, learns.replicate(size.lanes) | poked)

    def _register_port(self, rows: list[Value]) -> None:
        net = self._net
        net.drive(self.idle, ~Cat(self._occupied).any())
        net.drive(self.reg_ready, net.run & self.idle)
        net.load(self.reg_rvalid, self._accessing & ~self.reg_write)
        unit, lane = (
            net.register("read_unit", self.reg_unit),
            net.register("read_lane", self.reg_lane),
        )
        net.drive(self.reg_rdata, selected([selected(row, lane) for row in rows], unit))
