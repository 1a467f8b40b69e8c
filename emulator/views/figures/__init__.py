"""Pictures of a machine and its history. Each draws on `ax`, or a new figure, and returns it."""

from emulator.views.drawing import save
from emulator.views.figures.boundaries import boundary_animation, decision_boundary
from emulator.views.figures.gallery import gallery, overview
from emulator.views.figures.lessons import confusion_matrix, learning_curve
from emulator.views.figures.pipelines import pipeline_chart
from emulator.views.figures.portraits import portrait
from emulator.views.figures.schematics import schematic
from emulator.views.figures.sweeps import pareto_fronts, sweep_curves
from emulator.views.figures.traces import timing_diagram
from emulator.views.figures.weights import heat_map, retina_projection, weights_over_time

__all__ = [
    "boundary_animation",
    "confusion_matrix",
    "decision_boundary",
    "gallery",
    "heat_map",
    "learning_curve",
    "overview",
    "pareto_fronts",
    "pipeline_chart",
    "portrait",
    "retina_projection",
    "save",
    "schematic",
    "sweep_curves",
    "timing_diagram",
    "weights_over_time",
]
