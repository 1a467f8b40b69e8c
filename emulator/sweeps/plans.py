"""From a program, varied keys and seeds to the points of a sweep."""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from emulator.costs.technology import read_technology
from emulator.errors import InputError, quoted
from emulator.files import PathLike
from emulator.limits import require_at_most
from emulator.program.fields import Section
from emulator.program.reading import (
    Tree,
    as_tree,
    bundled_programs,
    read_program,
    read_toml,
    validated,
)
from emulator.program.schema import DATA_KEYS, PATH_KEYS
from emulator.sweeps.inputs import Input, digest_of, emulator_digest, relocated
from emulator.sweeps.own_kinds import OwnKind, own_kinds_in
from emulator.sweeps.values import MAX_POINTS, plain_value, values_of

Given = PathLike | Mapping[str, Any]


class SweepFile(Section):
    description: str = ""
    program: str
    seeds: Annotated[int, Field(ge=1)] | None = None
    measure: str | None = None
    set: dict[str, Any] = Field(default_factory=dict)
    vary: dict[str, Any] = Field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """One value for each varied key, and the program that they make, less its seed."""

    values: dict[str, Any]
    name: str = ""
    tree: Tree = field(default_factory=dict)
    inputs: tuple[Input, ...] = ()
    digest: str = ""
    own_seed: int = 0
    own_kinds: tuple[OwnKind, ...] = ()
    refusal: str | None = None  # why there is no such program


class Point(NamedTuple):
    setting: Setting
    seed: int
    fingerprint: str  # of all that the result depends on


@dataclass(frozen=True)
class Plan:
    keys: list[str]
    settings: list[Setting]
    seeds: list[int]
    description: str = ""
    measure: str | None = None

    @functools.cached_property
    def points(self) -> list[Point]:
        """A setting's seeds follow one another."""
        return [
            Point(setting, seed, digest_of([setting.digest, seed]))
            for setting in self.settings
            for seed in self.seeds
        ]

    def require_apart(self, output: Path) -> None:
        for each in {each for setting in self.settings for each in setting.inputs}:
            if output.resolve().is_relative_to(each.path.resolve()):
                raise InputError(
                    f"{output}: would change {each.path.name}, which the sweep reads; choose "
                    "another place"
                )


def bundled_sweeps() -> dict[str, Path]:
    return bundled_programs("sweeps")


def plan_sweep(
    program: Given,
    vary: Mapping[str, Any] | None = None,
    seeds: int | Iterable[int] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Plan:
    """What is given here takes the place of what a sweep file says of the same key."""
    program, file = _read(program)
    vary, overrides = dict(vary or {}), dict(overrides or {})
    if both := vary.keys() & overrides.keys():
        raise InputError(f"{min(both)} is both set and varied: keep one")
    if seeds is not None and "seed" in vary:
        raise InputError("seeds are given twice: count them, or vary seed")
    replaced = {*vary, *overrides}
    if replaced & {*DATA_KEYS}:
        replaced |= {*DATA_KEYS, "training.test", "training.labels"}
    fixed = {key: value for key, value in file.set.items() if key not in replaced} | overrides
    fixed = {key: plain_value(value) for key, value in fixed.items()}
    vary = {
        key: each for key, each in file.vary.items() if key in vary or key not in replaced
    } | vary
    axes = {key: values_of(key, values) for key, values in vary.items()}
    chosen = _seeds(axes.pop("seed", seeds if seeds is not None else file.seeds or 1))
    count = chosen if isinstance(chosen, int) else len(chosen)
    require_at_most(count * math.prod(map(len, axes.values())), MAX_POINTS, "points in a sweep")

    input_at = functools.cache(Input.at)
    settings = [
        _setting(program, dict(zip(axes, values, strict=True)), fixed, input_at)
        for values in itertools.product(*axes.values())
    ]
    if not (first := next((each for each in settings if not each.refusal), None)):
        raise InputError(settings[0].refusal)
    if isinstance(chosen, int):
        chosen = [(first.own_seed + number) % 2**64 for number in range(chosen)]
    return Plan(list(axes), settings, chosen, file.description, file.measure)


def _seeds(given: Any) -> int | list[int]:
    """A count, or the seeds themselves."""
    if not isinstance(given, Iterable):
        if type(count := plain_value(given)) is not int or count < 1:
            raise InputError(f"seeds must be a whole number from 1, got {quoted(given)}")
        return count
    return [read_program({"seed": seed})[1].seed for seed in values_of("seed", given)]


def _setting(
    program: Given, values: Tree, fixed: Tree, input_at: Callable[[str], Input]
) -> Setting:
    # A whole table goes in before its own keys, and one that is removed takes them with it.
    given = dict(sorted((fixed | values).items(), key=lambda item: item[0].count(".")))
    removed = tuple(f"{key}." for key, value in given.items() if value is None)
    inputs: list[Input] = []

    def contents_of(path: str) -> str:
        inputs.append(input_at(path))
        return inputs[-1].digest

    try:
        name, read = read_program(
            program, {key: value for key, value in given.items() if not key.startswith(removed)}
        )
        tree = {
            key: each for key, each in as_tree(read).items() if key not in ("seed", "description")
        }
        if read.clock.gives("technology"):
            read_technology(read.clock.technology)  # to refuse it before the lesson
        kinds = tuple(own_kinds_in(read))
        code = [emulator_digest(), *(kind.digest for kind in kinds)]
        digest = digest_of([code, relocated(tree, contents_of)])
    except InputError as error:
        return Setting(values, digest=digest_of(str(error)), refusal=str(error))
    return Setting(values, name, tree, tuple(inputs), digest, read.seed, kinds)


def _read(given: Given) -> tuple[Given, SweepFile]:
    """The program; and the sweep file, which is empty if `given` is the program itself."""
    if isinstance(given, Mapping):
        return given, SweepFile(program="")
    path, tree = read_toml(given, "program or sweep", bundled_sweeps() | bundled_programs())
    if not tree.keys() & {"program", "vary"}:
        return path, SweepFile(program="")
    file = validated(path.name, SweepFile, tree)

    def located(key: str, value: Any) -> Any:
        is_file = (
            isinstance(value, str)
            and value != "none"
            and (
                value.lower().endswith((".toml", ".csv"))
                or (key in PATH_KEYS and key != "clock.technology")
            )
        )
        return str(path.parent / Path(value).expanduser()) if is_file else value

    keys = {
        "set": {key: located(key, value) for key, value in _dotted(file.set)},
        "vary": {
            key: [located(key, value) for value in values_of(key, values)]
            for key, values in _dotted(file.vary)
        },
    }
    is_bundled = file.program in bundled_programs()
    program = bundled_programs()[file.program] if is_bundled else path.parent / file.program
    return program, file.model_copy(update=keys)


def _dotted(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict) and value:
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
