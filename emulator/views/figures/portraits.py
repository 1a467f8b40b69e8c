"""What a network has learnt, in the picture that suits its kind."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from emulator.api import Machine
from emulator.engines.burst import BurstEngine
from emulator.errors import InputError
from emulator.loader.examples import Examples
from emulator.loader.lessons import stored_examples
from emulator.loader.measures import value_names, values_of
from emulator.machine.hardware import Hardware
from emulator.machine.network import Network
from emulator.machine.schedule import Ports
from emulator.views.drawing import BLUE, GREY, ORANGE, PALETTE, axes, literal, plain
from emulator.views.likenesses import (
    SPOILT_CAPTION,
    PrincipalPlane,
    spoilt,
    taught_values,
    units_in_use,
)
from hardware_models.counters import new_counters
from hardware_models.kernels import step_parts
from hardware_models.linking import linked
from hardware_models.vectors import Array

_MOST_POINTS, _MOST_SHOWN, _MOST_NAMED = 2000, 8, 10


class _Sitting(NamedTuple):
    hardware: Hardware
    network: Network
    examples: Examples
    answers: Array
    values: Array | None
    weights: list[Array]

    @property
    def inputs(self) -> Array:
        return self.network.scales.inputs_of(self.examples.lines)


Painter = Callable[[_Sitting, Axes], None]


def _painter(machine: Machine) -> Painter | None:
    network = machine.hardware.network
    if not network:
        return None
    first, last = network.plans[0], network.plans[network.heads[-1].place]
    is_pictured = len(first.source_shape) == 2
    suits: dict[Painter, object] = {
        _fit: last.keys.targets not in (None, "classes"),
        _layers: last.keys.rule == "cognitron" and is_pictured,
        _recall: len(network.plans) == 1
        and first.keys.feedback
        and first.shape == first.source_shape
        and is_pictured,
        _projection: last.keys.rule in ("oja", "sanger", "sammon") and last.units > 1,
        _prototypes: first.keys.combine == "distance" and first.source_units > 1,
    }
    return next((painter for painter, is_suited in suits.items() if is_suited), None)


def has_portrait(machine: Machine) -> bool:
    return bool(_painter(machine) and stored_examples(machine.run))


def portrait(machine: Machine, ax: Axes | None = None) -> Axes:
    """A fit, a map, a projection, a memory's recall or a cognitron's layers, on its examples."""
    painter, examples, hardware = _painter(machine), stored_examples(machine.run), machine.hardware
    if not (painter and examples and hardware.network):
        raise InputError("this machine has no portrait: see retina_projection and confusion_matrix")
    is_series = hardware.intake.layout.kind == "series"
    latest = slice(-_MOST_POINTS, None)
    examples = examples.chosen(latest) if is_series else examples.thinned(_MOST_POINTS)
    ax = axes(ax, (11, 3.6) if is_series else (6, 4.4))
    reply = BurstEngine(hardware, examples.lines).answer(sums=True)
    weights = list(machine.real_weights.values())
    painter(
        _Sitting(
            hardware,
            hardware.network,
            examples,
            reply.answers,
            values_of(hardware, reply.sums),
            weights,
        ),
        ax,
    )
    return ax


def _scatter(sitting: _Sitting, ax: Axes, points: Array) -> None:
    labels, classes = sitting.examples.labels, sitting.hardware.classes.labels
    colours = np.array([*(PALETTE[n % len(PALETTE)] for n in range(len(classes))), GREY])
    ax.scatter(points[:, 0], points[:, 1], 14, colours[labels], alpha=0.75, lw=0)
    if 0 < len(classes) <= _MOST_NAMED:
        dots = [ax.scatter([], [], 20, colour) for colour in colours[:-1]]
        ax.legend(dots, map(literal, classes), frameon=False, fontsize=8)
    ax.set_aspect("equal", "datalim")


def _fit(sitting: _Sitting, ax: Axes) -> None:
    network = sitting.network
    plan = network.plans[network.heads[-1].place]
    assert sitting.values is not None
    taught = taught_values(network, plan, sitting.examples.lines)
    given = sitting.values[:, -plan.units]
    name = literal(value_names(sitting.hardware)[-plan.units])
    if sitting.hardware.intake.layout.kind == "series":
        ax.plot(taught, color=GREY, lw=1.2, label="target")
        ax.plot(given, color=BLUE, lw=1.2, label="answer")
        ax.legend(frameon=False, ncols=2)
        plain(ax, xlabel="frame", ylabel=name, title="Forecasts of the training series")
    else:
        ax.axline((taught[0], taught[0]), slope=1, color=GREY, lw=1)
        ax.scatter(taught, given, 14, BLUE, alpha=0.7, lw=0)
        plain(ax, xlabel=f"{name}: target", ylabel="answer", title="Fit to the training examples")


def _projection(sitting: _Sitting, ax: Axes) -> None:
    assert sitting.values is not None
    _scatter(sitting, ax, sitting.values)
    plain(ax, xlabel="output 0", ylabel="output 1", title="The examples, as projected")


def _prototypes(sitting: _Sitting, ax: Axes) -> None:
    plan, inputs = sitting.network.plans[0], sitting.inputs
    plane = PrincipalPlane.of(inputs)
    _scatter(sitting, ax, plane.places_of(inputs))
    points = plane.places_of(units_in_use(plan, sitting.weights[0]))
    if plan.keys.rule == "kohonen":
        mesh = points.reshape(*(1, *plan.shape)[-2:], 2)
        for lines in (mesh, mesh.transpose(1, 0, 2)):
            ax.plot(lines[..., 0], lines[..., 1], color="#333", lw=0.6)
    ax.scatter(
        points[:, 0],
        points[:, 1],
        10 if plan.keys.rule == "kohonen" else 50,
        "#222",
        marker="X",
        lw=0,
    )
    plain(ax, xlabel="first principal axis", ylabel="second", title="Units among the examples")


def _tiles(ax: Axes, rows: dict[str, list[Array]], title: str) -> None:
    for row, pictures in enumerate(rows.values()):
        for column, picture in enumerate(pictures):
            extent = (column + 0.05, column + 0.95, row + 0.95, row + 0.05)
            ax.imshow(picture, cmap="Blues", extent=extent, interpolation="nearest")
            ax.add_patch(
                Rectangle((column + 0.05, row + 0.05), 0.9, 0.9, fill=False, ec=GREY, lw=0.5)
            )
    ax.set(xlim=(0, len(pictures)), ylim=(len(rows), 0), xticks=[], title=title, frame_on=False)
    ax.set_yticks(np.arange(len(rows)) + 0.5, list(rows))
    ax.tick_params(length=0)


def _recall(sitting: _Sitting, ax: Axes) -> None:
    hardware, shape = sitting.hardware, sitting.network.plans[0].source_shape
    stored = sitting.examples.lines[:_MOST_SHOWN]
    probes = spoilt(stored)
    recalled = BurstEngine(hardware, probes).answer(sums=True).sums
    assert recalled is not None
    rows = {"stored": stored.levels(), SPOILT_CAPTION: probes.levels(), "recalled": recalled}
    _tiles(ax, {name: list(each.reshape(-1, *shape)) for name, each in rows.items()}, "Recall")


def _layers(sitting: _Sitting, ax: Axes) -> None:
    network, lines = sitting.network, sitting.examples.lines[:_MOST_SHOWN]
    rows = {
        "retina": list(
            sitting.inputs[:_MOST_SHOWN].reshape(len(lines), *network.plans[0].source_shape)
        )
    }
    assembly = network.assemble(
        lines, Ports(np.empty(len(lines), np.int32), new_counters()), network.answering
    )
    for frame in range(len(lines)):
        step_parts((linked(part for stage in assembly.stages for part in stage),), frame, 0)
        for layer in assembly.layers:
            rows.setdefault(layer.plan.name, []).append(
                np.atleast_2d(layer.y[:-1].reshape(layer.plan.shape)).copy()
            )
    _tiles(ax, rows, "Each layer's response")
    high, wide = np.shape(rows[network.plans[-1].name][0])
    for column, winner in enumerate(sitting.answers[: len(lines)].tolist()):
        down, across = 0.05 + 0.9 * (np.array(divmod(winner, wide)) + 0.5) / (high, wide)
        ax.scatter(column + across, len(rows) - 1 + down, 90 * (winner >= 0), fc="none", ec=ORANGE)
