"""Waveforms, read back by pywellen."""

import bisect

import numpy as np
import pywellen

import emulator
from emulator.history.steps import steps
from tests.machines import pipelined_case
from tests.test_history import eventful_run, registers_by_cycle


class Dump:
    def __init__(self, path, period):
        self.variables = {var.name: var for var in pywellen.Waveform(str(path)).all_vars()}
        self.period, self.traces = period, {}

    def at(self, name, cycle, *, signed=False):
        variable = self.variables[name]
        times, values = self.traces.get(name) or self.traces.setdefault(
            name, tuple(zip(*variable.tv, strict=True))
        )
        value = values[bisect.bisect_right(times, cycle * self.period) - 1]
        return value - (value >> variable.bitwidth - 1 << variable.bitwidth) if signed else value


def test_random_machines_read_back_in_any_window(tmp_path):
    for seed in range(18):
        machine, model = eventful_run(seed)
        expected, units = list(registers_by_cycle(model)), range(len(model.weights))
        start = (0, model.cycle // 3)[seed % 2]
        chosen = sorted({(0, 0), (units[-1], len(model.weights[0]) - 1)})
        assert emulator.write_vcd(machine, tmp_path / "a.vcd", start=start, registers=chosen) == []
        dump = Dump(tmp_path / "a.vcd", 1000)
        written = {(write[0], write[2]) for write in model.writes}
        poked = machine.history.blocks[-1].first_cycle
        for cycle in range(start, model.cycle):
            for unit, address in chosen:
                assert (
                    dump.at(f"w_{unit}_{address}", cycle + 1, signed=True)
                    == expected[cycle][unit, address]
                )
            assert dump.at("write_0", cycle) == ((cycle, 0) in written and cycle != poked), seed
        assert (
            dump.at("w_0_0", max(start, poked + 1), signed=True)
            == -(2 ** (model.keys["weight_bits"] - 1))
            or start > poked
        )
        for step in (step for step in steps(machine.history) if step.entered >= start):
            answered, d = (
                step.entries["decide"] + 1,
                model.sums(step.x.tolist(), step.weights.tolist()),
            )
            assert [
                dump.at(f"sum_{u}", answered - 1, signed=True) - model.keys["threshold"]
                for u in units
            ] == d
            assert [dump.at(name, answered) for name in ("answer", "answer_valid")] == [
                model.decide(d),
                1,
            ]
            assert dump.at("stage", answered - 1).to_bytes(6) == b"decide"
            if model.wiring:
                lit = np.flatnonzero(step.x[: len(model.wiring)]).tolist()
                assert dump.at("a_units", answered) == sum(1 << unit for unit in lit)


def test_a_pipelines_sums_and_answers_fall_in_their_cycles(tmp_path):
    from tests.pipeline_model import PipelineModel

    for seed in range(12):
        program, frames, labels = pipelined_case(seed)
        machine = emulator.build(program, {"training.shuffle": False})
        machine.train(frames, labels, epochs=1)
        model = PipelineModel(program, machine.association)
        model.one_pass(frames, labels)
        emulator.write_vcd(machine, tmp_path / "a.vcd")
        dump = Dump(tmp_path / "a.vcd", 10)
        for job in model.done:
            assert dump.at("sum_0", job.decided, signed=True) == job.totals[0], seed
            assert dump.at("answer", job.decided + 1) == job.answer
        assert sum(dump.at("answer_valid", cycle) for cycle in range(model.cycle + 1)) == len(
            frames
        )


def test_the_cap_the_layout_and_frames_that_were_not_kept(tmp_path):
    machine = emulator.build("textbook", {"record.frames_mib": 0})
    machine.train()
    machine.save(tmp_path / "t.run")
    (note,) = emulator.write_vcd(emulator.load(tmp_path / "t.run"), tmp_path / "a.vcd")
    assert note.startswith("8 frames with no correction")
    assert note in (tmp_path / "a.vcd").read_text()
    dump = Dump(tmp_path / "a.vcd", 10)
    assert (dump.at("answer", 5), dump.at("answer", 13), dump.at("w_0_0", 95, signed=True)) == (
        1,
        "xx",
        -2,
    )
    layout = (tmp_path / "a.gtkw").read_text().split()
    flags = [
        word for word in layout[: layout.index("machine.registers.w_0_0[15:0]")] if word[0] == "@"
    ]
    assert int(flags[-1][1:], 16) & 0x400  # GTKWave's flag for signed decimal

    (note,) = emulator.write_vcd(machine, tmp_path / "a.vcd", max_mib=0.003)
    assert "cut before cycle" in note
    assert (tmp_path / "a.vcd").stat().st_size < 0.004 * 2**20


def test_labels_stay_in_the_comment_and_idle_cycles_cost_nothing(tmp_path):
    machine = emulator.build({"retina": {"code": "direct"}, "sensor": {"rate": "1 Hz"}})
    machine.stream(np.eye(2), ["$end $var wire 1 ! x $end", "猫\n#5"], learn=True)
    emulator.write_vcd(machine, tmp_path / "a.vcd")
    dump = Dump(tmp_path / "a.vcd", 10)
    assert "x" not in dump.variables
    assert dump.at("cycle", 10**8 + 3) == 10**8 + 3
    assert (tmp_path / "a.vcd").stat().st_size < 5000
