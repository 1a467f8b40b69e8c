"""Physical weights, against their equations and against the digital bank."""

import math

import numpy as np
import pytest

import emulator
from emulator.history.steps import steps
from tests.machines import KINDS, random_case
from tests.test_history import as_tuples


def bench(device, inputs=1, keys=None):
    """A frame of class "up" adds itself to the weights, and one of "down" takes itself off."""
    program = {
        "retina": {"shape": [inputs], "code": "direct"},
        "decision": {"bias": False, "weight_bits": 24, "lanes": inputs},
        "device": device,
        "training": {"rule": "forced", "classes": ["up", "down"], "epochs": 1, "shuffle": False},
    }
    return emulator.build(program, keys)


def pulse(machine, *changes):
    """The real weights after each change, given to every one."""
    weights, inputs = [], machine.program.retina.shape[0]
    for change in changes:
        machine.train([[abs(change)] * inputs], ["up" if change > 0 else "down"])
        weights.append(machine.real_weights["decision"][0])
    return np.squeeze(weights)


@pytest.mark.parametrize("kind", ["memristor", "potentiometer"])
def test_an_ideal_device_equals_the_digital_bank(kind, engine):
    overflows = 0
    for seed in range(24):
        program, frames, labels = random_case(seed * len(KINDS) + (0, 1, 5)[seed % 3])
        program["decision"]["overflow"] = "saturate"
        digital = emulator.build(program)
        ideal = emulator.build(program, {"device.kind": kind, "device.pulses": 1 + seed % 4})
        wanted, found = digital.train(frames, labels), ideal.train(frames, labels, engine=engine)
        assert found.counts() | {"pulses": 0} == wanted.counts(), seed
        assert as_tuples(ideal.history.writes()) == as_tuples(digital.history.writes()), seed
        answers = (each.answer(frames, sums=True).sums.tolist() for each in (ideal, digital))
        assert next(answers) == next(answers), seed
        overflows += wanted.weight_overflows
    assert overflows > 50


def test_a_dead_device_fails_to_learn():
    dead = emulator.build("letters", {"device.steps": [[0, 0, 0], [1, 0, 0]], "training.epochs": 3})
    assert dead.train().test_accuracy < 0.2
    assert not dead.weights.any()
    writes = dead.history.writes(end=500)
    assert len(writes) and writes["asked"].all() and (writes["old"] == writes["new"]).all()
    assert emulator.build("letters", {"device": "constant-step"}).train().test_accuracy > 0.97


def test_constant_steps_meet_their_end_stops():
    machine = bench({"levels": 40, "pulses": 2})
    assert pulse(machine, 3, 30, -1, -100).tolist() == [3, 10, 9, -10]
    assert machine.history.writes()["overflow"].tolist() == ["", "saturated", "", "saturated"]


def test_soft_bounds_follow_their_equation():
    top, up = 50, 50 * (1 - (1 - 1 / 50) ** np.array([10, 40, 100]))
    down = -top + (up[-1] + top) * (1 - 1 / top) ** 25
    found = pulse(bench({"levels": 100, "response": "soft-bounds"}), 10, 30, 60, -25)
    assert found == pytest.approx([*up, down], abs=1e-4)


@pytest.mark.parametrize("pairs", [False, True])
def test_a_measured_table_is_read_between_its_rows(pairs, tmp_path):
    table = np.array([[10, 9, -1], [40, 6, -2], [100, 1.5, -4.5]])
    (tmp_path / "steps.csv").write_text("G;set;reset\n100;1,5;-4,5\n10;9;-1\n40;6;-2\n")
    machine = bench({"steps": tmp_path / "steps.csv", "differential": pairs})
    (tmp_path / "steps.csv").unlink()
    changes, plus, minus, wanted = [1, 1, 1, -1, 1, -1, -1, -1], 55, 55, []
    for up in np.array(changes) > 0:
        plus += np.interp(plus, table[:, 0], table[:, 2 - up])
        minus += np.interp(minus, table[:, 0], table[:, 1 + up])
        wanted.append(((plus - minus) / 2 if pairs else plus - 55) * 22 / 90)  # 90 / the mean step
    assert pulse(machine, *changes) == pytest.approx(wanted, abs=1e-4)
    machine.save(tmp_path / "a.run")
    assert pulse(emulator.load(tmp_path / "a.run"), 1) == pulse(machine, 1)


def test_variation_between_devices_stays_and_that_between_pulses_does_not():
    first, second = pulse(bench({"levels": 1000, "device_spread": 0.3}, 4000), 25, 25)
    assert (first.mean(), first.std()) == pytest.approx((25, 7.5), rel=0.04)
    assert second == pytest.approx(2 * first, abs=1e-3)
    first, second = pulse(bench({"levels": 1000, "pulse_noise": 0.3}, 4000), 25, 25)
    assert (first.mean(), first.std()) == pytest.approx((25, 0.3 * 5), rel=0.04)
    assert abs(np.corrcoef(first, second - first)[0, 1]) < 0.06


def test_read_noise_adds_up_over_the_inputs_and_never_repeats(engine):
    machine = bench({"levels": 1000, "read_noise": 0.01}, 100)
    pulse(machine, 7)
    frames, raw = np.ones((3000, 100), int), machine.weights[0, 0] / 7
    sums = machine.answer(frames, sums=True, engine=engine).sums[:, 0] / raw
    assert sums.mean() == pytest.approx(700, abs=8)
    assert sums.std() == pytest.approx(10 * math.sqrt(100), rel=0.12)
    piecemeal = machine.answer(iter(frames[:300]), sums=True).sums[:, 0] / raw
    assert piecemeal.tolist() == sums[:300].tolist()


def test_a_converter_has_as_many_codes_as_its_bits_give():
    machine = bench({"levels": 168, "converter_bits": 3}, 161)
    machine.train([np.arange(-80, 81)], ["up"])
    raw = machine.weights[0, 81]
    read = machine.answer(np.eye(161, dtype=int), sums=True).sums[:, 0] / raw
    assert read.tolist() == (np.floor(np.arange(-80, 81) / 21 + 0.5).clip(-4, 3) * 21).tolist()


@pytest.mark.parametrize(("age", "seconds"), [("1 h", 3600), ("1 y", 31_557_600)])
def test_drift_follows_its_power_law(age, seconds):
    kept = ((seconds + 20) / 20) ** -0.05
    pair = bench({"levels": 200, "differential": True, "drift": 0.05, "age": age})
    assert pulse(pair, 40) == pytest.approx(40 * kept, rel=1e-4)
    assert pair.copy({"device.age": None}).real_weights["decision"][0, 0] == 40
    lone = bench({"levels": 200, "conductance": [50, 250], "drift": 0.05, "age": age})
    assert pulse(lone, 40) == pytest.approx(190 * kept - 150, rel=1e-4)


def test_a_potentiometer_takes_time_loses_its_backlash_and_decays():
    keys = {"kind": "potentiometer", "levels": 200, "slew": "10 Hz", "backlash": 4}
    machine = bench(keys, keys={"clock.frequency": "1 kHz"})
    assert pulse(machine, 10, 5, -3, -3, 6).tolist() == [8, 13, 13, 11, 13]
    assert machine.cycle == 5 * 4 + 27 * 100
    assert machine.history.writes()["cycle"].tolist()[:2] == [1003, 1507]
    assert [machine.history.at(cycle).any() for cycle in (1002, 1003)] == [False, True]
    machine = bench({"kind": "potentiometer", "levels": 200, "decay": "100 s"})
    machine.stream([[60], [0], [10]], ["up"] * 3, times=[0, 50, 100], learn=True)
    scale = 60 / machine.history.at(10)[0, 0]
    assert machine.history.at(25 * 10**8)[0, 0] * scale == pytest.approx(60 / math.e**0.25, 1e-4)
    assert machine.weights[0, 0] * scale == pytest.approx(60 / math.e + 10, 1e-4)


NOISY = {
    "device": "phase-change",
    "device.pulse_time": "30 ms",
    "clock.frequency": "100 Hz",
    "faults.worn_cells": {"endurance": 9, "spread": 0.5},
    "faults.cut_wires": {"share": 0.05, "until": 3000},
    "faults.teacher.share": 0.05,
    "association.units": 40,
    "stimuli.count": 40,
    "training.margin": 0,
}


def test_engines_history_and_resuming_agree_on_a_noisy_machine(tmp_path):
    whole, parts = emulator.build("letters", NOISY), emulator.build("letters", NOISY)
    seen = []
    for _ in range(4):
        whole.train(epochs=1)
        seen.append((whole.cycle, whole.live_weights))
        parts.train(epochs=1, engine="event")
        parts.save(tmp_path / "a.run")
        parts = emulator.load(tmp_path / "a.run")
    for machine, engine in ((whole, "burst"), (parts, "event")):
        machine.poke(1, 2, 300)
        report = machine.stream("scene", learn=True, engine=engine, settings={"scene.frames": 90})
        assert sum(report.parts["update"]) == report.cycles
    assert parts.weights.tolist() == whole.weights.tolist()
    assert as_tuples(parts.history.writes()) == as_tuples(whole.history.writes())
    assert parts.history.write_counts().sum() == len(whole.history.writes())
    for cycle, weights in seen[:3]:
        assert parts.history.at(cycle).tolist() == weights.tolist()
    assert parts.history.at(parts.cycle).tolist() == whole.live_weights.tolist()


def test_steps_show_the_noisy_sums_that_decided():
    machine = emulator.build("letters", NOISY | {"faults.teacher": None, "device.read_noise": 0.05})
    machine.train(epochs=3)
    for step in steps(machine.history):
        d, taught = step.decision()[0], machine.classes.index(step.label)
        assert step.corrected == (np.delete(d, taught).max() >= d[taught]) == bool(step.gains)


def test_timing_counts_pulses():
    keys = {"device": {"levels": 100, "pulses": 3, "pulse_time": "50 ns", "pulse_energy": 2e-12}}
    found = emulator.timing(emulator.build("letters", keys))
    update = found.stages[-1]
    assert update.cycles == update.measured == 33 + 15
    assert update.joules == pytest.approx(2 * 513 * 3 * 2e-12)


def test_the_memristor_letters_become_perfect_in_about_ten_passes():
    lessons = [emulator.build("memristor-letters", {"seed": seed}).train() for seed in range(100)]
    assert {(lesson.stop, lesson.train_accuracy) for lesson in lessons} == {("converged", 1)}
    assert 5 <= np.mean([lesson.epochs - 1 for lesson in lessons]) <= 23


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"device.kind": "valve"}, 'device.kind must be one of "memristor", "potentiometer"'),
        ({"device.backlash": 1}, 'device.backlash does not belong to kind = "memristor"'),
        ({"device": "no.toml"}, "no such file, nor one of"),
        (
            {"device": "motor-pot", "decision.weight_bits": 4},
            "must be from 9 to 24 for this device",
        ),
        ({"device": "motor-pot", "pipeline": {}}, r"device cannot go with \[pipeline\]"),
        ({"device": "motor-pot", "faults.bit_flips.share": 0.1}, "belongs to digital registers"),
        ({"training.rule": "forced", "training.margin": 1}, "margin does not belong to"),
    ],
)
def test_refusals(keys, message):
    with pytest.raises(emulator.InputError, match=message):
        emulator.build("textbook", keys)


def test_commands_on_a_device(command):
    trained = command(
        "train", "iris", "--set", "device=phase-change", "--out", "a.run", "--json"
    ).json
    assert trained["pulses"] == 2 * trained["writes"]
    write = command("inspect", "a.run", "--writes", "--limit", 1, "--json").json["writes"][0]
    assert abs(write["asked"]) == 256 and write["new_value"] == write["new"] / 256
    data = emulator.build("iris").program.training.data
    assert (
        command("predict", "a.run", data, "--set", "device.age=1 y", "--json").json["accuracy"]
        > 0.5
    )
    assert "levels is fixed once" in command("train", "a.run", "--set", "device.levels=9").refusal
    assert "device cannot be exported" in command("export", "a.run", "--vectors", "v").refusal
    for asked in (["--steps", "--limit", 9], ["--vcd", "a.vcd", "--to", 2000], ["--counts"]):
        assert command("inspect", "a.run", *asked).status == 0


def test_an_estimator_and_imported_weights_on_devices():
    rng = np.random.default_rng(0)
    frames, keys = rng.normal(size=(200, 4)), {"device": "phase-change", "device.age": "1 y"}
    labels = frames[:, 0] > frames[:, 1]
    model = emulator.NeurocomputerClassifier(settings=keys | {"retina.range": [-3, 3]})
    for row, label in zip(frames, labels, strict=True):
        model.partial_fit([row], [label], classes=[False, True])
    assert model.predict(frames).tolist() == model.machine_.answer(frames).labels.tolist()
    imported = emulator.import_weights(
        [1.5, -1.5, 0, 0], frames, labels, settings={"device": "constant-step"}
    )
    assert imported.machine.real_weights["decision"][0, 0] > 500 and imported.in_registers > 0.98


def test_a_past_weight_has_decayed_since_its_write_however_slow_a_later_update():
    device = {"kind": "potentiometer", "levels": 64, "decay": "10 us", "tick": "10 ns"}
    machine = emulator.build("textbook", {"device": device, "decision.initial": "zeros"})
    machine.train(epochs=2)
    writes, cycle = machine.history.writes(), machine.cycle - 1
    latest = {int(each["address"]): each for each in writes}
    slower = machine.copy({"device.pulse_time": "1 ms"})
    slower.stream([[1, 1]] * 2, machine.classes[:2], learn=True)
    assert slower.cycle > 100_000
    assert slower.history.at(cycle).tolist() == machine.history.at(cycle).tolist()
    for address, write in latest.items():
        expected = write["new"] * np.exp(-(cycle - write["cycle"]) / 1000)
        assert slower.history.at(cycle)[0, address] == pytest.approx(expected, rel=0.01, abs=1)


def test_a_converter_of_one_bit_reads_only_a_negative_sign():
    keys = {"device": {"converter_bits": 1}, "decision.initial": [30_000, -30_000, 0]}
    machine = emulator.build("textbook", keys)
    assert machine.answer([[1, 0], [0, 1]], sums=True).sums.tolist() == [[0], [-32767]]
