"""What all figures share: colours, axes and files."""

import warnings
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.errors import InputError, listed
from emulator.files import PathLike, replacing

BLUE, ORANGE, GREEN, RED, GREY = "#2f6db5", "#e08a1e", "#2e8b57", "#c8402f", "#8a8f98"
_FORMATS = ("png", "svg", "pdf")


def plain(ax: Axes, **labels: Any) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e6e8ec")
    ax.set(axisbelow=True, **labels)
    return ax


def format_of(path: PathLike) -> str:
    ending = Path(path).suffix.lower()[1:]
    if ending not in _FORMATS:
        raise InputError(f"{path}: a picture's name must end in one of {listed(_FORMATS)}")
    return ending


def write(figure: Figure, file: IO[Any], kind: str) -> None:
    # In SVG text stays text, so the viewer's fonts draw scripts that matplotlib's lack.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}),
        warnings.catch_warnings(),
    ):
        if kind == "svg":
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(
            file, format=kind, dpi=130, metadata={"Date": None} if kind == "svg" else None
        )


def save(figure: Figure, path: PathLike) -> None:
    kind = format_of(path)
    with replacing(path) as file:
        write(figure, file, kind)
