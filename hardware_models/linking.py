"""Linking: parts that are compiled one by one, and called through a table.

Compiling a network's loop whole would take many seconds for each new list of layers. Linked, each
kind of part is compiled once for all networks, at the price of an indirect call.
"""

import functools
from collections.abc import Iterable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from hardware_models.kernels import Part, kernel, step
from hardware_models.vectors import Array

_WORD = ir.IntType(64)


@intrinsic
def _store(_: Any, room: Any, part: Any) -> Any:
    """Write a part's fields to an array, if they fit; give their size in bytes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        array = context.make_array(room)(context, builder, values[0])
        size = _WORD(context.get_abi_sizeof(context.get_data_type(part)))
        with builder.if_then(
            builder.icmp_signed("<=", size, builder.mul(array.nitems, array.itemsize))
        ):
            place = builder.bitcast(array.data, context.get_data_type(part).as_pointer())
            context.pack_value(builder, part, values[1], place)
        return size

    return types.int64(room, part), emit


@intrinsic
def _fetch(_: Any, place: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return context.unpack_value(builder, place.dtype, values[0])

    return place.dtype(place), emit


@intrinsic
def _call(_: Any, function: Any, place: Any, frame: Any, cycle: Any) -> Any:
    """Call `_entry` at an address, by Numba's own convention. Only a bounds check can raise."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        arguments = types.voidptr, types.int64, types.int64
        kind = context.call_conv.get_function_type(types.int64, arguments)
        callee = builder.inttoptr(values[0], kind.as_pointer())
        given = builder.inttoptr(values[1], ir.IntType(8).as_pointer()), *values[2:]
        if context.enable_boundscheck:
            convention = context.call_conv
            status, spent = convention.call_function(builder, callee, types.int64, arguments, given)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return spent
        result = cgutils.alloca_once(builder, _WORD)
        trouble = cgutils.alloca_once(builder, kind.args[1].pointee)
        builder.call(callee, [result, trouble, *given])
        return builder.load(result)

    return types.int64(*[types.int64] * 4), emit


@kernel
def _pack(room: Array, part: Part) -> int:
    return _store(room, part)  # type: ignore[no-any-return]


@kernel
def _entry(place: Any, frame: int, cycle: int) -> int:
    return step(_fetch(place), frame, cycle)


@functools.cache
def _compiled(kind: Any) -> tuple[Any, int]:
    """A kind of part's packer, and the address of its step."""
    signature = types.CPointer(kind), types.int64, types.int64
    _entry.compile(types.int64(*signature))  # type: ignore[attr-defined]
    entry = _entry.overloads[signature]  # type: ignore[attr-defined]
    packer = _pack.compile((types.int64[::1], kind))  # type: ignore[attr-defined]
    return packer, entry.library.get_pointer_to_function(entry.fndesc.llvm_func_name)


class _Table(NamedTuple):
    calls: Array  # for each part, the addresses of its step and of its fields

    def step(self, frame: int, cycle: int) -> int:
        spent = 0
        for call in range(len(self.calls)):
            spent += _call(self.calls[call, 0], self.calls[call, 1], frame, cycle + spent)
        return spent


class Linked(_Table):
    """Steps its parts one after another."""

    kept: list[object]  # all that the addresses point to


def linked(parts: Iterable[Part]) -> Linked:
    calls, kept = [], list[object]()
    for part in parts:
        packer, address = _compiled(numba.typeof(part))
        room = np.empty(packer(np.empty(0, np.int64), part) // 8 + 1, np.int64)
        packer(room, part)
        calls.append((address, room.ctypes.data))
        kept.append((part, room))
    table = Linked(np.array(calls, np.int64).reshape(-1, 2))
    table.kept = kept
    return table
