"""How the parts' arithmetic is compiled, cached and called.

A clocked part is a `NamedTuple` of its parameters and state arrays, with a `step` method. The
method is compiled into whichever loop calls `step(part, ...)`, so both engines run the same code,
and a run compiles only the parts that it uses.

With NUMBA_BOUNDSCHECK=1 an index outside its array raises IndexError, in vectors and in linked
parts too. Such code is cached apart.
"""

import contextlib
import functools
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar, cast

import numba
from numba.core import caching, codegen, compiler
from numba.core.runtime import rtsys
from numba.extending import overload

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels never allocate, so they need no reference counts, which cost more than a small frame.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_OURS = ("hardware_models.", "emulator.")


class _NeverRun(codegen.JITCodeLibrary):
    """Of a function that is only ever inlined. Its caller optimises it and makes the code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Once finished it is asked only to store its Python environment, which parts don't use."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _ForInlining(compiler.Compiler):
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _NeverRun(target.codegen(), "inlined"), *rest)


INLINED = {
    **_OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "pipeline_class": _ForInlining,
}


@functools.cache
def _digest_of_sources(folder: Path) -> bytes:
    sources = b"".join(path.read_bytes() for path in sorted(folder.rglob("*.py")))
    return hashlib.sha256(sources).digest()


def _has_foreign_part(kind: Any) -> bool:
    """A user's part may depend on anything, so no key could tell that its code is still fresh."""
    if isinstance(kind, numba.types.CPointer):
        return _has_foreign_part(kind.dtype)
    if isinstance(
        kind, numba.types.BaseNamedTuple
    ) and not kind.instance_class.__module__.startswith(_OURS):
        return True
    inner = kind if isinstance(kind, tuple | numba.types.BaseTuple) else getattr(kind, "args", ())
    return any(map(_has_foreign_part, inner))


class _SourceKeyedCache(caching.FunctionCache):
    """Numba's cache, with files named by the signature and by every source a kernel may call.

    Numba alone would miss an edit to a callee in another file, and lets two processes that compile
    different signatures claim one file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        folders = (Path(__file__).parent, Path(inspect.getfile(function)).parent)
        self._sources = b"".join(map(_digest_of_sources, folders))
        self._sources += b"checked" * bool(numba.config.BOUNDSCHECK)

    def _select(self, signature: Any) -> None:
        key = hashlib.sha256(self._sources + str(signature).encode()).hexdigest()[:20]
        name = f"{self._impl.filename_base}-{key}"
        self._cache_file = caching.IndexDataCacheFile(self.cache_path, name, key)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if _has_foreign_part(sig):
            return None
        self._select(sig)
        # Not super(), which first imports all that compiling needs, SciPy included.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        if _has_foreign_part(sig):
            return
        self._select(sig)
        with contextlib.suppress(OSError):  # a full disk costs only a later recompilation
            super().save_overload(sig, data)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may call the parts and its own folder's code."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):  # no writable cache folder: compile in each process
        dispatcher._cache = _SourceKeyedCache(function)
    return cast(Function, dispatcher)


def bound(function: Callable[..., Any], *arguments: Any) -> Callable[..., Any]:
    """A kernel for arguments of these types, called with no look-up. Other types would crash it."""
    entry: Callable[..., Any] = function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
    return entry


def by_type(choose: Callable[..., Any]) -> Callable[[Function], Function]:
    """Give a function the compiled body that `choose` picks from its arguments' Numba types."""

    def register(function: Function) -> Function:
        overload(function, jit_options=INLINED, strict=False)(choose)
        return function

    return register


def inlined(function: Function) -> Function:
    """Let kernels call a function; it stays plain Python for other callers."""
    return by_type(lambda *_: function)(function)


def by_part(function: Function) -> Function:
    """Let kernels call the method of this name on the part that is the first argument."""
    return by_type(lambda part, *_: getattr(part.instance_class, function.__name__))(function)


class Part(Protocol):
    def step(self, frame: int, cycle: int) -> int:
        """Work on row `frame` of the input, starting at `cycle`; return the cycles taken."""
        ...


@by_part
def step(part: Part, frame: int, cycle: int) -> int:
    return part.step(frame, cycle)


def _step_none(parts: tuple[Part, ...], frame: int, cycle: int) -> int:
    return 0


def _step_first_then_rest(parts: tuple[Part, ...], frame: int, cycle: int) -> int:
    spent = step(parts[0], frame, cycle)
    return spent + step_each(parts[1:], frame, cycle + spent)


@by_type(lambda parts, *_: _step_first_then_rest if len(parts) else _step_none)
def step_each(parts: tuple[Part, ...], frame: int, cycle: int) -> int:
    """Step the parts one after another; return the cycles taken in all."""
    return (_step_first_then_rest if parts else _step_none)(parts, frame, cycle)


@kernel
def step_parts(parts: tuple[Part, ...], frame: int, cycle: int) -> int:
    """`step_each`, for callers in Python."""
    return step_each(parts, frame, cycle)
