"""One self-contained HTML page on a run."""

import base64
import io
import itertools
import json
import tempfile
import warnings
from collections.abc import Iterable
from html import escape
from importlib import resources
from pathlib import Path
from string import Template

from emulator.analyses.diagnosis import QUICK, diagnose
from emulator.api import Machine
from emulator.errors import printable
from emulator.files import PathLike, replacing, using_temporary_folder
from emulator.program.reading import as_tree, with_paths
from emulator.views import drawing, figures, summaries, worksheets

_STEPS = 40
_WIDE_INCHES = 8


def write_report(machine: Machine, path: PathLike) -> None:
    facts, history = summaries.run_facts(machine), machine.history
    if machine.lesson and machine.lesson.stop != "converged" and not machine.program.layers:
        facts["why"] = diagnose(machine, effort=QUICK).explanation
    pictures = []
    for draw in figures.gallery(machine):
        figure, svg = drawing.figure_of(draw(machine)), io.StringIO()
        drawing.write(figure, svg, "svg")
        kind = "wide" if figure.get_figwidth() > _WIDE_INCHES else "half"
        markup = svg.getvalue()
        pictures.append(
            f'<figure class="{kind}" id="{draw.__name__}">{markup[markup.index("<svg") :]}</figure>'
        )
        if draw is figures.decision_boundary:
            gif = base64.b64encode(boundary_gif(machine)).decode()
            pictures.append(
                '<figure class="half"><img alt="The boundary, correction by correction" '
                f'src="data:image/gif;base64,{gif}"></figure>'
            )
    sections = {}
    if worksheets.is_small(history) and history.frames:
        rows = itertools.islice(worksheets.step_rows(history), _STEPS)
        title = f"The first {_STEPS} frames" if history.frames > _STEPS else "Frame by frame"
        sections[title] = _lines(worksheets.worksheet(history, rows))
    sections["Program"] = _lines(_settings(machine))
    page = Template(
        resources.files(__package__).joinpath("report.html").read_text("utf-8")
    ).substitute(
        title=_text(machine.name),
        description=_text(machine.program.description),
        facts="".join(
            f"<dt>{_text(name)}</dt><dd>{_text(value)}</dd>"
            for name, value in facts.items()
            if name != "program"
        ),
        figures="".join(pictures),
        sections="".join(f"<h2>{title}</h2><pre>{text}</pre>" for title, text in sections.items()),
    )
    with replacing(path, "w") as file:
        file.write(page)


def boundary_gif(machine: Machine) -> bytes:
    with (
        using_temporary_folder(),
        tempfile.TemporaryDirectory() as folder,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings(
            "ignore", "Glyph|Matplotlib currently does not support"
        )  # the still has them as text
        path = Path(folder, "boundary.gif")
        figures.boundary_animation(machine).save(path, "pillow", dpi=100)
        return path.read_bytes()


def _text(value: object) -> str:
    return escape(printable(value))


def _lines(lines: Iterable[str]) -> str:
    return "\n".join(map(_text, lines))


def _settings(machine: Machine) -> Iterable[str]:
    """Files go by their names alone, as a report is passed around."""
    tree = with_paths(as_tree(machine.program), lambda path: Path(path).name)
    layers = zip(machine.program.network, tree.pop("layers", []), strict=True)
    for section, keys in (tree | {f"layers.{layer.name}": keys for layer, keys in layers}).items():
        nested = isinstance(keys, dict) and keys
        for key, value in keys.items() if nested else [("", keys)]:
            text = json.dumps(value, ensure_ascii=False)
            yield f"{section}{'.' * bool(nested)}{key} = {text[:200]}{'…' * (len(text) > 200)}"
