"""Where a machine with two inputs changes its answer."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap

from emulator.api import Machine
from emulator.engines.burst import BurstEngine
from emulator.errors import InputError
from emulator.loader.examples import Examples
from emulator.loader.lessons import stored_examples
from emulator.machine.hardware import Hardware
from emulator.machine.intake import converted
from emulator.program.reading import changed
from emulator.views.drawing import PALETTE, axes, figure_of, literal
from emulator.views.retinas import by_cell
from hardware_models.vectors import Array

_SIDE, _MOST_POINTS, _MOST_PICTURES = 300, 2000, 40
_FINER_BITS = 7


def has_two_inputs(machine: Machine) -> bool:
    return machine.hardware.intake.retina.cells == 2 and machine.program.has_classes


def _finer(hardware: Hardware) -> Hardware:
    """For direct inputs times 2**_FINER_BITS, so that the boundary shows between whole numbers."""
    if scales := hardware.intake.scales:
        finer = replace(scales, gains=scales.gains / 2**_FINER_BITS)
        return Hardware(replace(hardware.intake, scales=finer), hardware.classes)
    layer, scale, board = hardware.decision, 2**_FINER_BITS, hardware.association
    if board:
        keys: dict[str, Any] = {"association.threshold": board.plugboard.threshold * scale}
    else:
        bits = layer.keys.accumulator_bits
        keys = {
            "decision.bias": layer.bias * scale or False,
            "decision.threshold": layer.thresholds * scale,
            "decision.accumulator_bits": bits and min(64, bits + _FINER_BITS),
        }
    intake = replace(hardware.intake, program=changed("", hardware.program, keys, wired=False))
    return Hardware(intake, hardware.classes, board.plugboard.wires if board else None)


class Plane:
    """A square of inputs from `low` to `high`, with the examples at `points`."""

    def __init__(self, hardware: Hardware, examples: Examples | None, side: int) -> None:
        retina = hardware.intake.retina
        points = (
            by_cell(hardware, examples.lines[:_MOST_POINTS].levels()[:, : retina.lines])
            if examples
            else np.eye(2)
        )
        if retina.code == "direct":
            border = np.maximum(0.5, np.ptp(points, axis=0) / 10)
            low, high, scale = points.min(0) - border, points.max(0) + border, 2**_FINER_BITS
        else:
            low, high, scale = retina.low, retina.high, 1
            points = low + (points + 0.5) / 2.0**retina.bits * (high - low)
        grid = np.stack(np.meshgrid(*np.linspace(low, high, side).T), -1).reshape(-1, 2)
        self.hardware = hardware.copy() if scale == 1 else _finer(hardware)
        lines = converted(retina, grid if scale == 1 else np.rint(grid * scale))[0]
        self.engine, self.side = BurstEngine(self.hardware, lines), side
        self.low, self.high, self.points = low, high, points

    def answers(self, weights: Array) -> Array:
        self.hardware.core.arrays()["registers"][:] = weights
        return self.engine.answer(live=True).answers.reshape(self.side, self.side)


class _Plane:
    def __init__(self, machine: Machine, ax: Axes) -> None:
        if not has_two_inputs(machine):
            raise InputError("a decision boundary can be drawn only for a machine with two inputs")
        hardware, examples = machine.hardware, stored_examples(machine.run)
        self.plane, self.ax = Plane(hardware, examples, _SIDE), ax
        low, high, points = self.plane.low, self.plane.high, self.plane.points
        colours = [PALETTE[number % len(PALETTE)] for number in range(len(hardware.classes))]
        self.image = ax.imshow(
            np.zeros((_SIDE, _SIDE)),
            cmap=ListedColormap(colours),
            vmin=-0.5,
            vmax=len(colours) - 0.5,
            alpha=0.22,
            origin="lower",
            extent=(low[0], high[0], low[1], high[1]),
            aspect="auto",
            interpolation="nearest",
        )
        if examples:
            labels = examples.labels[:_MOST_POINTS]
            dots = [
                ax.scatter(
                    points[labels == number, 0],
                    points[labels == number, 1],
                    70 if len(labels) < 30 else 18,
                    colour,
                    marker="os^Dv"[number % 5],
                    edgecolors="white",
                    linewidths=0.5,
                )
                for number, colour in enumerate(colours)
            ]
            names = [f" {literal(label)}" for label in machine.classes[: len(PALETTE)]]
            ax.legend(
                dots[: len(names)], names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5)
            )
        across, up = map(literal, hardware.intake.cell_names)
        ax.set(xlabel=across, ylabel=up)

    def show(self, weights: Array, at: int | None) -> None:
        self.image.set_data(self.plane.answers(weights))
        when = "" if at is None else " at the start" if at < 0 else f" after cycle {at:,}"
        self.ax.set_title(f"Decision boundary{when}")


def decision_boundary(machine: Machine, ax: Axes | None = None, *, at: int | None = None) -> Axes:
    """The machine's own answers over the plane, and the examples as its retina holds them."""
    ax = axes(ax)
    _Plane(machine, ax).show(machine.weights if at is None else machine.history.at(at), at)
    return ax


def boundary_animation(machine: Machine, ax: Axes | None = None) -> FuncAnimation:
    """The boundary after each correction or, of many, after 40. `.save("name.gif")` keeps it."""
    history, ax = machine.history, axes(ax)
    ends = np.concatenate(
        [[-1], *(table.finished[table.corrected] - 1 for table in history.timetables())]
    )
    if len(ends) > _MOST_PICTURES:  # the early corrections move it most
        ends = ends[np.unique(np.rint(np.geomspace(1, len(ends), _MOST_PICTURES)).astype(int)) - 1]
    plane, cycles = _Plane(machine, ax), ends.tolist()
    weights = list(history.at_each(cycles))
    return FuncAnimation(
        figure_of(ax),
        lambda number: plane.show(weights[number], cycles[number]),
        len(cycles),
        interval=700 if len(cycles) < 12 else 250,
    )
