"""The stages of each kind of layer, and the parts at work in them."""

import pkgutil
from collections.abc import Callable
from typing import NamedTuple

from emulator.machine.layers import Wired
from emulator.machine.plans import Plan
from emulator.machine.schedule import Parts, Phase, Stage
from emulator.program.layers import RULES
from hardware_models.activations import ACTIVATE_CYCLES
from hardware_models.rules.cognitron import shunt
from hardware_models.rules.gradient import Backward
from hardware_models.rules.resonance import search


class Task(NamedTuple):
    """A stage of one layer, the formula of its cycles, and how to make its parts."""

    stage: Stage
    formula: str
    parts: Callable[[Wired], Parts]


def _task(
    plan: Plan,
    doing: str,
    phase: Phase,
    parts: Callable[[Wired], Parts],
    passes: int = 0,
    more: int = 0,
) -> Task:
    """One that takes some passes over the layer's rows, and `more` cycles."""
    cycles, row = passes * plan.cycles + more, f"ceil({plan.fan_in:,}/{plan.keys.lanes:,})"
    terms = [f"{passes} × " * (passes > 1) + row] * bool(passes) + [str(more)] * bool(more)
    stage = Stage(f"{plan.name} {doing}", phase, cycles, cycles, (plan.name,) * bool(passes))
    return Task(stage, " + ".join(terms), parts)


def _varying(task: Task, least: int, most: int, formula: str) -> Task:
    stage = task.stage
    varied = Stage(
        stage.name, stage.phase, most, most, stage.banks, least if least < most else None
    )
    return Task(varied, formula, task.parts)


def forward_tasks(plan: Plan) -> list[Task]:
    keys = plan.keys
    if keys.feedback:
        task = _task(plan, "settle", "settle", lambda layer: (layer.settling,), 1, ACTIVATE_CYCLES)
        turns = plan.units if keys.feedback == "asynchronous" else 1
        each, least = turns * task.stage.latency, 1 if keys.until == "settled" else keys.steps
        formula = f"steps × {f'{turns:,} × ' * (turns > 1)}({task.formula})"
        return [_varying(task, least * each, keys.steps * each, formula)]
    summing = _task(plan, keys.combine, "forward", lambda layer: (layer.combiner,), 1)
    if keys.rule == "art":
        task = _task(plan, "search", "settle", lambda layer: (search(layer),))
        activating = _task(plan, "activate", "forward", lambda layer: (layer.activation,), 0, 1)
        return [summing, _varying(task, 1, plan.units + 1, "units tried"), activating]
    return [summing, _task(plan, "activate", "forward", _activating, 0, ACTIVATE_CYCLES)]


def _activating(layer: Wired) -> Parts:
    if layer.keys.rule == "cognitron":
        return (shunt(layer),)
    has_contest = layer.keys.activation == "winner" or layer.keys.combine == "distance"
    return (layer.contest, layer.activation) if has_contest else (layer.activation,)


def learning_tasks(plan: Plan, source: Plan | None) -> list[Task]:
    rule = RULES[plan.keys.rule]
    if not rule.maker:
        return []
    make = pkgutil.resolve_name(f"hardware_models.rules.{rule.maker}")
    tasks = [_task(plan, "update", "update", lambda layer: (make(layer),), rule.passes)]
    if source and plan.keys.rule == source.keys.rule == "backprop":
        tasks.insert(0, _task(plan, "backward", "backward", _backward, 1, 1))
    return tasks


def _backward(layer: Wired) -> Parts:
    assert layer.source
    source = layer.source
    return (
        Backward(layer.bank, layer.errors, layer.slopes, layer.wrong, source.errors, source.wrong),
    )
