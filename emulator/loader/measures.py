"""A network's results as real values, and how good they are."""

from collections import defaultdict

import numpy as np

from emulator.machine.hardware import Hardware
from emulator.machine.network import Network
from hardware_models.signals import Signals
from hardware_models.vectors import Array


def _targets_of(network: Network, place: int) -> slice | None:
    plan = network.plans[place]
    is_taught = plan.keys.targets not in (None, "classes")
    return slice(plan.first_target, plan.first_target + plan.units) if is_taught else None


def values_of(hardware: Hardware, results: Array | None) -> Array | None:
    """The outputs of the last layers, in the targets' own units where there are targets."""
    network, columns = hardware.network, []
    if not network or results is None:
        return None
    for place, _, span in (head for head in network.heads if head.kind == "values"):
        columns.append(results[:, span] / 2**hardware.program.signals.fraction_bits)
        if targets := _targets_of(network, place):
            columns[-1] = (
                columns[-1] * network.scales.spreads[targets] + network.scales.centres[targets]
            )
    return np.hstack(columns) if columns else None


def value_names(hardware: Hardware) -> list[str]:
    network, columns, names = hardware.network, hardware.intake.layout.targets, list[str]()
    if hardware.program.takes_values_as_labels and hardware.intake.layout.named:
        columns = tuple(filter(None, [hardware.intake.layout.label]))
    for place, kind, _ in network.heads if network else ():
        assert network
        plan, targets = network.plans[place], _targets_of(network, place)
        numbered = [plan.name + f"_{unit}" * (plan.units > 1) for unit in range(plan.units)]
        names += (list(columns[targets]) if targets and columns else numbered) * (kind == "values")
    return names


def sammon_stress(network: Network, place: int) -> float:
    """Of the places on the map, against the stored frames."""
    from scipy.spatial.distance import pdist

    plan, registers = network.plans[place], network.answering
    source = network.plans[plan.source]
    stored = registers[source.region.rows, : source.inputs] / 2**source.word.fraction_bits
    in_use = stored[:, -1] != 0
    places = registers[plan.region.rows, : plan.inputs].T / 2**plan.word.fraction_bits
    wanted, apart = pdist(stored[in_use, :-1]), pdist(places[in_use])
    known = wanted > 0
    return float(((wanted - apart)[known] ** 2 / wanted[known]).sum() / (wanted.sum() or 1))


class Measures:
    """Takes frames a batch at a time. A perceptron has none."""

    def __init__(self, hardware: Hardware) -> None:
        self.network, self.frames = hardware.network, 0
        self._sums: dict[str, Array] = defaultdict(lambda: np.zeros(2))  # a total and a count
        self._winners: set[int] = set()

    def add(self, lines: Signals, answers: Array, results: Array | None) -> None:
        network = self.network
        if not network or results is None:
            return
        one, scales = 2**network.program.signals.fraction_bits, network.scales
        for place, kind, span in network.heads:
            plan, y = network.plans[place], results[:, span] / one
            if kind == "winner":
                self._winners.update(np.unique(answers[answers >= 0]).tolist())
                if plan.keys.combine == "distance":
                    self._add("quantisation_error", np.sqrt(y[answers >= 0] / one))
            elif targets := _targets_of(network, place):
                teacher = lines.rows[:, len(scales.gains) :]
                errors = (y - teacher[:, targets] / one) * scales.spreads[targets]
                self._add("rms_error", errors[teacher[:, -1] != 0] ** 2)
            elif plan.keys.feedback and plan.keys.start == "input" and plan.source < 0:
                self._add("changed", np.abs(y - scales.inputs_of(lines)) > 0.25)
            elif plan.keys.rule in ("oja", "sanger"):
                self._add("variance", (y * y).sum(1))
        self.frames += len(answers) * (not network.program.has_classes)

    def results(self) -> dict[str, float]:
        found = {name: float(total / count) for name, (total, count) in self._sums.items() if count}
        if "rms_error" in found:
            found["rms_error"] **= 0.5
        for place, kind, _ in self.network.heads if self.network else ():
            assert self.network
            if kind == "winner":
                found["clusters"] = len(self._winners)
            elif self.network.plans[place].keys.rule == "sammon":
                found["stress"] = sammon_stress(self.network, place)
        return found

    def _add(self, name: str, values: Array) -> None:
        self._sums[name] += values.sum(), values.size
