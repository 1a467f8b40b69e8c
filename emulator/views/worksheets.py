"""A lesson frame by frame, as a textbook would print it, or as a worksheet to fill in."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from emulator.api import History
from emulator.errors import printable
from emulator.history.steps import NetworkStep, Step, first_frame_unfinished_at, steps
from hardware_models.vectors import Array

Row = dict[str, Any]
_MOST_INPUTS, _MOST_UNITS = 12, 6  # of a machine whose products are printed
_MEASURED_ROWS = 200
_BLANKS = ("products", "sum", "answer", "verdict", "weights after")


def is_small(history: History) -> bool:
    return (
        not history.hardware.network
        and history.shape[0] <= _MOST_UNITS
        and history.shape[1] <= _MOST_INPUTS
    )


def step_rows(history: History, start: int = 0, end: int | None = None) -> Iterator[Row]:
    """A row for each frame that touches the window. Only a small machine's has x and weights."""
    found = steps(history, first_frame_unfinished_at(history, start))
    weights, writes, write = None, iter(()), None
    for step in itertools.takewhile(lambda step: end is None or step.entered <= end, found):
        row = _row(step)
        if is_small(history):
            if weights is None:
                weights, writes = history.at(step.entered - 1), _writes(history, step.entered)
                write = next(writes, None)
            while write and write[0] <= step.frame:
                weights[write[1], write[2]], write = write[3], next(writes, None)
            row["x"] = None if step.x is None else step.x.tolist()
            row["products"] = None if step.x is None else (step.weights * step.x).tolist()
            row["weights"] = weights.tolist()
        yield row


def _writes(history: History, start: int) -> Iterator[Any]:
    for piece in history.iter_writes(start):
        yield from piece[["frame", "unit", "address", "new"]].tolist()


def _row(step: Step) -> Row:
    d, answer = (None, None) if step.x is None else step.decision()
    return {
        "frame": step.frame,
        "pass": step.epoch,
        "example": step.example,
        "cycle": step.entered,
        "label": step.label,
        "sums": None if d is None else d.tolist(),
        "answer": answer,
        "corrected": step.corrected,
        "rule": None if step.hardware.network else step.hardware.program.training.rule,
        "gains": [{"unit": unit, "gain": gain} for unit, gain in step.gains.items()],
    } | (_signals(step) if isinstance(step, NetworkStep) else {})


def _signals(step: NetworkStep) -> Row:
    one = 2**step.hardware.program.signals.fraction_bits
    if step.x is None:
        return {
            "x": None,
            "outputs": dict.fromkeys(each.name for each in step.hardware.core.regions),
        }
    outputs = {name: (y / one).tolist() for name, (_, y) in step.layers.items()}
    return {"x": step.x.tolist(), "outputs": outputs}


def _network_cells(row: Row) -> dict[str, list[str]]:
    def few(values: list[float] | None) -> str:
        shown = " ".join(f"{value:6.3f}" for value in (values or [])[:_MOST_UNITS])
        return "?" if values is None else shown + " …" * (len(values) > _MOST_UNITS)

    cells = {
        "pass": row["pass"] or "-",
        "frame": row["frame"],
        "x": few(row["x"]),
        **{f"{name} layer": few(values) for name, values in row["outputs"].items()},
        "class": "-" if row["label"] is None else row["label"],
        "answer": "?" if row["x"] is None else row["answer"],
        "verdict": "corrected" if row["corrected"] else "left alone",
    }
    return {name: [printable(text)] for name, text in cells.items()}


def _listed(values: Iterable[int] | Array) -> str:
    return "(" + ", ".join(map(str, values)) + ")"


def _added(products: list[int]) -> str:
    return str(products[0]) + "".join(f" {'+-'[p < 0]} {abs(p)}" for p in products[1:])


def _verdict(row: Row, units: int) -> str:
    is_wrong, is_plain = (
        row["answer"] != row["label"],
        row["rule"] in ("reward-punishment", "forced"),
    )
    changes = ", ".join(
        f"w{each['unit'] if units > 1 else ''}"
        + (f" {'+-'[each['gain'] < 0]}= {abs(each['gain']) if abs(each['gain']) > 1 else ''}x")
        * is_plain
        for each in row["gains"]
    )
    if not row["corrected"]:
        return (
            "no teacher"
            if row["label"] is None
            else "wrong"
            if is_wrong and row["sums"]
            else "right"
        )
    close = "too close" if row["rule"] == "reward-punishment" or not changes else "right"
    done = changes + " change" * (not is_plain) if changes else "noted"
    return f"{'wrong' if is_wrong else close}: {done}"


def _cells(row: Row, units: int) -> dict[str, list[str]]:
    """Each column's lines."""
    if "outputs" in row:
        return _network_cells(row)
    is_kept, is_printed = row["sums"] is not None, "weights" in row
    sums = list(map(str, row["sums"])) if is_kept else ["?"]
    cells = {
        "pass": [str(row["pass"] or "-")],
        "frame": [str(row["frame"])],
        "x": is_printed and [_listed(row["x"]) if is_kept else "not kept"],
        "class": [printable("-" if row["label"] is None else row["label"])],
        "products": is_printed and (list(map(_added, row["products"])) if is_kept else ["?"]),
        "sum": sums if is_printed else [" ".join(sums)],
        "answer": [printable(row["answer"]) if is_kept else "?"],
        "verdict": [_verdict(row, units)],
        "weights after": is_printed and list(map(_listed, row["weights"])),
    }
    return {name: lines for name, lines in cells.items() if lines}


def worksheet(history: History, rows: Iterable[Row], *, blank: bool = False) -> Iterator[str]:
    rows = iter(rows)
    first = list(itertools.islice(rows, _MEASURED_ROWS))
    if not first:
        return
    yield from () if history.hardware.network else _preamble(history, first[0])
    measured = [_cells(row, history.shape[0]) for row in first]
    widths = {
        name: max(len(name), *(len(line) for cells in measured for line in cells[name]))
        for name in measured[0]
    }

    def line(texts: Iterable[str]) -> str:
        return "  ".join(map(str.ljust, texts, widths.values())).rstrip()

    yield line(widths)
    this_pass = None
    for cells in itertools.chain(measured, (_cells(row, history.shape[0]) for row in rows)):
        if cells["pass"] != this_pass:
            this_pass = cells["pass"]
            yield line("-" * width for width in widths.values())
        for name in cells.keys() & _BLANKS if blank else ():
            cells[name] = ["_" * widths[name]] * len(cells[name])
        yield from map(line, itertools.zip_longest(*cells.values(), fillvalue=""))


def _preamble(history: History, first: Row) -> Iterator[str]:
    step = next(steps(history, first["frame"]))
    layer, classes = step.hardware.decision, list(map(printable, step.hardware.classes.labels))
    c, m = layer.rule.step if layer.rule.step > 1 else "", layer.rule.margin
    taken = f" - {_listed(layer.thresholds)}" if np.any(layer.thresholds) else ""
    yield f"sum = w·x{taken}" + f"; the last input is the bias, {layer.bias}" * bool(layer.bias)
    if step.hardware.is_rerun:
        point = layer.word.fraction_bits
        yield f"The rule is {layer.rule.rule}, in the {layer.rule.system} system."
        yield from [f"Weights and sums are raw: a change of 1 is {2**point}."] * bool(point)
    elif layer.units == 1:
        yield f"The answer is {classes[0]} if sum > 0, else {classes[1]}."
        yield (
            f"Class {classes[0]} with sum <= {m}: w += {c}x. Class {classes[1]} with sum >= {-m}: "
            f"w -= {c}x."
        )
    else:
        yield (
            f"The units, from w0, stand for {', '.join(classes)}. The largest sum answers, the "
            "first on a tie."
        )
        m = f"{m} + {layer.rule.reserve:g} of its size" if layer.rule.reserve else m  # type: ignore[assignment]
        rivals = "each such rival" if layer.rule.rivals == "all" else "the strongest rival"
        yield (
            f"If another sum + {m} >= the true class's: w += {c}x for that class, and w -= {c}x "
            f"for {rivals}."
        )
    if is_small(history):
        yield f"Weights before: {' '.join(map(_listed, step.weights))}"
    yield ""
