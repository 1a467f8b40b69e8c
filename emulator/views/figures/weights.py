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
from emulator.views.listings import unit_scales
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


def show_signed(ax: Axes, values: Array, label: str, aspect: Literal["auto", "equal"]) -> None:
    reach = np.nanmax(np.abs(values)) or 1
    image = ax.imshow(
        values, cmap=_SIGNED, vmin=-reach, vmax=reach, aspect=aspect, interpolation="nearest"
    )
    figure_of(ax).colorbar(
        image,
        cax=ax.inset_axes((1.03, 0, 0.025, 1)),
        label=label,
        ticks=MaxNLocator(5, integer=bool(reach >= 3), symmetric=True),
    )


def _name_rows(ax: Axes, names: list[str]) -> None:
    if len(names) <= _MOST_NAMED:
        ax.set_yticks(range(len(names)), names)
    else:
        ax.set_ylabel("unit")


def weights_over_time(
    machine: Machine, ax: Axes | None = None, *, registers: Sequence[tuple[int, int]] | None = None
) -> Axes:
    """`registers` are (unit, address) pairs; by default, the eight that moved furthest."""
    history, ax, names = machine.history, axes(ax, (11, 3.6)), input_names(machine)
    core, is_network = history.hardware.core, bool(history.hardware.network)
    scales = unit_scales(core)
    if registers is None:
        moved = np.abs(machine.live_weights - history.at(-1)) * scales[:, None] + core.exists()
        furthest = np.sort(
            np.argsort(-moved, None, kind="stable")[: min(_MOST_CURVES, core.exists().sum())]
        )
        registers = [divmod(place, core.inputs) for place in furthest.tolist()]
    for unit, address in registers:
        core.require_register(unit, address)
    cycles = np.unique(np.linspace(-1, history.cycles, _SAMPLES).astype(np.int64))
    places = tuple(zip(*registers, strict=True))
    curves = np.array([weights[places] for weights in history.at_each(cycles.tolist())]).T
    for number, ((unit, address), curve) in enumerate(zip(registers, curves, strict=True)):
        label = f"{unit},{address}"
        if not machine.association:
            label += f" {core.region_of(unit).name if is_network else literal(names[address], 14)}"
        ax.step(
            cycles,
            curve * scales[unit],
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
    ax.yaxis.set_major_locator(MaxNLocator(7, integer=not is_network))
    return plain(
        ax,
        xlabel="cycle",
        ylabel="weight" if is_network else "register value",
        title="Weights over time",
    )


def heat_map(machine: Machine, ax: Axes | None = None, *, at: int | None = None) -> Axes:
    """Every register, at the end or after cycle `at`."""
    weights, ax, core = _weights(machine, at), axes(ax), machine.hardware.core
    if machine.hardware.network:
        show_signed(
            ax,
            np.where(core.exists(), weights * unit_scales(core)[:, None], np.nan),
            "weight",
            "auto",
        )
        ax.set_yticks(
            [each.first_unit for each in core.regions], [each.name for each in core.regions]
        )
    else:
        show_signed(ax, weights, "register value", "auto")
        _name_rows(ax, _unit_names(machine))
    if weights.shape[1] <= 16 and len(weights) <= 12 and not machine.hardware.network:
        for (unit, address), value in np.ndenumerate(weights):
            colour = "white" if abs(value) > 0.6 * np.abs(weights).max() else "black"
            ax.text(address, unit, str(value), ha="center", va="center", size=8, color=colour)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    ax.set(xlabel="address", title="Weight registers" + f" after cycle {at}" * (at is not None))
    return ax


def _on_cells(machine: Machine, weights: Array) -> Array:
    hardware = machine.hardware
    lines = hardware.intake.retina.lines
    if taps := hardware.program.decision.taps:
        return by_cell(
            hardware, np.array([np.bincount(taps, row[: len(taps)], lines) for row in weights])
        )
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
    hardware, weights, ax = machine.hardware, _weights(machine, at), axes(ax)
    names, label = _unit_names(machine), "summed weight"
    if hardware.network:
        plan = hardware.network.plans[0]
        weights = weights[plan.region.rows] / 2**plan.word.fraction_bits
        weights = (
            weights[weights[:, plan.inputs - 1] != 0]
            if plan.recruits and weights.any()
            else weights
        )
        names, label = (
            names if plan.keys.targets == "classes" else list(map(str, range(len(weights)))),
            "weight",
        )
    ax.set_title("Weights on the retina")
    if not is_pictorial(hardware):
        show_signed(ax, _on_cells(machine, weights), label, "auto")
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
    tiles = arranged(hardware, _on_cells(machine, weights[:_MOST_TILES])).sum(3)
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
    show_signed(ax, sheet, label, "equal")
    ax.set_axis_off()
    return ax
