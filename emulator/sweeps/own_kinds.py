"""Taking a user's rules, devices and sources to workers, which have not run the user's file."""

import functools
import hashlib
import pickle
import sys
import traceback
import types
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cloudpickle

from emulator.errors import InputError
from emulator.program.kinds import KINDS_BY_KEY
from emulator.program.schema import Program
from emulator.sensors.iterables import READERS

_TABLES: dict[str, dict[str, Any]] = {**KINDS_BY_KEY, "source": READERS}


class _File(NamedTuple):
    module: str
    path: str
    source: bytes


class OwnKind(NamedTuple):
    table: str
    name: str
    file: _File | None  # to be run first, as the pickle may only name what is in it
    pickled: bytes
    digest: str


def own_kinds_in(program: Program) -> Iterator[OwnKind]:
    for table, kinds in KINDS_BY_KEY.items():
        kind = kinds.get(name := str(program.value_of(table)))
        if kind and not kind.is_bundled:
            yield _packed(table, name, kind.maker)
    for ending, reader in sorted(READERS.items()):
        yield _packed("source", ending, reader)


def install(kinds: Sequence[OwnKind]) -> None:
    # All are unpacked first, since a file that is run may add others.
    for kind, unpacked in [(kind, _unpacked(kind)) for kind in kinds]:
        _TABLES[kind.table][kind.name] = unpacked
    for ending in READERS.keys() - {kind.name for kind in kinds}:  # an earlier sweep's
        READERS.pop(ending, None)


def _packed(table: str, name: str, function: Any) -> OwnKind:
    module = sys.modules.get(getattr(function, "func", function).__module__)
    path = Path(getattr(module, "__file__", None) or "")
    source, file = path.read_bytes() if path.is_file() else b"", None
    # A file that is still running would start this very sweep again.
    is_script = module is not None and (
        module.__name__ == "__main__"
        or any(frame.f_globals is vars(module) for frame, _ in traceback.walk_stack(None))
    )
    if module and source and not is_script and not module.__package__:
        file = _File(module.__name__, str(path), source)
    if is_script:
        cloudpickle.register_pickle_by_value(module)
    try:
        pickled = cloudpickle.dumps(_TABLES[table][name])
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f'{table} "{name}" cannot be sent to a worker: {error}') from None
    finally:
        if is_script:
            cloudpickle.unregister_pickle_by_value(module)
    digest = hashlib.sha256(source * (not is_script) + pickled).hexdigest()
    return OwnKind(table, name, file, pickled, digest)


@functools.cache  # or its classes would be compiled again for each point
def _unpacked(kind: OwnKind) -> Any:
    if kind.file and kind.file.module not in sys.stdlib_module_names:
        module = sys.modules[kind.file.module] = types.ModuleType(kind.file.module)
        module.__file__ = kind.file.path
        exec(compile(kind.file.source, kind.file.path, "exec"), vars(module))
    return pickle.loads(kind.pickled)
