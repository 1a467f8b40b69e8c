"""Stepping, breakpoints and pokes."""

import io
import random

import pytest

import emulator
from tests.machines import order_of, pipelined_case, random_case
from tests.model import Model
from tests.test_history import as_tuples, small_blocks  # noqa: F401


def stops(move):
    """Where a move stops, again and again, before it meets an end of the run."""
    cycles = []
    while " of the run" not in (moment := move()).reason:
        cycles.append(moment.cycle)
    return cycles


def test_steps_through_the_worked_example_both_ways():
    debugger = emulator.Debugger(emulator.build("textbook"))
    assert [debugger.step("stage").stage for _ in range(5)] == [
        "latch",
        "sum",
        "decide",
        "update",
        "latch",
    ]
    debugger.goto(-1)
    assert stops(lambda: debugger.step("correction")) == [7, 20, 33, 46, 59]
    assert stops(lambda: debugger.back("correction")) == [59, 46, 33, 20, 7]
    assert stops(lambda: debugger.step("pass")) == [25, 51, 74, 94]
    assert debugger.back("frame", 2).cycle == 84
    assert [debugger.goto(cycle).accumulators for cycle in (39, 40, 41, 42)] == [
        None,
        [-1],
        [-1],
        [0],
    ]
    assert (debugger.step().answer, debugger.peek(0, 0)) == ("second", -1)
    assert (debugger.step().stage, debugger.peek(0, 0)) == ("update", -2)


@pytest.mark.usefixtures("small_blocks")
def test_breakpoints_stop_where_the_model_says():
    for seed in range(18):
        program, frames, labels = random_case(seed)
        program["decision"]["lanes"] = max(16, program["decision"]["lanes"])
        machine = emulator.build(program, {"training.shuffle": False})
        machine.train(frames, labels, epochs=1)
        model, wrong, overflowing = Model(program, machine.association), [], set()
        for number, (frame, label) in enumerate(zip(frames, labels, strict=True)):
            decide, before = model.cycle + model.answer_cycles() - 1, model.counts.copy()
            wrong += [decide] * (model.show(frame, label)[0] != label)
            if any("overflows" in name for name in model.counts - before):
                overflowing.add(number)
        debugger = emulator.Debugger(machine)
        debugger.break_on(wrong=True)
        assert stops(debugger.run) == wrong, seed
        debugger.breakpoints.clear()
        debugger.break_on(register=(0, 0))
        writes = [
            write[0] for write in model.writes if write[2:4] == (0, 0) and write[0] < debugger.cycle
        ]
        assert stops(lambda d=debugger: d.run(backward=True)) == writes[::-1], seed
        debugger.breakpoints.clear()
        debugger.break_on(overflow=True)
        assert {debugger.goto(cycle).frame for cycle in stops(debugger.run)} == overflowing, seed


@pytest.mark.usefixtures("small_blocks")
def test_a_poke_is_recorded_and_the_lesson_goes_on_from_it(tmp_path):
    for seed in range(45):
        program, frames, labels = random_case(seed)
        program["training"] |= {"epochs": 3, "pocket": False, "until": "pass"}
        machine, rng = emulator.build(program), random.Random(seed)
        before = machine.train(frames, labels)
        debugger = emulator.Debugger(machine)
        moment = debugger.goto(rng.randrange(before.cycles))
        poked_before = moment.frame + (moment.stage != "latch")
        debugger.poke(0, 0, 1)
        debugger.poke(0, 0, -2)
        assert (debugger.peek(0, 0), machine.cycle) == (-2, before.cycles)
        debugger.machine.save(tmp_path / "a.run")
        history, model = (
            emulator.load(tmp_path / "a.run").history,
            Model(program, machine.association),
        )
        order = [i for number in range(3) for i in order_of(program, len(frames))(number)]
        for number in range(history.frames + 1):
            for value in (1, -2) if number == poked_before else ():
                model.writes.append((model.cycle, number, 0, 0, model.weights[0][0], value))
                model.weights[0][0] = value
            if number < history.frames:
                model.show(frames[order[number]], labels[order[number]])
        assert as_tuples(history.writes()) == model.writes, seed
        assert history.frames > poked_before or poked_before == len(order)


@pytest.mark.usefixtures("small_blocks")
def test_a_poke_in_a_pipeline_leaves_a_history_that_adds_up():
    for seed in range(30):
        program, frames, labels = pipelined_case(seed)
        machine = emulator.build(program)
        debugger = emulator.Debugger(machine) if machine.train(frames, labels, epochs=2) else None
        debugger.goto(machine.cycle // 2)
        debugger.poke(0, 0, -2)
        weights = debugger.history.at(-1)
        for _, _, unit, address, old, new in as_tuples(debugger.history.writes()):
            assert weights[unit, address] == old, seed
            weights[unit, address] = new
        assert (weights == debugger.machine.weights).all(), seed


def test_the_prompt(command, monkeypatch):
    script = "break 0,0\nc\npoke 0,1 0x5\npeek 0,1\nsave p.run\nback corr\nframe\nhelp\n"
    monkeypatch.setattr("sys.stdin", io.StringIO(script))
    printed = command("debug", "textbook").out
    assert "cycle 18  frame 2, update" in printed
    assert "5  0x0005  0b0000000000000101" in printed
    writes = command("inspect", "p.run", "--register", "0,1", "--json").json["writes"]
    assert (writes[0]["cycle"], writes[0]["cause"]) == (21, "poke")
    monkeypatch.setattr("sys.stdin", io.StringIO("poke 0,1 40000\nsave q.run\n"))
    refused = command("debug", "p.run")
    assert (refused.status, refused.err) == (
        2,
        "the value must be a whole number from -32768 to 32767, got 40000\n",
    )
