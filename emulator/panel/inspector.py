"""One register or one A-unit, close up."""

import numpy as np

from emulator.errors import InputError, printable
from emulator.machine.association import AssociationLayer
from emulator.panel.planes import Json, stride_for
from emulator.panel.session import Session
from emulator.views.registers import real_text, spelling, unit_names
from hardware_models.vectors import Array

_MOST_POINTS, _MOST_LISTED, _MOST_WIRES = 500, 3, 64


def register(session: Session, unit: int, address: int, weights: Array) -> Json:
    core = session.history.hardware.core
    region, value = core.region_of(unit), int(weights[unit, address])
    writes = _writes(session, unit, address)
    first = int(writes["old"][0]) if len(writes) else value
    plotted = writes[:: stride_for(max(1, len(writes)), _MOST_POINTS)][["cycle", "new"]].tolist()
    is_last = address == region.inputs - 1 and region.last_register
    name = unit_names(session.machine)[unit]
    name = name if session.history.hardware.network else f"R-unit {unit} ({name})"
    return {
        "kind": "register",
        "unit": unit,
        "address": address,
        "most": [core.units - 1, region.inputs - 1],
        "name": name + f", {region.last_register}" * bool(is_last),
        "value": value,
        "real": real_text(value, region) if region.word.fraction_bits else None,
        "bits": spelling("bin", region.word.bits)(value)[2:],
        "point": region.word.fraction_bits,
        "range": [region.word.lowest, region.word.highest],
        "writes": len(writes),
        "history": [[0, first], *plotted, [max(1, session.moment.cycle), value]],
        "latest": writes[-_MOST_LISTED:][["cycle", "old", "new", "cause", "overflow"]].tolist(),
    }


def _writes(session: Session, unit: int, address: int) -> Array:
    """Up to the cursor. Only those since the last look are replayed."""
    cycle, history = session.moment.cycle, session.history
    place, covered, writes = session.memo.get("writes", (None, -1, None))
    if place != (unit, address):
        covered, writes = cycle, history.writes(0, cycle, unit, address)
    elif cycle > covered:
        later = history.writes(covered + 1, cycle, unit, address)
        covered, writes = cycle, np.concatenate([writes, later])
    if covered < history.cycles:  # or that cycle may yet have more
        session.memo["writes"] = (unit, address), covered, writes
    found: Array = writes[: writes["cycle"].searchsorted(cycle, "right")]
    return found


def association_of(session: Session, unit: int) -> AssociationLayer:
    layer = session.history.hardware.association
    if not layer:
        raise InputError("this machine has no A-units")
    if not 0 <= unit < layer.units:
        raise InputError(f"the A-unit must be from 0 to {layer.units - 1:,}, got {unit:,}")
    return layer


def a_unit(session: Session, unit: int, weights: Array) -> Json:
    layer, surface = association_of(session, unit), session.surface
    board, core = layer.plugboard, session.history.hardware.core
    own = weights[core.exists()[:, unit], unit]
    lines = board.wires[unit]
    signs = np.where(np.arange(len(lines)) < board.excitatory, 1, -1)
    step = session.moment.step if session.sketch is None else session.probe
    levels = step.retina.levels()[0][lines] if step and step.retina else None
    places = surface.places_of(lines[:_MOST_WIRES]).tolist()
    if surface.is_picture:
        names = ["{},{}".format(*divmod(place, surface.layout.shape[1])) for place in places]
    else:
        cells = surface.hardware.intake.cell_names
        names = [printable(cells[place]) for place in places]
    return {
        "kind": "unit",
        "unit": unit,
        "most": [layer.units - 1],
        "threshold": str(board.threshold),
        "sum": None if levels is None else str(int(levels.astype(np.int64) @ signs)),
        "fires": bool(step.x[unit]) if step and step.x is not None else None,
        "wires": [
            {
                "line": int(lines[pin]),
                "place": place,
                "name": name,
                "sign": int(signs[pin]),
                "level": None if levels is None else int(levels[pin]),
            }
            for pin, (place, name) in enumerate(zip(places, names, strict=True))
        ],
        "unlisted": len(lines) - len(places),
        "weights": [real_text(raw, core.regions[0]) for raw in own[:_MOST_WIRES].tolist()],
    }
