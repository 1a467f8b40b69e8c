"""Lessons and answers, as text for people and as objects for `--json`."""

import dataclasses
from collections import Counter
from collections.abc import Iterator
from itertools import starmap
from typing import Any

from emulator.api import Lesson, Machine
from emulator.costs.dimensions import weights_text
from emulator.errors import counted, printable
from emulator.loader.results import Score
from emulator.machine.plans import Plan
from emulator.program.quantities import hertz, with_prefix
from emulator.views.retinas import is_pictorial

_MEANINGS = {
    "converged": "every example is answered rightly, with no correction",
    "cycling": "the weights have come back to an earlier state, so more passes would repeat "
    "forever: this rule on these registers cannot separate the classes",
    "epoch-limit": "the last pass still had corrections",
    "interrupted": "by Ctrl-C, between two frames",
}
_NETWORK_MEANINGS = {
    "converged": "a whole pass needed no correction",
    "epoch-limit": "all the passes were made",
}


def describe(machine: Machine) -> str:
    hardware = machine.hardware
    shape = hardware.intake.layout.shape
    retina = (
        f"{'×'.join(map(str, shape))} retina"
        if is_pictorial(hardware)
        else counted(hardware.intake.retina.cells, "cell")
    )
    if hardware.network:
        return " → ".join([retina, *starmap(_describe_layer, enumerate(hardware.network.plans))])
    layer = hardware.decision
    middle = [counted(hardware.association.units, "A-unit")] if hardware.association else []
    registers = weights_text(hardware.program, layer.units, int(layer.exists()[0].sum()))
    before = ["front end"] * bool(hardware.intake.front_end)
    return (
        " → ".join([*before, retina, *middle, registers]) + f", {counted(layer.keys.lanes, 'lane')}"
    )


def _describe_layer(place: int, plan: Plan) -> str:
    keys, point = plan.keys, plan.word.fraction_bits
    word = f"{plan.word.bits - point}.{point}" if point else f"{plan.word.bits}-bit"
    source = f" (from {keys.source})" * (plan.source != place - 1)
    return f"{plan.name}{source}: {plan.units:,} {keys.activation} ({keys.rule}, {word} words)"


def accuracy_text(score: Score) -> str:
    measures = [f"{name.replace('_', ' ')} {value:.4g}" for name, value in score.measures.items()]
    if score.accuracy is None:
        return ", ".join([counted(score.frames, "frame"), *measures])
    text = ", ".join([f"{score.accuracy:.2%} of {counted(score.frames, 'frame')}", *measures])
    if score.recording_accuracy is not None:
        text += (
            f"; summed, {score.recording_accuracy:.2%} of {counted(score.recordings, 'recording')}"
        )
    return text


def lesson_facts(machine: Machine, lesson: Lesson) -> dict[str, str]:
    clock = with_prefix(hertz(machine.program.clock.frequency), "Hz")
    scores = {
        name: score for name, score in (("training", lesson.train), ("test", lesson.test)) if score
    }
    meaning = _MEANINGS[lesson.stop]
    if lesson.stop == "epoch-limit" and lesson.curve:
        meaning = f"the last pass still had {counted(lesson.curve[-1], 'correction')}"
    if lesson.stop == "epoch-limit" and machine.program.training.rule == "forced":
        meaning = "all the passes were made"
    if is_network := bool(machine.program.layers):
        meaning = _NETWORK_MEANINGS.get(lesson.stop, meaning)
    noun = "accuracy" if machine.program.has_classes else "result"
    rows = {
        "machine": describe(machine),
        "stopped": f"{lesson.stop}: {meaning}"
        if lesson.frames or lesson.stop != "epoch-limit"
        else "no passes were asked for",
        "lesson": ", ".join(
            [
                counted(lesson.epochs, "pass", "passes"),
                counted(lesson.frames, "frame"),
                counted(lesson.corrections, "correction"),
            ]
        ),
        **{f"{name} {noun}": accuracy_text(score) for name, score in scores.items()},
        "cycles": f"{lesson.cycles:,}",
        "emulated time": f"{with_prefix(lesson.seconds, 's')} at {clock}",
        "overflows": f"{lesson.weight_overflows:,} in weights, "
        f"{lesson.accumulator_overflows:,} in accumulators",
    }
    if is_network:
        rows["lost updates"] = (
            f"{lesson.lost_updates:,} rounded to nothing, beside {counted(lesson.writes, 'write')}"
        )
    if machine.program.device:
        rows["pulses"] = f"{lesson.pulses:,}"
    if machine.program.device and machine.program.device.age:
        rows["tested after"] = f"{machine.program.device.age}"
    if faults := machine.program.faults.given:
        rows["faults"] = ", ".join(name.replace("_", " ") for name in faults)
    if len(lesson.classes) > 2 and machine.program.has_classes:
        rows["ties"] = f"{lesson.ties:,}"
    if outside := [
        f"{score.outside_range:,} in the {name} frames"
        for name, score in scores.items()
        if score.outside_range
    ]:
        rows["inputs out of range"] = ", ".join(outside)
    return rows


def run_facts(machine: Machine) -> dict[str, str]:
    history, lesson = machine.history, machine.lesson
    episodes = {id(block.episode): block.episode.kind for block in history.blocks}
    kinds = ", ".join(counted(count, kind) for kind, count in Counter(episodes.values()).items())
    whole = f"{counted(history.frames, 'frame')} in {counted(history.cycles, 'cycle')}"
    facts = {
        "program": machine.name,
        "machine": describe(machine),
        "history": f"{whole}: {kinds or 'nothing yet'}",
    }
    return facts | (lesson_facts(machine, lesson) if lesson else {})


def fact_lines(facts: dict[str, str]) -> Iterator[str]:
    width = max(map(len, facts))
    return (printable(f"{name:<{width}}  {value}") for name, value in facts.items())


def lesson_object(lesson: Lesson) -> dict[str, Any]:
    return lesson.counts() | {
        "train_accuracy": lesson.train_accuracy,
        "test_accuracy": lesson.test_accuracy,
        "confusion": lesson.confusion,
        "measures": lesson.measures,
        "train": lesson.train and dataclasses.asdict(lesson.train),
        "test": lesson.test and dataclasses.asdict(lesson.test),
    }
