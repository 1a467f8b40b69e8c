"""Pictures of a machine and its lesson. Each function draws on the axes that it is given."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.api import Lesson, Machine


def learning_curve(lesson: Lesson, ax: Axes) -> None:
    ax.plot(range(1, len(lesson.curve) + 1), lesson.curve, marker=".")
    ax.set(xlabel="pass", ylabel="corrections", title="Learning curve", ylim=0)


def confusion_matrix(lesson: Lesson, ax: Axes) -> None:
    counts = np.array(lesson.confusion)
    ax.imshow(counts, cmap="Blues")
    ticks = range(len(counts))
    ax.set_xticks(ticks, map(str, lesson.classes), parse_math=False)
    ax.set_yticks(ticks, map(str, lesson.classes), parse_math=False)
    ax.set(xlabel="answer", ylabel="true class", title="Confusion matrix")


def overview(machine: Machine, lesson: Lesson) -> Figure:
    figure = Figure((10, 4), layout="constrained")
    left, right = figure.subplots(1, 2)
    learning_curve(lesson, left)
    confusion_matrix(lesson, right)
    return figure
