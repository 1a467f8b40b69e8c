"""Pipelined machines on both engines, against a model that goes edge by edge."""

import random

import numpy as np

import emulator
from emulator.engines import ENGINES
from tests.machines import order_of, pipelined_case
from tests.pipeline_model import PipelineModel
from tests.test_against_model import COUNTS
from tests.test_history import as_tuples


def test_lessons_match_the_model(engine, monkeypatch):
    for seed in range(90):
        program, frames, labels = pipelined_case(seed)
        monkeypatch.setattr(
            ENGINES[engine], "quantum_for", staticmethod(lambda _, n=(1, 3, 999, 999)[seed % 4]: n)
        )
        machine = emulator.build(program)
        lesson = machine.train(frames, labels, engine=engine)
        model = PipelineModel(program, machine.association)
        for order in map(order_of(program, len(frames)), range(lesson.epochs)):
            model.one_pass([frames[i] for i in order], [labels[i] for i in order])
        assert (lesson.cycles, machine.weights.tolist()) == (model.cycle, model.weights), seed
        assert [getattr(lesson, name) for name in COUNTS] == [
            model.counts[name] for name in COUNTS
        ], seed
        assert as_tuples(machine.history.writes()) == model.writes, seed


def test_waiting_gives_the_weights_of_no_pipeline_in_fewer_cycles(engine):
    for seed in range(60):
        program, frames, labels = pipelined_case(seed)
        program["training"]["until"] = ("pass", "streak")[seed % 2]
        plain, piped = (emulator.build(program, {"pipeline": keys}) for keys in (None, {}))
        slow, quick = plain.train(frames, labels), piped.train(frames, labels, engine=engine)
        assert (quick.stop, quick.frames, piped.weights.tolist()) == (
            slow.stop,
            slow.frames,
            plain.weights.tolist(),
        )
        early = 1 + ("association" in program)
        assert quick.cycles == slow.cycles - early * (slow.frames - slow.epochs), seed


def test_streams_match_the_model(engine, monkeypatch):
    for seed in range(120):
        program, frames, labels = pipelined_case(seed)
        rng, learns = random.Random(seed), seed % 5 > 0
        monkeypatch.setattr(
            ENGINES[engine], "quantum_for", staticmethod(lambda _, n=(1, 3, 999, 999)[seed % 4]: n)
        )
        frames, labels = frames * 2, [label if rng.random() < 0.8 else None for label in labels * 2]
        keys = {
            "queue": rng.choice([0, 1, 3]),
            "when_full": rng.choice(["drop-newest", "drop-oldest", "stall"]),
        }
        machine = emulator.build(program | {"sensor": keys, "clock": {"frequency": 1}})
        gaps = rng.choices([0, 1, 2, 5, 40], k=len(frames) - 1)
        arrivals, rows = np.cumsum([0, *gaps]).tolist(), []
        report = machine.stream(
            np.array(frames),
            labels,
            times=arrivals,
            learn=learns,
            engine=engine,
            on_answers=lambda timed, rows=rows: rows.extend(
                zip(timed.frames, timed.answers, timed.started, timed.decided, strict=True)
            ),
        )
        model = PipelineModel(
            program,
            machine.association
            if learns
            else machine.copy({"retina.shape": [len(frames[0])]}).association,
        )
        taught = labels if learns else [None] * len(frames)
        assert rows == model.stream(frames, taught, arrivals, **keys), seed
        assert all(min(part) >= 0 and sum(part) == report.cycles for part in report.parts.values())
        if learns:
            assert machine.weights.tolist() == model.weights, seed
            assert as_tuples(machine.history.writes()) == model.writes, seed
