"""Taking a user's own rules and devices to workers, which have not read the user's file."""

import functools
import hashlib
import inspect
import pickle
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from emulator.errors import InputError
from emulator.program.kinds import DEVICES, PERCEPTRON_RULES, Kind
from emulator.program.schema import Program

_TABLES = {"training.rule": PERCEPTRON_RULES, "device.kind": DEVICES}
_unpickled = functools.cache(pickle.loads)  # once, or its classes would be compiled again


class OwnKind(NamedTuple):
    key: str
    name: str
    pickled: bytes
    digest: str  # of its code, and of its options' defaults

    def install(self) -> None:
        _TABLES[self.key][self.name] = _unpickled(self.pickled)


def own_kinds_in(program: Program) -> Iterator[OwnKind]:
    for key, table in _TABLES.items():
        kind = table.get(name := str(program.value_of(key)))
        if kind and not isinstance(kind.maker, str):
            yield _packed(key, name, kind)


def _packed(key: str, name: str, kind: Kind) -> OwnKind:
    path = Path(inspect.getfile(kind.maker)) if inspect.isfunction(kind.maker) else None
    source = path.read_bytes() if path and path.is_file() else b""
    maker: Any = kind.maker
    # Running its file again also tells Numba of its helpers. A script would do more than that.
    if source and maker.__module__ != "__main__" and maker.__qualname__.isidentifier():
        maker = _InFile(source, str(path), maker.__module__, maker.__qualname__)
    try:
        pickled = cloudpickle.dumps(replace(kind, maker=maker))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f'{key} = "{name}" cannot be sent to a worker: {error}') from None
    # A script's function may use any of the script's variables, so its file does not settle it.
    code = source if isinstance(maker, _InFile) else pickled
    return OwnKind(
        key, name, pickled, hashlib.sha256(code + repr(kind.options).encode()).hexdigest()
    )


class _InFile(NamedTuple):
    """Unpickles as the function of that name, from the file's text."""

    source: bytes
    path: str
    module: str
    name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return _defined_in, tuple(self)


def _defined_in(source: bytes, path: str, module: str, name: str) -> Any:
    names: dict[str, Any] = {"__name__": module, "__file__": path}
    exec(compile(source, path, "exec"), names)
    return names[name]
