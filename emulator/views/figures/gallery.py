"""The figures that suit a machine."""

from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.api import Machine
from emulator.views.figures.boundaries import decision_boundary, has_two_inputs
from emulator.views.figures.lessons import confusion_matrix, learning_curve
from emulator.views.figures.pipelines import pipeline_chart
from emulator.views.figures.portraits import has_portrait, portrait
from emulator.views.figures.schematics import schematic
from emulator.views.figures.traces import timing_diagram
from emulator.views.figures.weights import heat_map, retina_projection, weights_over_time


def gallery(machine: Machine) -> list[Callable[[Machine], Axes]]:
    """The functions that can draw this machine."""
    has_learnt, lesson = machine.cycle > 0, machine.lesson
    suits: dict[Callable[[Machine], Axes], object] = {
        schematic: True,
        learning_curve: has_learnt,
        portrait: has_portrait(machine),
        confusion_matrix: lesson and lesson.confusion,
        decision_boundary: has_two_inputs(machine),
        retina_projection: not (machine.program.layers and machine.program.layers[0].feedback),
        heat_map: True,
        weights_over_time: has_learnt,
        timing_diagram: has_learnt,
        pipeline_chart: machine.program.pipeline,
    }
    return [draw for draw, is_suited in suits.items() if is_suited]


def overview(machine: Machine) -> Figure:
    """The machine, its lesson and what it learnt, on one sheet."""
    figure = Figure((13, 6.8), layout="constrained")
    panes = figure.subplot_mosaic("sss;lwc", height_ratios=(3, 3.6), width_ratios=(1, 1.5, 1))
    for name, draw in zip(
        "slwc", (schematic, learning_curve, retina_projection, confusion_matrix), strict=True
    ):
        draw(machine, panes[name])
    return figure
