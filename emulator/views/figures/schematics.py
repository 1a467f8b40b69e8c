"""A machine's parts as a block diagram."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from emulator.api import Machine
from emulator.errors import counted
from emulator.machine.network import Network
from emulator.views.drawing import BLUE, GREEN, GREY, ORANGE, axes
from emulator.views.retinas import is_pictorial

_HALF_WIDTH, _HALF_HEIGHT, _LOWER = 0.36, 0.33, -1.05


def _box(ax: Axes, x: float, y: float, colour: str, title: str, *lines: str) -> None:
    corner, size = (x - _HALF_WIDTH, y - _HALF_HEIGHT), (2 * _HALF_WIDTH, 2 * _HALF_HEIGHT)
    ax.add_patch(
        FancyBboxPatch(
            corner,
            *size,
            "round,pad=0,rounding_size=0.04",
            facecolor=f"{colour}18",
            edgecolor=colour,
        )
    )
    ax.text(x, y + 0.21, title, ha="center", va="center", weight="bold", size=10)
    ax.text(x, y - 0.07, "\n".join(lines), ha="center", va="center", size=8.5, linespacing=1.35)


def _arrow(ax: Axes, tail: tuple[float, float], head: tuple[float, float], label: str = "") -> None:
    ax.annotate(
        "",
        head,
        tail,
        arrowprops={"arrowstyle": "-|>", "color": "#444", "shrinkA": 0, "shrinkB": 0},
    )
    is_level = tail[1] == head[1]
    x, y = (
        (tail[0] + head[0]) / 2 + 0.03 * (not is_level),
        (tail[1] + head[1]) / 2 + 0.08 * is_level,
    )
    ax.text(x, y, label, ha="center" if is_level else "left", va="center", size=8, color="#444")


def schematic(machine: Machine, ax: Axes | None = None) -> Axes:
    """Each part with its size and its cycles; arrows carry their counts of lines."""
    hardware, ax = machine.hardware, axes(ax, (11, 3.1))
    intake = hardware.intake
    retina, cycles = (
        intake.retina,
        {stage.name: counted(stage.latency, "cycle") for stage in hardware.stages},
    )
    cells = (
        "×".join(map(str, intake.layout.shape)) + " cells"
        if is_pictorial(hardware)
        else counted(retina.cells, "cell")
    )
    code = "direct" if retina.code == "direct" else f"{retina.bits.max()}-bit {retina.code}"
    boxes: list[tuple[Any, ...]] = []
    if front_end := intake.front_end:
        boxes.append(
            (
                retina.cells,
                GREY,
                "Front end",
                counted(front_end.channels, "channel"),
                cycles["front end"],
            )
        )
    boxes.append((retina.lines, GREY, "Retina", cells, code, cycles["latch"]))
    if hardware.network:
        return _network(ax, hardware.network, boxes)
    layer = hardware.decision
    if keys := hardware.program.association:
        units = hardware.fixed[0].units
        wires = f"+{keys.excitatory} −{keys.inhibitory} wires, ≥ {keys.threshold}"
        boxes.append(
            (units, GREY, "Association", counted(units, "A-unit"), wires, cycles["associate"])
        )
    boxes.append(
        (
            layer.units,
            BLUE,
            "Adders",
            counted(layer.units, "R-unit"),
            counted(layer.keys.lanes, "lane"),
            cycles["sum"],
        )
    )
    boxes.append(
        (
            0,
            GREEN,
            "Decision",
            counted(len(hardware.classes), "class", "classes"),
            "largest sum" if layer.units > 1 else "sum > 0",
            cycles["decide"],
        )
    )
    for x, (lines, *box) in enumerate(boxes):
        _box(ax, x, 0, *box)
        _arrow(
            ax, (x + _HALF_WIDTH, 0), (x + 1 - _HALF_WIDTH, 0), f"{lines:,}" if lines else "answer"
        )
    last, rule = len(boxes) - 1, layer.rule
    _arrow(ax, (_HALF_WIDTH - 1, 0), (-_HALF_WIDTH, 0), "frames")
    _box(
        ax,
        last - 1,
        _LOWER,
        BLUE,
        "Registers",
        f"{layer.units:,} × {layer.inputs:,} words",
        f"{layer.word.bits} bits, {layer.keys.overflow}",
    )
    _box(
        ax,
        last,
        _LOWER,
        ORANGE,
        "Reinforcement",
        rule.rule,
        f"step {rule.step:,}, margin {rule.margin:,}",
        cycles["update"],
    )
    _arrow(ax, (last - 1, _LOWER + _HALF_HEIGHT), (last - 1, -_HALF_HEIGHT), "w")
    _arrow(ax, (last, -_HALF_HEIGHT), (last, _LOWER + _HALF_HEIGHT), "d")
    _arrow(ax, (last - _HALF_WIDTH, _LOWER), (last - 1 + _HALF_WIDTH, _LOWER), "± c·x")
    _arrow(ax, (last + 1 - _HALF_WIDTH, _LOWER), (last + _HALF_WIDTH, _LOWER), "teacher")
    spare = max(0, 4 - len(boxes)) / 2
    ax.set(xlim=(-0.7 - spare, last + 0.7 + spare), ylim=(_LOWER - 0.4, 0.4))
    ax.set_axis_off()
    return ax


def _network(ax: Axes, network: Network, boxes: list[tuple[Any, ...]]) -> Axes:
    """Each layer stands to the right of its source, with its rule below it."""
    first = len(boxes)
    for x, (_, *box) in enumerate(boxes):
        _box(ax, x, 0, *box)
        _arrow(ax, (x - 1 + _HALF_WIDTH, 0), (x - _HALF_WIDTH, 0), "" if x else "frames")
    for place, plan in enumerate(network.plans):
        x, keys, own = (
            first + place,
            plan.keys,
            [each for each in network.stages if each.name.startswith(f"{plan.name} ")],
        )
        forward, learning = (
            sum(each.latency for each in own if each.learns == side) for side in (False, True)
        )
        most = "up to " * any(each.least for each in own)
        kind = f"{keys.feedback or keys.combine}, {keys.activation}".replace("hronous", ".")
        _box(
            ax,
            x,
            0,
            BLUE,
            plan.name,
            f"{plan.units:,} × {plan.fan_in:,} words",
            kind,
            most + counted(forward, "cycle"),
        )
        if plan.source == place - 1:
            _arrow(ax, (x - 1 + _HALF_WIDTH, 0), (x - _HALF_WIDTH, 0), f"{plan.source_units:,}")
        else:
            over = {
                "arrowstyle": "-|>",
                "color": "#444",
                "connectionstyle": f"bar,fraction={-0.1 / (place - plan.source)}",
            }
            ax.annotate("", (x, _HALF_HEIGHT), (first + plan.source, _HALF_HEIGHT), arrowprops=over)
        if keys.rule != "none":
            word = f"{plan.word.bits} bits, {plan.word.fraction_bits} of fraction"
            _box(
                ax,
                x,
                _LOWER,
                ORANGE,
                keys.rule,
                word,
                keys.rounding,
                counted(learning, "cycle") * bool(learning),
            )
            _arrow(ax, (x, _LOWER + _HALF_HEIGHT), (x, -_HALF_HEIGHT), "Δw")
    _arrow(ax, (x + _HALF_WIDTH, 0), (x + 1 - _HALF_WIDTH, 0), "answer")
    spare = max(0, 3 - x) / 2
    ax.set(xlim=(-0.7 - spare, x + 0.7 + spare), ylim=(_LOWER - 0.4, 0.6))
    ax.set_axis_off()
    return ax
