"""The machine from retina to lamps: its parts, and what each holds at the cursor."""

import math

import numpy as np

from emulator.errors import counted, printable
from emulator.history.steps import NetworkStep, Step
from emulator.machine.core import Region
from emulator.panel.answers import decision
from emulator.panel.planes import Json, lamps, signed, stride_for
from emulator.panel.session import Session
from emulator.views.registers import input_names
from hardware_models.vectors import Array
from hardware_models.words import cycles_for_row

_MOST_LAMPS, _MOST_ROWS, _MOST_COLUMNS = 2**18, 256, 1040
_MOST_NUMBERS, _MOST_NAMED = 160, 8
_SAMPLE_UNITS, _SAMPLE_WIRES = 24, 90
_GOLDEN = 0.6180339887  # its multiples fall evenly, and in step with no grid


def _spread(count: int, most: int) -> Array:
    return np.unique(np.linspace(0, count - 1, min(count, most)).astype(np.int64))


def _strides(region: Region) -> tuple[int, int]:
    return stride_for(region.units, _MOST_ROWS), stride_for(region.inputs, _MOST_COLUMNS)


class SignalPath:
    def __init__(self, session: Session) -> None:
        self.session, self.hardware = session, session.history.hardware
        self.network, self.exists = self.hardware.network, self.hardware.core.exists()
        self.labels = self.hardware.classes.labels if self.hardware.classes.are_taught else ()
        units = self.hardware.association.units if self.hardware.association else 1
        self.lamp_stride = stride_for(units, _MOST_LAMPS)
        self.lamps = -(-units // self.lamp_stride)
        across = math.isqrt(self.lamps - 1) + 1
        across = next((n for n in range(across, across * 3 // 2) if self.lamps % n == 0), across)
        self.lamp_shape = across, -(-self.lamps // across)

    def description(self) -> Json:
        scales, regions = self.hardware.intake.scales, self.hardware.core.regions
        return {
            "retina": self.session.surface.description(),
            "association": self._association(),
            "layers": [self._layer(place, region) for place, region in enumerate(regions)],
            "classes": list(map(printable, self.labels)),
            "targets": len(scales.centres) if scales else 0,
            "network": bool(self.network),
        }

    def _association(self) -> Json | None:
        if not self.hardware.association:
            return None
        board = self.hardware.association.plugboard
        units = _spread(self.lamps, _SAMPLE_UNITS) * self.lamp_stride
        pins = _spread(board.wires.shape[1], max(2, _SAMPLE_WIRES // len(units)))
        places = self.session.surface.places_of(board.wires[np.ix_(units, pins)])
        return {
            "units": len(board.wires),
            "stride": self.lamp_stride,
            "shape": self.lamp_shape,
            "wires": [
                [place, unit, 1 if pin < board.excitatory else -1]
                for unit, row in zip(units.tolist(), places.tolist(), strict=True)
                for pin, place in zip(pins.tolist(), row, strict=True)
            ],
        }

    def _layer(self, place: int, region: Region) -> Json:
        plan = self.network.plans[place] if self.network else None
        fed = region.inputs - bool(region.last_register)
        fed = min(fed, plan.source_units) if plan else fed
        units, addresses = np.nonzero(self.exists[region.rows, :fed][:_MOST_ROWS])
        stride = self.lamp_stride if self.hardware.association else 1
        chosen = (np.arange(_SAMPLE_WIRES) * _GOLDEN % 1 * len(units)).astype(np.int64)
        chosen = np.unique(chosen) if len(units) else chosen[:0]
        sources = addresses[chosen] // stride * stride
        if not self.hardware.association and (plan.source < 0 if plan else True):
            taps = self.hardware.program.decision.taps
            sources = self.session.surface.places_of(np.array(taps)[sources] if taps else sources)
        shape = plan.shape[:2] if plan and len(plan.shape) > 1 else None
        is_named = region.inputs <= _MOST_NAMED and not (
            place or shape or self.hardware.association
        )
        word = f"{region.word.bits}-bit"
        return {
            "name": region.name,
            "first": region.first_unit,
            "units": region.units,
            "inputs": region.inputs,
            "strides": _strides(region),
            "shape": shape,
            "caption": f"{plan.keys.rule}, {word}"
            + f", from {plan.keys.source}" * (plan.source != place - 1)
            if plan
            else f"{region.units:,} × {region.inputs:,}, {word}, "
            + counted(self.hardware.decision.keys.lanes, "lane"),
            "names": input_names(self.session.machine) if is_named else None,
            "wires": np.column_stack([sources, units[chosen], np.ones_like(chosen)]).tolist()
            if not plan or plan.source == place - 1
            else [],
        }

    def view(self, weights: Array) -> Json:
        """A sketch is shown as it would be answered; the run's own frame as far as it has got."""
        session, moment = self.session, self.session.moment
        step, cycle, sums = moment.step, moment.cycle, moment.accumulators
        if session.sketch is not None:
            step, cycle = session.probe, session.probe.entries["decide"]
            sums = step.sums_at(cycle)
        step = step if step and step.x is not None else None
        regions = self.hardware.core.regions
        return {
            "retina": session.surface.shown(self._frame_of(step)),
            "association": self._fired(step, cycle),
            "layers": [
                self._registers(region, weights)
                | {"outputs": self._outputs(place, step, cycle), "sweep": self._sweep(region)}
                for place, region in enumerate(regions)
            ],
            **decision(step, cycle, sums, is_sketch=session.sketch is not None),
        }

    def _frame_of(self, step: Step | None) -> Array:
        surface, sketch = self.session.surface, self.session.sketch
        if sketch is not None and not surface.is_picture:
            return sketch  # or a slider would be pulled to the nearest level
        return surface.values_of(step.retina)[0] if step and step.retina else surface.low

    def _fired(self, step: Step | None, cycle: int) -> Json | None:
        if not self.hardware.association:
            return None
        fired = np.zeros(math.prod(self.lamp_shape), np.uint8)
        count = None
        if step and step.x is not None and cycle >= step.entries["associate"]:
            outputs = step.x[: self.hardware.association.units]
            fired[: self.lamps], count = outputs[:: self.lamp_stride], int(outputs.sum())
        return lamps(fired.reshape(self.lamp_shape)) | {"firing": count}

    def _registers(self, region: Region, weights: Array) -> Json:
        down, across = _strides(region)
        values, exists = (
            each[region.rows, : region.inputs][::down, ::across] for each in (weights, self.exists)
        )
        numbers = None
        if values.size <= _MOST_NUMBERS:
            point = region.word.fraction_bits
            numbers = [f"{raw / 2**point:.2f}" if point else str(raw) for raw in values.flat]
        # A few large registers, such as a bias, would leave the rest too pale to see.
        sizes = np.abs(values[values != 0])
        reach = float(np.quantile(sizes, 0.98)) if len(sizes) else 1
        return {"weights": signed(values, exists, reach), "numbers": numbers}

    def _outputs(self, place: int, step: Step | None, cycle: int) -> Json | None:
        if not (self.network and isinstance(step, NetworkStep)):
            return None
        plan = self.network.plans[place]
        if cycle < step.ready_at(plan.name)[1]:
            return None
        y = step.layers[plan.name][1] / 2**self.hardware.program.signals.fraction_bits
        reach = None if plan.keys.activation == "identity" and len(y) > 1 else 1
        if len(plan.shape) > 1:
            return signed(y.reshape(*plan.shape[:2], -1).max(2), reach=reach)
        return signed(y[:: _strides(plan.region)[0], None], reach=reach)

    def _sweep(self, region: Region) -> list[float] | None:
        """The share of each row that this cycle works on, from and to, and whether it writes."""
        moment, step = self.session.moment, self.session.moment.step
        if not step or self.session.sketch is not None:
            return None
        stage = next(each for each in step.hardware.stages if each.name == moment.stage)
        if self.network:
            return [0, 1, stage.learns] if stage.name.startswith(f"{region.name} ") else None
        if not stage.banks:
            return None
        lanes, entry = step.hardware.decision.keys.lanes, step.entries[stage.name]
        if stage.learns and step.finished - entry != cycles_for_row(region.inputs, lanes):
            return [0, 1, True]  # it does not go a lane's width in a cycle
        ends = np.array([0, 1]) + moment.cycle - entry
        return [*np.minimum(ends * lanes / region.inputs, 1).tolist(), stage.learns]
