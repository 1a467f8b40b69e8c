"""Streams: timing against a cycle-by-cycle model and against queueing theory."""

import csv
import itertools
import math
import random
import signal
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import emulator
from emulator.engines import ENGINES
from tests.machines import random_case
from tests.model import Model, stream_cycle_by_cycle


def streamed(machine, *source, **options):
    rows = []

    def keep(timed):
        columns = (
            timed.frames,
            timed.answers,
            timed.arrived,
            timed.started,
            timed.decided,
            timed.corrected,
        )
        rows.extend(zip(*(column.tolist() for column in columns), strict=True))

    return machine.stream(*source, on_answers=keep, **options), rows


@pytest.fixture
def textbook():
    machine = emulator.build("textbook")
    machine.train()
    return machine


@pytest.mark.parametrize("when_full", ["drop-newest", "drop-oldest", "stall"])
def test_every_stamp_matches_the_model(monkeypatch, engine, when_full):
    dropped = stalls = 0
    for seed in (n for n in range(270) if n % 9 in (1, 3, 7)):
        program, frames, labels = random_case(seed)
        rng = random.Random(seed)
        frames, labels = frames * 3, [rng.choice([label, label, None]) for label in labels * 3]
        queue, learn = rng.choice([0, 1, 2, 5]), rng.random() < 0.6
        program |= {
            "clock": {"frequency": 1},
            "sensor": {"queue": queue, "when_full": when_full, "deadline": 40},
        }
        machine = emulator.build(program)
        machine.train(frames, [0] * len(frames), epochs=0)
        model = Model(program, machine.association)
        each = model.answer_cycles()
        arrivals = [
            0,
            *itertools.accumulate(
                rng.choice([0, 0, 1, each - 1, each, each + 1, 3 * each]) for _ in frames[1:]
            ),
        ]
        quantum = rng.choice([1, 2, 7, 99])
        monkeypatch.setattr(
            ENGINES[engine], "quantum_for", staticmethod(lambda _, frames=quantum: frames)
        )

        report, rows = streamed(machine, frames, labels, times=arrivals, learn=learn, engine=engine)
        taught = labels if learn else [None] * len(labels)
        expected, peak, stalled, end = stream_cycle_by_cycle(
            model, frames, taught, arrivals, queue, when_full
        )
        assert rows == expected, seed
        assert (report.peak_queue, report.parts["sensor"].stalled, report.cycles) == (
            peak,
            stalled,
            end,
        ), seed
        assert (report.offered, report.processed, report.dropped, report.in_flight) == (
            len(frames),
            len(rows),
            len(frames) - len(rows),
            0,
        )
        assert machine.weights.tolist() == model.weights
        assert (machine.cycle, report.accumulator_overflows) == (
            end * learn,
            model.counts["accumulator_overflows"],
        )
        latencies = sorted(decide + 1 - arrival for _, _, arrival, _, decide, _ in rows)
        assert [report.latency_cycles[name] for name in ("min", "p50", "max")] == [
            latencies[0],
            latencies[(len(rows) - 1) // 2],
            latencies[-1],
        ]
        assert report.missed_deadlines == sum(latency > 40 for latency in latencies)
        assert report.parts["update"].busy == model.counts["corrections"] * model.row_cycles()
        assert {sum(part) for part in report.parts.values()} == {end}
        verdicts = [
            answer == labels[frame] for frame, answer, *_ in rows if labels[frame] is not None
        ]
        assert report.accuracy == (np.mean(verdicts) if verdicts else None)
        dropped, stalls = dropped + report.dropped, stalls + stalled
    assert (dropped > 0, stalls > 0) == (when_full != "stall", when_full == "stall")


@pytest.mark.parametrize("load", [0.3, 0.6, 0.8])
def test_poisson_latency_follows_m_d_1(load):
    machine = emulator.build({"retina": {"code": "direct"}, "training": {"classes": [0, 1]}})
    frames, service = np.zeros((400_000, 97), np.uint8), 100
    settings = {"sensor.rate": load * 1e6, "sensor.arrivals": "poisson", "sensor.queue": 1000}
    latency = machine.stream(frames, settings=settings).latency_cycles
    assert latency["min"] == service
    assert latency["mean"] - service == pytest.approx(load * service / (2 * (1 - load)), rel=0.04)


@pytest.mark.parametrize(
    ("frequency", "rate"),
    [("100 MHz", "30"), ("1 GHz", "30000/1001"), ("999999999.7", "0.00000123456789")],
)
def test_periodic_arrivals_are_exact(textbook, frequency, rate):
    _, rows = streamed(
        textbook, np.zeros((3000, 2)), settings={"clock.frequency": frequency, "sensor.rate": rate}
    )
    per_frame = Fraction(frequency.replace(" MHz", "e6").replace(" GHz", "e9")) / Fraction(rate)
    assert [row[2] for row in rows] == [math.ceil(j * per_frame) for j in range(3000)]


def test_jittered_and_bursty_arrivals(textbook):
    def arrivals(**keys):
        settings = {f"sensor.{key}": value for key, value in {"rate": "100 kHz", **keys}.items()}
        return np.array(
            [row[2] for row in streamed(textbook, np.zeros((2000, 2)), settings=settings)[1]]
        )

    lateness = arrivals(arrivals="jittered", jitter=0.4) - 1000 * np.arange(2000)
    assert 0 <= lateness.min() < 5 < 395 < lateness.max() <= 400
    assert arrivals(arrivals="bursty", burst=3, duty=0.25)[:5].tolist() == [0, 250, 500, 3000, 3250]


def test_percentiles_of_long_latencies_are_close(textbook):
    settings = {"sensor.when_full": "stall", "sensor.rate": "100 MHz"}
    report = textbook.stream(np.zeros((200_000, 2)), settings=settings)
    assert report.latency_cycles["max"] == 5 + 4 * 199_999
    assert report.latency_cycles["p90"] == pytest.approx(5 + 4 * 179_999, rel=2**-15)
    assert report.timeline["offered"].sum() == 200_000


def test_iterables_are_read_one_answer_at_a_time_and_copied(textbook):
    buffer, log = np.zeros(2), []

    def camera():
        for value in (0, 1, 0):
            buffer[0] = value
            log.append(value)
            yield buffer, "first", len(log)

    textbook.stream(camera(), on_answers=lambda timed: log.extend(timed.answers))
    assert log == [0, "first", 1, "second", 0, "first"]
    assert textbook.stream(camera()).accuracy == 2 / 3
    assert textbook.predict(frame for frame in [(0, 1), (1, 0)]).tolist() == ["first", "second"]


def test_an_untrained_machine_measures_a_prefix():
    machine = emulator.build({"sensor": {"prefix": 10}})
    report = machine.stream((([n], n % 2) for n in range(30)), learn=True)
    assert (report.processed, report.outside_range, machine.hardware.intake.retina.high) == (
        30,
        20,
        9,
    )


def test_learning_follows_a_change_of_concept():
    machine = emulator.build("letters")
    machine.train()
    settings = {"scene.frames": 3000, "scene.change_at": "50 s"}
    fixed, learning = (
        machine.stream("scene", learn=learn, settings=settings) for learn in (False, True)
    )
    assert fixed.accuracy == pytest.approx(0.5, abs=0.02)
    assert (
        learning.timeline["right"][-100:].sum() > 0.9 * learning.timeline["labelled"][-100:].sum()
    )


def test_time_may_not_go_backward_and_a_refused_stream_teaches_nothing(textbook):
    with pytest.raises(emulator.InputError, match="time goes backward at frame 2"):
        textbook.stream([[1, 1]] * 3, ["first"] * 3, times=[0, 2, 1], learn=True)
    with pytest.raises(emulator.InputError, match="fixed once a machine is wired"):
        textbook.stream([[1, 1]], settings={"decision.weight_bits": 4})
    assert (textbook.weights.tolist(), textbook.cycle) == ([[-2, 0, 1]], 95)


def test_ctrl_c_accounts_for_every_frame(textbook):
    with pytest.raises(emulator.Interrupted) as stopped:
        textbook.stream(
            np.zeros((10**6, 2)),
            settings={"sensor.rate": "50 MHz"},
            on_answers=lambda _: signal.raise_signal(signal.SIGINT),
        )
    report = stopped.value.result
    assert report.offered == report.processed + report.dropped + report.in_flight < 10**6
    assert report.in_flight


def test_the_command(command):
    command("train", "textbook", "--out", "t.run")
    Path("log.csv").write_text("time_ms,x1,x2,kind\n5,1,0,first\n5,0,0,\n7.5,0,1,first\n")
    result = command(
        "stream", "t.run", "log.csv", "--learn", "--out", "a.csv", "--plot", "t.svg", "--json"
    ).json
    assert [
        result[key] for key in ("offered", "processed", "dropped", "peak_queue", "accuracy")
    ] == [3, 3, 0, 1, 0.5]
    assert (result["latency_cycles"]["min"], result["latency_cycles"]["max"]) == (5, 13)
    rows = list(csv.reader(Path("a.csv").read_text().splitlines()))
    assert [row[:7] for row in rows[1:3]] == [
        ["0", "second", "first", "0", "0", "4", "5"],
        ["1", "first", "", "0", "8", "12", "13"],
    ]
    assert rows[3][3] == "250000"
    assert emulator.load("t.run").weights.tolist() == [[-1, 0, 2]]
    assert "frames waiting" in Path("t.svg").read_text()
    assert "retina" in command("stream", "t.run", "log.csv", "--live", "--pace", 1000).err


def test_standard_input_is_answered_a_row_at_a_time(tmp_path):
    machine = emulator.build("iris")
    machine.train()
    machine.save(tmp_path / "i.run")
    arguments = [sys.executable, "-m", "emulator", "stream", tmp_path / "i.run", "-"]
    with subprocess.Popen(
        arguments, stdin=-1, stdout=-1, stderr=subprocess.DEVNULL, text=True
    ) as process:
        print("petal_length,petal_width,sepal_length,sepal_width", file=process.stdin, flush=True)
        print("1.4,0.2,5.1,3.5", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("frame,answer")
        assert process.stdout.readline().startswith("0,setosa")
        print("6.0,2.5,6.3,3.3", file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("1,virginica")
    assert process.returncode == 0
