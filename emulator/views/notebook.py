"""Machines and reports as they show at a prompt and in Jupyter. Users' text stays text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import singledispatch
from html import escape

import numpy as np

from emulator.analyses.sizing import Sizing
from emulator.analyses.timing import Timing
from emulator.api import Lesson, Machine, StreamReport
from emulator.ecosystem.importing import Imported
from emulator.errors import counted, listed, printable
from emulator.program.quantities import hertz, with_prefix
from emulator.views import stream_text, summaries, timing_text

_MOST_UNITS, _MOST_ADDRESSES = 10, 16
_CURVE_POINTS, _MOST_CLASSES = 200, 12
_LEFT = 'style="text-align:left"'


@dataclass(frozen=True)
class Card:
    title: str
    facts: dict[str, str] = field(default_factory=dict)
    lines: Sequence[str] = ()  # whose columns line up
    markup: str = ""  # for a notebook alone

    def text(self) -> str:
        facts = summaries.fact_lines(self.facts) if self.facts else ()
        lines = (f"  {printable(line)}".rstrip() for line in (*facts, *self.lines))
        return "\n".join([printable(self.title), *lines])

    def html(self) -> str:
        rows = "".join(
            f"<tr><th {_LEFT}>{_text(name)}</th><td {_LEFT}>{_text(value)}</td></tr>"
            for name, value in self.facts.items()
        )
        lines = "\n".join(map(_text, self.lines))
        # Those classes keep MathJax from reading a label's dollar signs as a formula.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{_text(self.title)}</b></p>'
            + f"<table>{rows}</table>" * bool(rows)
            + f'<pre style="white-space:pre;overflow-x:auto">{lines}</pre>' * bool(lines)
            + f"{self.markup}</div>"
        )


def _text(value: object) -> str:
    return escape(printable(value))


def _grid(caption: str, columns: Iterable[object], rows: Iterable[object], values: object) -> str:
    """Each number is shaded by its size: blue above 0 and red below, on any background."""
    numbers = np.asarray(values, np.int64)
    peak = max(1, int(np.abs(numbers).max()))

    def cell(value: int) -> str:
        colour = f"{'47,109,181' if value > 0 else '200,64,47'},{0.5 * abs(value) / peak:.2f}"
        return f'<td style="text-align:right;background:rgba({colour})">{value:,}</td>'

    heading = "".join(f"<th>{_text(column)}</th>" for column in columns)
    body = "".join(
        f"<tr><th>{_text(name)}</th>{''.join(map(cell, row))}</tr>"
        for name, row in zip(rows, numbers.tolist(), strict=True)
    )
    return f"<p>{_text(caption)}</p><table><tr><th></th>{heading}</tr>{body}</table>"


def _curve(corrections: Sequence[int]) -> str:
    if len(set(corrections)) < 2:
        return ""
    parts = np.array_split(np.array(corrections), min(len(corrections), _CURVE_POINTS))
    peak = max(1, *corrections)
    points = " ".join(
        f"{2 + 356 * n / (len(parts) - 1):.1f},{68 - 66 * part.mean() / peak:.1f}"
        for n, part in enumerate(parts)
    )
    caption = f"Corrections in each pass, from {corrections[0]:,} to {corrections[-1]:,}"
    return (
        f'<p>{caption}</p><svg width="360" height="70" role="img" aria-label="{caption}">'
        '<path d="M2 0V68H360" fill="none" stroke="#8a8f98"/>'
        f'<polyline points="{points}" fill="none" stroke="#2f6db5" stroke-width="2"/></svg>'
    )


@singledispatch
def card_of(shown: object) -> Card:
    raise TypeError(f"there is no card for {type(shown).__name__}")


@card_of.register
def _machine(machine: Machine) -> Card:
    program, title = machine.program, f"Machine: {machine.name}"
    about = {"description": program.description} if program.description else {}
    clock = {"clock": with_prefix(hertz(program.clock.frequency), "Hz")}
    if not machine.is_wired:  # wiring it would read its data, which may be large or absent
        return Card(title, about | clock | {"history": "not wired yet: train it"})
    hardware = machine.hardware
    facts = about | {"machine": summaries.describe(machine)} | clock
    if program.has_classes:
        facts["classes"] = listed(hardware.classes.labels, _MOST_CLASSES)
    facts["history"] = f"{counted(hardware.frame, 'frame')} in {counted(machine.cycle, 'cycle')}"
    core = hardware.core
    corner = core.answering[:_MOST_UNITS, : min(core.inputs, _MOST_ADDRESSES)]
    units, addresses = corner.shape
    caption = "Registers, a row for each unit"
    if corner.shape != (core.units, core.inputs):
        caption += f": the first {units}×{addresses} of {core.units:,}×{core.inputs:,}"
    return Card(title, facts, markup=_grid(caption, range(addresses), range(units), corner))


@card_of.register
def _lesson(lesson: Lesson) -> Card:
    scores = {"training": lesson.train, "test": lesson.test}
    overflows = lesson.weight_overflows + lesson.accumulator_overflows
    facts = {
        "passes": f"{lesson.epochs:,}",
        "frames": f"{lesson.frames:,}, with {counted(lesson.corrections, 'correction')}",
        **{name: summaries.accuracy_text(score) for name, score in scores.items() if score},
        "cycles": f"{lesson.cycles:,}, or {with_prefix(lesson.seconds, 's')}",
        "overflows": overflows and f"{overflows:,}",
        "lost updates": lesson.lost_updates and f"{lesson.lost_updates:,}",
        "notes": "; ".join(lesson.notes),
    }
    markup = _curve(lesson.curve)
    if lesson.confusion and len(lesson.classes) <= _MOST_CLASSES:
        caption = (
            f"The {'test' if lesson.test else 'training'} frames: classes down, answers across"
        )
        markup += _grid(caption, lesson.classes, lesson.classes, lesson.confusion)
    shown = {name: str(text) for name, text in facts.items() if text}
    return Card(f"Lesson: {lesson.stop}", shown, markup=markup)


@card_of.register
def _stream(report: StreamReport) -> Card:
    facts = stream_text.stream_facts(report, learn=report.corrections > 0)
    names = list(facts)
    totals, parts = names[: names.index("part")], names[names.index("part") :]
    occupancy = summaries.fact_lines({name: facts[name] for name in parts})
    return Card("Stream", {name.strip(): facts[name] for name in totals}, ["", *occupancy])


@card_of.register
def _timing(timing: Timing) -> Card:
    facts = {
        "an answer": counted(timing.cycles_per_answer, "cycle"),
        "a corrected frame": counted(timing.cycles_per_correction, "cycle"),
        "answers a second": f"{timing.answering.frames_per_second:,.0f}",
        "highest clock": f"about {with_prefix(timing.max_clock_hz, 'Hz', 3)}",
    }
    return Card("Timing", facts, ["", *timing_text.timing_lines(timing)])


@card_of.register
def _sizing(sizing: Sizing) -> Card:
    return Card("Sizing", lines=list(timing_text.sizing_lines(sizing))[1:])


@card_of.register
def _imported(imported: Imported) -> Card:
    is_accuracy, changed = imported.measure == "accuracy", imported.changed
    scores = {
        "as given": imported.as_given,
        "after the retina": imported.after_retina,
        "in the registers": imported.in_registers,
        "lost": imported.lost,
    }
    against = "their labels" if imported.is_labelled else "the model's own answers"
    facts = {
        "machine": summaries.describe(imported.machine),
        "accuracy" if is_accuracy else "RMS error": f"on {counted(imported.frames, 'frame')}, "
        f"against {against}",
        **{name: format(score, ".2%" if is_accuracy else ".4g") for name, score in scores.items()},
        **({} if changed is None else {"answers changed": f"{changed:,}"}),
        "weights": f"times {imported.scale:.6g}; {imported.clipped:,} clipped, "
        f"{imported.zeroed:,} rounded to nothing",
    }
    return Card("Imported weights", facts)
