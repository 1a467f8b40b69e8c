"""A learning rule, a device and a source, for `neurocomputer --plugin example_plugin.py …`."""

import json
from typing import Any, NamedTuple

import emulator
from hardware_models.weight_bank import apply


class RewardOnly(NamedTuple):
    """Unless the taught class leads by more than `lead`, its unit gains x. None is punished."""

    bank: Any
    x: Any
    d: Any
    labels: Any
    lead: int

    def step(self, frame, cycle):
        taught = self.labels[frame]
        for unit in range(len(self.d) if taught >= 0 else 0):
            if unit != taught and self.d[unit] + self.lead >= self.d[taught]:
                return apply(self.bank, taught, 1, self.x, cycle)
        return 0


def reward_only(wired):
    if len(wired.d) == 1:
        raise emulator.InputError("reward-only needs three or more classes")
    lead = round(wired.options["lead"] * 2**wired.fraction_bits)
    return RewardOnly(wired.bank, wired.x, wired.d, wired.labels, lead)


class Capacitor(NamedTuple):
    """It discharges less than it charges, and leaks at a steady pace."""

    down: float
    leak: float

    def moved(self, position, memory, pulses, cell, luck):
        return position + pulses * (1 if pulses > 0 else self.down), memory

    def aged(self, position, seconds, cell):
        lost = min(abs(position), self.leak * seconds)
        return position - lost if position > 0 else position + lost


def capacitor(lot):
    return Capacitor(float(lot.options["down"]), float(lot.options["leak"]))


def json_lines(path):
    with path.open(encoding="utf-8") as file:
        for row in map(json.loads, file):
            yield row["frame"], row.get("label")


emulator.add_rule("reward-only", reward_only, options={"lead": 0})
emulator.add_device("capacitor", capacitor, options={"down": 0.5, "leak": 1})
emulator.add_source(".jsonl", json_lines)
