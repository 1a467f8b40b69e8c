"""Simplifying a taught network: its hidden units, its connections, then its words."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emulator.errors import InputError
from emulator.loader.examples import Examples
from emulator.machine.hardware import Hardware
from emulator.machine.network import Network
from emulator.program.reading import as_tree
from emulator.simplifying.search import (
    PRUNING,
    Found,
    Search,
    fewest,
    first_narrow_enough,
    rebuilt,
    shrunk,
    teach,
)
from hardware_models.vectors import Array

Matrices = list[Array]  # real weights, a row for each unit, with NaN for a gap
_SHAPING_KEYS = ("units", "grid", "connections", "field", "fan_in", "initial", "spread", "during")


def _network(hardware: Hardware) -> Network:
    assert hardware.network
    return hardware.network


def _matrices(hardware: Hardware) -> Matrices:
    network = _network(hardware)
    raw = (network.answering[plan.region.rows, : plan.inputs] for plan in network.plans)
    return [
        np.where(plan.connected, each / 2**plan.word.fraction_bits, np.nan)
        for plan, each in zip(network.plans, raw, strict=True)
    ]


def _built(like: Hardware, matrices: Matrices, fraction_bits: int | None = None) -> Hardware:
    """With `fraction_bits`, in the fewest bits that hold the weights so rounded."""
    layers: list[dict[str, Any]] = []
    for keys, matrix in zip(as_tree(like.program)["layers"], matrices, strict=True):
        layers.append({key: value for key, value in keys.items() if key not in _SHAPING_KEYS})
        if fraction_bits is not None:
            matrix = np.rint(matrix * 2**fraction_bits)
            bits = max(2, int(np.nanmax(np.abs(matrix), initial=0)).bit_length() + 1)
            layers[-1] |= {"fraction_bits": fraction_bits, "weight_bits": min(32, bits)}
            matrix = np.where(matrix == 0, np.nan, matrix / 2**fraction_bits)
        layers[-1]["matrix"] = np.where(np.isnan(matrix), "-", matrix.astype(object)).T
    return rebuilt(like, {"layers": layers})


def _units_in_order(hardware: Hardware) -> Array:
    """Hidden units by their number in the machine, those least read first; a layer's last stays."""
    plans, matrices, sizes = _network(hardware).plans, _matrices(hardware), {-1: np.inf}
    for place, plan in enumerate(plans):
        readers = [
            matrices[n][:, : plan.units] for n, each in enumerate(plans) if each.source == place
        ]
        if readers and not plan.keys.targets:
            own = np.nansum(np.vstack(readers) ** 2, 0)
            sizes |= {plan.first_unit + unit: own[unit] for unit in np.argsort(own)[:-1].tolist()}
    return np.array(sorted(sizes, key=sizes.__getitem__))


def _without_units(hardware: Hardware, dropped: Array) -> Matrices:
    plans, matrices = _network(hardware).plans, _matrices(hardware)
    for place, plan in enumerate(plans):
        own = np.flatnonzero(np.isin(plan.first_unit + np.arange(plan.units), dropped))
        matrices[place] = np.delete(matrices[place], own, 0)
        for reader in (n for n, each in enumerate(plans) if each.source == place):
            matrices[reader] = np.delete(matrices[reader], own, 1)
    return matrices


def _without_connections(hardware: Hardware, dropped: Array) -> Matrices:
    matrices = _matrices(hardware)
    flat = np.concatenate([each.ravel() for each in matrices])
    flat[dropped] = np.nan
    pieces = np.split(flat, np.cumsum([each.size for each in matrices])[:-1])
    return [piece.reshape(each.shape) for piece, each in zip(pieces, matrices, strict=True)]


def _connections_in_order(hardware: Hardware) -> Array:
    """The weakest first, beside the others of its layer."""
    sizes = [
        np.abs(each) / (np.nanmax(np.abs(each), initial=0) or 1) for each in _matrices(hardware)
    ]
    flat = np.concatenate([each.ravel() for each in sizes])
    return np.argsort(flat)[: np.count_nonzero(~np.isnan(flat))]


def _inputs_in_order(hardware: Hardware) -> Array:
    plans, lines = _network(hardware).plans, hardware.intake.retina.lines
    readers = np.vstack(
        [
            each[:, :lines]
            for each, plan in zip(_matrices(hardware), plans, strict=True)
            if plan.source < 0
        ]
    )
    used = np.flatnonzero(~np.isnan(readers).all(0))
    return used[np.argsort(np.nansum(readers[:, used] ** 2, 0))]


def _without_inputs(hardware: Hardware, lines: Array) -> Matrices:
    matrices = _matrices(hardware)
    for matrix, plan in zip(matrices, _network(hardware).plans, strict=True):
        matrix[:, lines if plan.source < 0 else []] = np.nan
    return matrices


def simplified_network(original: Hardware, search: Search) -> Found | None:
    plans, epochs = _network(original).plans, max(1, original.program.training.epochs)
    if not original.program.targets or any(
        plan.keys.feedback
        or plan.keys.combine == "distance"
        or plan.keys.rule not in ("none", "delta", "backprop", "trial")
        for plan in plans
    ):
        raise InputError("simplify takes a perceptron, or weighted sums that learn from a teacher")

    def retrained(matrices: Matrices, examples: Examples) -> Hardware:
        search.say(
            f"trying {sum(np.count_nonzero(~np.isnan(each)) for each in matrices):,} weights"
        )
        hardware = _built(original, matrices)
        hardware.frame = _network(original).schedule * 3 // 4  # so that the rates are gentle
        return teach(hardware, examples, max(1, epochs // 4))

    *folds, everything = search.lessons
    designs = [(teach(rebuilt(original, {}), each, epochs), each) for each in folds]
    designs.append((original, everything))
    best = search.merit(hardware for hardware, _ in designs)

    def pruned(
        order: Callable[[Hardware], Array], without: Callable[[Hardware, Array], Matrices]
    ) -> list[tuple[Hardware, Examples]]:
        return (fewest if order is _inputs_in_order else shrunk)(
            designs,
            lambda design: order(design[0]),
            lambda design, gone: (retrained(without(design[0], gone), design[1]), design[1]),
            lambda trials: search.holds(search.merit(each for each, _ in trials), best, PRUNING),
        )

    designs = pruned(_inputs_in_order, _without_inputs)
    designs = pruned(_units_in_order, _without_units)
    designs = pruned(_connections_in_order, _without_connections)
    points = range(max(plan.word.fraction_bits for plan in plans) + 1)
    widths = ([_built(original, _matrices(each), point) for each, _ in designs] for point in points)
    return first_narrow_enough(search, original, best, widths)
