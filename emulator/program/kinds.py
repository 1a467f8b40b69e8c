"""The perceptron's learning rules and weight devices, by name. A user's file can add to them."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from emulator.errors import listed


@dataclass(frozen=True)
class Kind:
    """`maker` is named in text where importing it would slow the reading of a program."""

    maker: str | Callable[[Any], Any]
    keys: tuple[str, ...] = ()  # of its table, which the other kinds don't take
    options: Mapping[str, float] = field(default_factory=dict)  # with their defaults
    remembers: bool = False  # whether a rule has a memory, which any labelled frame may change

    @property
    def is_bundled(self) -> bool:
        return isinstance(self.maker, str)

    def make(self, wired: Any) -> Any:
        return (pkgutil.resolve_name(self.maker) if isinstance(self.maker, str) else self.maker)(
            wired
        )


PERCEPTRON_RULES = {
    "reward-punishment": Kind(
        "hardware_models.reinforcement:reward_punishment", ("margin", "reserve", "rivals")
    ),
    "forced": Kind("hardware_models.rules.forced:forced"),
    "manhattan": Kind(
        "hardware_models.rules.manhattan:manhattan", ("batch", "slope"), remembers=True
    ),
}
DEVICES = {
    "memristor": Kind(
        "hardware_models.devices.memristor:memristor",
        (
            *(
                "response",
                "steps",
                "conductance",
                "start",
                "start_spread",
                "device_spread",
                "pulse_noise",
            ),
            *("drift", "drift_spread", "drift_onset"),
        ),
    ),
    "potentiometer": Kind(
        "hardware_models.devices.potentiometer:potentiometer", ("slew", "backlash", "decay")
    ),
}
KINDS_BY_KEY = {"training.rule": PERCEPTRON_RULES, "device.kind": DEVICES}


def require_known(table: str, key: str, kinds: Mapping[str, Kind], section: Any) -> None:
    """That a section names one of `kinds`, and has no key or option of another."""
    name = getattr(section, key)
    if name not in kinds:
        raise ValueError(
            f"{table}.{key} must be one of {listed(kinds)}, or come from a file given with "
            f"--plugin, got {listed([name])}"
        )
    others = {each for kind in kinds.values() for each in kind.keys} - {*kinds[name].keys}
    unknown = [f"options.{each}" for each in section.options if each not in kinds[name].options]
    for each in sorted(others & section.model_fields_set) + unknown:
        raise ValueError(f'{table}.{each} does not belong to {key} = "{name}"')
