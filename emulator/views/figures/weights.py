"""The registers: over time, side by side, and as the retina sees them."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import EngFormatter, MaxNLocator

from emulator.api import Machine
from emulator.views.drawing import PALETTE, axes, figure_of, literal, plain
from emulator.views.registers import input_names
from emulator.views.retinas import arranged, by_cell, is_pictorial
from hardware_models.vectors import Array

_SAMPLES, _MOST_CURVES, _MOST_NAMED, _MOST_TILES = 400, 8, 40, 48
_SIGNED = colormaps["RdBu_r"].with_extremes(bad="white")


def _weights(machine: Machine, at: int | None) -> Array:
    return machine.weights if at is None else machine.history.at(at)


def _unit_names(machine: Machine) -> list[str]:
    classes = [literal(label, 16) for label in machine.classes]
    return [f"+ {classes[0]}\n− {classes[1]}"] if len(classes) == 2 else classes


def _show_signed(ax: Axes, values: Array, label: str, aspect: Literal["auto", "equal"]) -> None:
    reach = max(1, np.nanmax(np.abs(values)))
    image = ax.imshow(
        values, cmap=_SIGNED, vmin=-reach, vmax=reach, aspect=aspect, interpolation="nearest"
    )
    figure_of(ax).colorbar(
        image,
        cax=ax.inset_axes((1.03, 0, 0.025, 1)),
        label=label,
        ticks=MaxNLocator(5, integer=True, symmetric=True),
    )


def _name_rows(ax: Axes, names: list[str]) -> None:
    if len(names) <= _MOST_NAMED:
        ax.set_yticks(range(len(names)), names)
    else:
        ax.set_ylabel("R-unit")


def weights_over_time(
    machine: Machine, ax: Axes | None = None, *, registers: Sequence[tuple[int, int]] | None = None
) -> Axes:
    """`registers` are (unit, address) pairs; by default, the eight that moved furthest."""
    history, ax, names = machine.history, axes(ax, (11, 3.6)), input_names(machine)
    if registers is None:
        moved = np.abs(machine.live_weights - history.at(-1))
        furthest = np.sort(np.argsort(-moved, None, kind="stable")[:_MOST_CURVES])
        registers = [divmod(place, len(names)) for place in furthest.tolist()]
    for unit, address in registers:
        history.hardware.decision.require_register(unit, address)
    cycles = np.unique(np.linspace(-1, history.cycles, _SAMPLES).astype(np.int64))
    places = tuple(zip(*registers, strict=True))
    curves = np.array([weights[places] for weights in history.at_each(cycles.tolist())]).T
    for number, ((unit, address), curve) in enumerate(zip(registers, curves, strict=True)):
        label = f"{unit},{address}" + f" {literal(names[address], 14)}" * (not machine.association)
        ax.step(
            cycles,
            curve,
            where="post",
            color=PALETTE[number % len(PALETTE)],
            label=label,
            alpha=0.85,
        )
    ax.legend(
        title="unit,address",
        frameon=False,
        fontsize=8,
        title_fontsize=8,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
    )
    ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    ax.yaxis.set_major_locator(MaxNLocator(7, integer=True))
    return plain(ax, xlabel="cycle", ylabel="register value", title="Weights over time")


def heat_map(machine: Machine, ax: Axes | None = None, *, at: int | None = None) -> Axes:
    """Every register, at the end or after cycle `at`."""
    weights, ax = _weights(machine, at), axes(ax)
    _show_signed(ax, weights, "register value", "auto")
    _name_rows(ax, _unit_names(machine))
    if weights.shape[1] <= 16 and len(weights) <= 12:
        for (unit, address), value in np.ndenumerate(weights):
            colour = "white" if abs(value) > 0.6 * np.abs(weights).max() else "black"
            ax.text(address, unit, str(value), ha="center", va="center", size=8, color=colour)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set(xlabel="address", title="Weight registers" + f" after cycle {at}" * (at is not None))
    return ax


def _on_cells(machine: Machine, weights: Array) -> Array:
    hardware = machine.hardware
    lines = hardware.intake.retina.lines
    if not hardware.association:
        return by_cell(hardware, weights[:, :lines])
    board = hardware.association.plugboard
    signs = np.where(np.arange(board.wires.shape[1]) < board.excitatory, 1, -1)
    wired = (np.outer(row[: len(board.wires)], signs).ravel() for row in weights)
    return by_cell(
        hardware, np.array([np.bincount(board.wires.ravel(), row, lines) for row in wired])
    )


def retina_projection(machine: Machine, ax: Axes | None = None, *, at: int | None = None) -> Axes:
    """Each cell's weight for each class. An A-unit's weight goes back along its wires, signed."""
    hardware, names, ax = machine.hardware, _unit_names(machine), axes(ax)
    ax.set_title("Weights on the retina")
    if not is_pictorial(hardware):
        _show_signed(ax, _on_cells(machine, _weights(machine, at)), "summed weight", "auto")
        _name_rows(ax, names)
        if len(cells := hardware.intake.cell_names) <= _MOST_NAMED:
            ax.set_xticks(
                range(len(cells)),
                map(literal, cells),
                rotation=30,
                ha="right",
                rotation_mode="anchor",
            )
        else:
            ax.set_xlabel("cell")
        return ax
    tiles = arranged(hardware, _on_cells(machine, _weights(machine, at)[:_MOST_TILES])).sum(3)
    (height, width), across = tiles.shape[1:], min(len(tiles), math.ceil(math.sqrt(2 * len(tiles))))
    tall, wide = height + max(1, height // 4), width + max(1, width // 10)
    sheet = np.full((-(-len(tiles) // across) * tall, across * wide - (wide - width)), np.nan)
    for number, (name, tile) in enumerate(zip(names, tiles, strict=False)):
        top, left = (number // across + 1) * tall - height, number % across * wide
        sheet[top : top + height, left : left + width] = tile
        ax.text(
            left + width / 2 - 0.5,
            top - 0.6,
            name.replace("\n", "   "),
            ha="center",
            va="bottom",
            size=9,
        )
    _show_signed(ax, sheet, "summed weight", "equal")
    ax.set_axis_off()
    return ax
