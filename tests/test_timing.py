"""Timing, costs and sizing."""

import math
from fractions import Fraction
from pathlib import Path

import pytest

import emulator
from emulator.analyses import outlines
from emulator.analyses.cycles import chart_of
from emulator.costs.technology import Table, bundled_technologies, read_technology
from tests.machines import pipelined_case, random_case
from tests.model import Model
from tests.pipeline_model import PipelineModel


def test_formula_measurement_and_model_agree():
    for seed in range(60):
        program, frames, labels = (pipelined_case if seed % 2 else random_case)(seed // 2)
        program["retina"]["shape"] = [len(frames[0])]
        program["training"] |= {"margin": 2**50, "shuffle": False, "epochs": 1}
        machine = emulator.build(program)
        timing = emulator.timing(machine)
        assert [each.cycles for each in timing.stages] == [each.measured for each in timing.stages]
        for mode, taught in ((timing.answering, None), (timing.learning, 0)):
            model = (PipelineModel if seed % 2 else Model)(program, machine.association)
            if seed % 2:
                model.one_pass([frames[0]] * 5, [taught] * 5)
                ends = [job.decided + 1 + model.row_cycles() * (taught == 0) for job in model.done]
            else:
                ends = [(model.show(frames[0], taught), model.cycle)[1] for _ in range(5)]
            assert mode.formula == mode.measured == (ends[0], ends[4] - ends[3]), seed
        lesson = machine.train(frames, labels)
        chart = chart_of(timing.size, (True,) * len(frames))
        assert sum(chart[-1][2:]) == lesson.cycles, seed
        assert emulator.timing(machine).stages[0].cycles == timing.stages[0].cycles


def test_the_worked_example(command):
    found = command("timing", "textbook", "--json").json
    assert (found["cycles_per_answer"], found["cycles_per_correction"]) == (5, 8)
    assert found["storage_bits"] == {"weights": 48}
    assert found["slack_seconds"] == pytest.approx(1e-8 - 1 / found["max_clock_hz"])
    chart = command("timing", "textbook").out.splitlines()
    assert "sum     ·000··111·····222··333·" in chart
    assert "update  ··········111··········" in chart


@pytest.mark.parametrize("name", ["textbook", "letters", "iris", "vibration", "xor-associative"])
def test_a_program_is_timed_as_its_run_is(name, monkeypatch):
    machine = emulator.build(name)
    small = emulator.timing(machine)
    monkeypatch.setattr(outlines, "_QUICK_TO_WIRE", 0)
    unwired = emulator.timing(machine)
    machine.train(epochs=1)
    assert emulator.timing(machine) == small
    assert (unwired.area, unwired.paths, unwired.answering.measured) == (
        small.area,
        small.paths,
        None,
    )


def unit_technology(folder, **values):
    """Every number is 0 but those given, as table_key=value."""
    tables = {name: table for name, table in read_technology("ice40") if isinstance(table, Table)}
    values = {"delay_unit": 1, "delay_register": 1e-12} | values
    (path := folder / "mine.toml").write_text(
        "".join(
            f"{name}.{key} = {values.get(f'{name}_{key}', 0)}\n"
            for name, table in tables.items()
            for key in table.values()
        )
    )
    return path


def test_carry_levels_and_counted_operations(tmp_path):
    program = {
        "retina": {"shape": [63], "bits": 1, "code": "level"},
        "decision": {"weight_bits": 10},
        "training": {"classes": [0, 1]},
    }
    path = unit_technology(tmp_path, delay_carry=1, delay_and_or=1, energy_memory=1, area_memory=1)
    timing = emulator.timing(emulator.build(program, {"clock.technology": path}))
    # 64 products of 10 bits need a 16-bit accumulator: N - 1 carries in a row, or log2(N).
    assert [round(timing.paths[kind].seconds) for kind in ("ripple", "prefix")] == [15, 4]
    # An answer reads each bit once; a correction reads it again, and writes it.
    assert (timing.joules_per_answer, timing.joules_per_correction, timing.area) == (640, 1920, 640)


def test_tree_registers_shorten_the_sum():
    def path(rows):
        machine = emulator.build(
            "letters", {"decision.lanes": 128, "decision.tree_registers": rows}
        )
        return emulator.timing(machine).paths["prefix"].by_stage["sum"]

    assert path(0) > 1.5 * path(1) > 1.5 * path(3) > 1.5 * path(8)


def test_every_bundled_number_has_a_source_or_is_called_an_assumption():
    assert bundled_technologies().keys() == {"cmos-45nm", "ice40", "relays-1960"}
    for name in bundled_technologies():
        tables = [table for _, table in read_technology(name) if isinstance(table, Table)]
        assert all(bool(n.source) != bool(n.assumed) for table in tables for _, n in table)


def test_a_copied_technology_and_its_mistakes(command):
    text = command("programs", "relays-1960").out
    Path("fast.toml").write_text(
        text.replace('value = 0.01, assumed = "a relay', 'value = 0.001, assumed = "a relay')
    )
    slow, fast = (
        command("timing", "xor", "--technology", name, "--json").json["max_clock_hz"]
        for name in ("relays-1960", "fast.toml")
    )
    assert fast == pytest.approx(10 * slow)
    for old, new, message in (
        ("xor =", "exor =", "delay.xor is missing"),
        ("value = 60", "value = -60", "area.control.value must"),
        ("adders =", "addres =", "did you mean adders?"),
    ):
        Path("bad.toml").write_text(text.replace(old, new))
        assert message in command("train", "xor", "--set", "clock.technology=bad.toml").refusal
    assert "relays-1960" in command("timing", "xor", "--technology", "valves").refusal


def test_train_and_stream_report_too_fast_a_clock(command):
    limit = command("timing", "letters", "--json").json["max_clock_hz"]
    for factor in (0.99, 1.01):
        clock = f"--set=clock.frequency={round(factor * limit)}"
        for outcome in (
            command("train", "letters", clock, "--set=training.epochs=1", "--out", "a.run"),
            command("stream", "a.run", "scene", "--json"),
        ):
            assert ("too fast" in outcome.err) == (factor > 1)
    assert "too fast" not in command("stream", "a.run", "scene", "--set=clock.frequency=1e6").err


@pytest.mark.parametrize(
    ("rate", "deadline", "keys"),
    [
        (10**6, None, {}),
        (30, "0.7 us", {}),
        (2 * 10**6, "3 us", {"pipeline": {}, "decision.tree_registers": 2}),
        (10**6, "3 us", {"sensor.arrivals": "poisson"}),
        (10**6, "4 us", {"sensor.arrivals": "bursty", "pipeline": {}}),
    ],
)
def test_sizing_is_met_and_nothing_less_is(rate, deadline, keys):
    machine = emulator.build("letters", keys | {"training.epochs": 1})
    machine.train()
    design = emulator.size_for(machine, rate, deadline).designs[0]
    is_periodic = "sensor.arrivals" not in keys

    def meets(lanes, clock, queue):
        settings = {"decision.lanes": lanes, "clock.frequency": clock, "sensor.queue": queue}
        settings |= {"sensor.rate": rate, "sensor.deadline": deadline}
        report = machine.stream("scene", settings=settings | {"scene.frames": 10_000})
        return not report.dropped and not report.missed_deadlines

    assert design.confirmed
    assert meets(design.lanes, design.clock_hz, design.queue)
    assert not meets(design.lanes, 0.99 * design.clock_hz, design.queue)
    assert not meets(design.lanes - 1, "100 MHz", design.queue)
    assert (
        design.queue == 0
        if is_periodic
        else not meets(design.lanes, design.clock_hz, design.queue - 1)
    )


def test_sizing_for_learning_and_accuracy_on_a_narrow_accumulator(command):
    keys = {"decision.accumulator_bits": 8, "training.epochs": 3}
    sizing = emulator.size_for(emulator.build("letters", keys), 10**6, learn=False)
    for design in sizing.designs:
        lesson = emulator.build("letters", keys | {"decision.lanes": design.lanes}).train()
        assert design.accuracy == lesson.test_accuracy
    assert len({design.accuracy for design in sizing.designs}) > 1
    design = command("timing", "letters", "--rate=1MHz", "--learn", "--json").json["sizing"][
        "designs"
    ][0]
    assert (design["lanes"], design["confirmed"]) == (11, True)
    assert design["clock_hz"] == (3 + 2 * math.ceil(Fraction(513, 11))) * 10**6
    assert "No count of lanes" in command("timing", "letters", "--rate=10GHz").out
