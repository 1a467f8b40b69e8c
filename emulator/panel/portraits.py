"""What the machine has learnt so far, in the picture that suits its kind."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from emulator.engines.burst import BurstEngine
from emulator.errors import printable
from emulator.loader.examples import Examples
from emulator.loader.measures import value_names, values_of
from emulator.panel.planes import Json, plane, rounded, signed
from emulator.panel.session import Session
from emulator.views.figures.boundaries import Plane, has_two_inputs
from emulator.views.likenesses import (
    SPOILT_CAPTION,
    PrincipalPlane,
    spoilt,
    taught_values,
    units_in_use,
)
from hardware_models.vectors import Array

_MOST_DOTS, _MOST_TILES, _MOST_PIXELS, _WORK_A_PLANE = 600, 12, 2**14, 10**9


class Portraits:
    def __init__(self, session: Session) -> None:
        self.session, self.hardware = session, session.history.hardware
        self.network = self.hardware.network
        self._plane: tuple[Examples | None, Plane] | None = None

    def view(self, weights: Array) -> Json:
        examples = self.session.examples and self.session.examples.thinned(_MOST_DOTS)
        if has_two_inputs(self.session.machine):
            return self._boundary(weights, examples)
        if examples and (painter := self._painter()):
            return painter(weights, examples)
        return self._tiles(weights)

    def _painter(self) -> Callable[[Array, Examples], Json] | None:
        if not self.network:
            return None
        first, last = self.network.plans[0], self.network.plans[self.network.heads[-1].place]
        is_projected = last.keys.rule in ("oja", "sanger", "sammon")
        if last.keys.targets not in (None, "classes"):
            return self._fit
        if first.keys.feedback and first.shape == first.source_shape and len(first.shape) == 2:
            return self._recall if first is last else None
        if is_projected and last.units > 1:
            return self._projection
        has_places = first.keys.combine == "distance" or first.keys.rule in ("oja", "sanger")
        return self._places if has_places and first.source_units > 1 else None

    def _boundary(self, weights: Array, examples: Examples | None) -> Json:
        if not self._plane or self._plane[0] is not self.session.examples:
            side = min(220, max(24, math.isqrt(_WORK_A_PLANE // self.hardware.work)))
            self._plane = self.session.examples, Plane(self.hardware, examples, side)
        drawn = self._plane[1]
        return {
            "title": "Decision boundary",
            "axes": list(map(printable, self.hardware.intake.cell_names)),
            "bounds": np.column_stack([drawn.low, drawn.high]).tolist(),
            "field": plane(drawn.answers(weights)[::-1] % 256),
            "dots": _dots(drawn.points, examples) if examples else [],
        }

    def _values(self, examples: Examples) -> Array:
        hardware = self.session.history.hardware_after(self.session.frames_done)
        values = values_of(hardware, BurstEngine(hardware, examples.lines).answer(sums=True).sums)
        assert values is not None
        return values

    def _fit(self, _: Array, examples: Examples) -> Json:
        assert self.network
        plan = self.network.plans[self.network.heads[-1].place]
        taught = taught_values(self.network, plan, examples.lines)
        given, ends = self._values(examples)[:, -plan.units], [taught.min(), taught.max()]
        name = printable(value_names(self.hardware)[-plan.units])
        if self.hardware.intake.layout.kind == "series":
            places = np.arange(len(taught))
            return {
                "title": "Forecasts, over their targets",
                "axes": ["example", name],
                "bounds": _around(np.column_stack([places, taught])),
                "guides": [rounded(np.column_stack([places, taught]))],
                "lines": [rounded(np.column_stack([places, given]))],
            }
        diagonal = np.column_stack([ends, ends])
        return {
            "title": "Answers against targets",
            "axes": [f"{name}: target", "answer"],
            "bounds": _around(diagonal),
            "guides": [rounded(diagonal)],
            "dots": _dots(np.column_stack([taught, given]), examples),
        }

    def _recall(self, _: Array, examples: Examples) -> Json:
        shape = self.hardware.intake.layout.shape
        probes = spoilt(examples.lines[: _MOST_TILES // 3])
        recalled = self._values(Examples(probes, examples.labels, None, 0))
        rows = {SPOILT_CAPTION: probes.levels(), "recalled": recalled.clip(0)}
        return {
            "title": "Recall of its examples",
            "across": len(probes),
            "tiles": [
                signed(frame.reshape(shape)) | {"name": name}
                for name, frames in rows.items()
                for frame in frames
            ],
        }

    def _projection(self, _: Array, examples: Examples) -> Json:
        points = self._values(examples)[:, :2]
        return {
            "title": "The examples, as projected",
            "axes": ["output 0", "output 1"],
            "bounds": _around(points),
            "dots": _dots(points, examples),
        }

    def _places(self, weights: Array, examples: Examples) -> Json:
        """Units as points among the examples or, with Oja's rule, as directions through them."""
        assert self.network
        plan, inputs = self.network.plans[0], self.network.scales.inputs_of(examples.lines)
        rows = weights[plan.region.rows, : plan.inputs] / 2**plan.word.fraction_bits
        rows, plane = units_in_use(plan, rows), PrincipalPlane.of(inputs)
        points, units = plane.places_of(inputs), plane.places_of(rows)
        lines: list[Array] = []
        if plan.keys.combine != "distance":
            units = rows @ plane.axes * 1.5 * points[:, 0].std()
            lines = [np.array([-unit, unit]) for unit in units]
        elif plan.keys.rule == "kohonen":
            mesh = units.reshape(*(1, *plan.shape)[-2:], 2)
            lines = [*mesh, *mesh.transpose(1, 0, 2)]
        return {
            "title": "Units among the examples",
            "axes": ["first principal axis", "second"],
            "bounds": _around(points),
            "dots": _dots(points, examples),
            "marks": rounded(units[:_MOST_DOTS]),
            "lines": list(map(rounded, lines)),
        }

    @cached_property
    def _to_lines(self) -> Any:
        """(lines, addresses): an A-unit's weight goes back along its wires, signed."""
        lines, region = self.hardware.intake.retina.lines, self.hardware.core.regions[0]
        taps = self.hardware.program.decision.taps
        wires, signs = np.array(taps or range(min(lines, region.inputs)))[:, None], np.ones(1)
        if self.hardware.association:
            board = self.hardware.association.plugboard
            wires = board.wires
            signs = np.where(np.arange(wires.shape[1]) < board.excitatory, 1, -1)
        starts = np.arange(len(wires) + 1) * wires.shape[1]
        entries = np.tile(signs.astype(np.float32), len(wires)), wires.ravel(), starts
        return sparse.csc_array(entries, shape=(lines, len(wires)))

    def _tiles(self, weights: Array) -> Json:
        region, retina = self.hardware.core.regions[0], self.hardware.intake.retina
        rows = weights[region.rows, : self._to_lines.shape[1]]
        units = np.arange(len(rows))
        if self.network and rows.any():
            units = np.flatnonzero(rows.any(1)) if self.network.plans[0].recruits else units
        if len(units) > _MOST_TILES:
            units = np.sort(np.argsort(-np.abs(rows).sum(1), kind="stable")[:_MOST_TILES])
        on_lines = (self._to_lines @ np.ascontiguousarray(rows[units].T, np.float32)).T
        if self.session.surface.is_picture:
            shape = self.hardware.intake.layout.shape[:2]
            tiles = on_lines.reshape(len(units), *shape, -1).sum(3)
        else:  # a thermometer's lines, from the lowest, for each cell
            across = retina.cells if retina.lines % retina.cells == 0 else retina.lines
            tiles = on_lines.reshape(len(units), across, -1).transpose(0, 2, 1)[:, ::-1]
        step = math.isqrt((tiles[0].size - 1) // _MOST_PIXELS) + 1
        labels = list(map(printable, self.hardware.classes.labels))
        names = [f"unit {unit}" for unit in units.tolist()]
        if not self.network or self.network.plans[0].keys.targets == "classes":
            names = [labels[unit] for unit in units.tolist()]
            names = [f"+ {labels[0]}   − {labels[1]}"] if len(labels) == 2 else names
        return {
            "title": "Weights on the retina",
            "tiles": [
                signed(tile[::step, ::step]) | {"name": name}
                for name, tile in zip(names, tiles, strict=True)
            ],
        }


def _dots(points: Array, examples: Examples) -> list[list[float]]:
    return [
        [*point, label]
        for point, label in zip(rounded(points), examples.labels.tolist(), strict=True)
    ]


def _around(points: Array) -> list[list[float]]:
    low, high = points.min(0), points.max(0)
    border = np.where(high > low, (high - low) / 12, 0.5)
    bounds: list[list[float]] = np.column_stack([low - border, high + border]).tolist()
    return bounds
