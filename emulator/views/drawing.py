"""What all figures share: colours, axes and files."""

import warnings
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from emulator.errors import InputError, listed, printable
from emulator.files import PathLike, replacing

BLUE, ORANGE, GREEN, RED, GREY = "#2f6db5", "#e08a1e", "#2e8b57", "#c8402f", "#8a8f98"
_FORMATS = ("png", "svg", "pdf")


def plain(ax: Axes, **labels: Any) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", color="#e6e8ec")
    ax.set(axisbelow=True, **labels)
    return ax


PALETTE = (BLUE, ORANGE, GREEN, RED, "#7d5ba6", "#1f9aa8", "#a0632b", "#d268a8", GREY, "#9aa52e")


def axes(ax: Axes | None, size: tuple[float, float] = (6, 4)) -> Axes:
    """The axes given, or those of a new figure."""
    return ax or Figure(size, layout="constrained").subplots()


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure
    return figure


def literal(text: object, longest: int = 24) -> str:
    """A user's text, cut to length, which matplotlib will not read as a formula."""
    shown = printable(text)
    return (shown if len(shown) <= longest else shown[: longest - 1] + "…").replace("$", r"\$")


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


def save(drawn: Axes | Figure, path: PathLike) -> None:
    """As PNG, SVG or PDF, by the name's ending."""
    figure = drawn if isinstance(drawn, Figure) else figure_of(drawn)
    kind = format_of(path)
    with replacing(path) as file:
        write(figure, file, kind)
