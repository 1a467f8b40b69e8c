"""The stages of each kind of layer, and the parts at work in them."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from emulator.machine.layers import Wired
from emulator.machine.plans import Plan
from emulator.machine.schedule import Parts, Phase, Stage
from hardware_models.activations import ACTIVATE_CYCLES
from hardware_models.annealing import falling
from hardware_models.fixed_point_bank import room_for
from hardware_models.kernels import Part
from hardware_models.rules.cognitron import Growth, Shunt
from hardware_models.rules.competitive import Competition, Neighbourhood, nearness_table
from hardware_models.rules.gradient import Backward, Descent
from hardware_models.rules.hebbian import Components, Hebb
from hardware_models.rules.resonance import Resonance, Search
from hardware_models.rules.sammon import Mapping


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
        task = _task(plan, "search", "settle", lambda layer: (_search(layer),))
        activating = _task(plan, "activate", "forward", lambda layer: (layer.activation,), 0, 1)
        return [summing, _varying(task, 1, plan.units + 1, "units tried"), activating]
    return [summing, _task(plan, "activate", "forward", _activating, 0, ACTIVATE_CYCLES)]


def _activating(layer: Wired) -> Parts:
    if layer.keys.rule == "cognitron":
        return (_shunt(layer),)
    has_contest = layer.keys.activation == "winner" or layer.keys.combine == "distance"
    return (layer.contest, layer.activation) if has_contest else (layer.activation,)


def learning_tasks(plan: Plan, source: Plan | None) -> list[Task]:
    if plan.keys.rule not in _UPDATES:
        return []
    make, passes = _UPDATES[plan.keys.rule]
    tasks = [_task(plan, "update", "update", lambda layer: (make(layer),), passes)]
    if source and plan.keys.rule == source.keys.rule == "backprop":
        tasks.insert(0, _task(plan, "backward", "backward", _backward, 1, 1))
    return tasks


def _backward(layer: Wired) -> Parts:
    assert layer.source
    source = layer.source
    return (
        Backward(layer.bank, layer.errors, layer.slopes, layer.wrong, source.errors, source.wrong),
    )


def _descent(layer: Wired) -> Part:
    return Descent(layer.bank, layer.annealing, layer.x, layer.errors, layer.slopes, layer.wrong)


def _competition(layer: Wired) -> Part:
    moves = layer.keys.rule == "competitive"
    return Competition(layer.combiner, layer.annealing, layer.scratch(), layer.board.one, moves)


def _neighbourhood(layer: Wired) -> Part:
    shape = layer.plan.shape
    nearness = nearness_table(falling(layer.keys.radius or [max(shape) / 2, 0.3]), max(shape))
    return Neighbourhood(layer.combiner, layer.annealing, nearness, shape[-1])


def _hebb(layer: Wired) -> Hebb:
    is_memory = layer.keys.feedback and layer.keys.start == "input"
    x, y = (layer.fed, layer.fed) if is_memory else (layer.x, layer.y)
    return Hebb(layer.bank, layer.annealing, x, y, layer.board.signals.fraction_bits)


def _components(layer: Wired) -> Part:
    return Components(
        _hebb(layer), layer.scratch(), layer.board.highest, layer.keys.rule == "sanger"
    )


def _search(layer: Wired) -> Search:
    vigilance = Fraction(layer.keys.vigilance).limit_denominator(10**6).as_integer_ratio()
    by_inputs, board = layer.keys.normalise == "inputs", layer.board
    return Search(layer.combiner, vigilance, board.signals.fraction_bits, by_inputs, board.learns)


def _shunt(layer: Wired) -> Shunt:
    return Shunt(layer.combiner, layer.y, layer.board.signals.fraction_bits, layer.board.highest)


def _growth(layer: Wired) -> Part:
    """A vicinity is a diamond. Places off the grid stand for the cell itself."""
    (rows, columns), reach = (1, *layer.plan.shape)[-2:], layer.keys.vicinity
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    near, units = abs(down) + abs(across) <= reach, np.arange(rows * columns)[:, None]
    row, column = units // columns + down[near], units % columns + across[near]
    is_on = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
    vicinities = np.ascontiguousarray(np.where(is_on, row * columns + column, units))
    return Growth(
        _shunt(layer), layer.annealing, vicinities, room_for(layer.plan.inputs, dtype=np.int64)
    )


def _mapping(layer: Wired) -> Part:
    assert layer.source
    moves, point = (
        room_for(*layer.plan.connected.shape, dtype=np.int64),
        layer.board.signals.fraction_bits,
    )
    return Mapping(layer.bank, layer.annealing, layer.source.combiner, moves, point)


# Each rule's part, and how many passes it makes over the rows.
_UPDATES: dict[str, tuple[Callable[[Wired], Part], int]] = {
    "delta": (_descent, 1),
    "backprop": (_descent, 1),
    "competitive": (_competition, 1),
    "memorise": (_competition, 1),
    "kohonen": (_neighbourhood, 1),
    "hebb": (_hebb, 1),
    "oja": (_components, 2),
    "sanger": (_components, 2),
    "art": (
        lambda layer: Resonance(_search(layer), room_for(layer.plan.inputs, dtype=np.int64)),
        1,
    ),
    "cognitron": (_growth, 1),
    "sammon": (_mapping, 2),
}
