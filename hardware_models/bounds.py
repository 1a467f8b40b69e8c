"""What NUMBA_BOUNDSCHECK=1 adds to a vector's load or store, which Numba itself does not see."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

_WORD = ir.IntType(64)
_BASE = object.__basicsize__ + 4 * 8  # in NumPy's C struct: after data, nd, dimensions and strides


def check_lanes(
    context: Any, builder: ir.IRBuilder, kind: Any, array: Any, start: Any, count: int, loads: bool
) -> None:
    """A vector starts in its array. Only a load may run on, into the array that it is a view of."""
    cgutils.do_boundscheck(context, builder, start, array.nitems)
    last = builder.add(start, _WORD(count - 1))
    room = cgutils.alloca_once_value(builder, array.nitems)
    if loads:
        with cgutils.if_unlikely(builder, builder.icmp_signed(">=", last, array.nitems)):
            _widen_to_owner(context, builder, kind, array, room)
    cgutils.do_boundscheck(context, builder, last, builder.load(room))


def _widen_to_owner(context: Any, builder: ir.IRBuilder, kind: Any, array: Any, room: Any) -> None:
    python = context.get_python_api(builder)
    owner = context.make_array(kind.copy(ndim=64))(context, builder)  # NumPy's most
    with builder.if_then(cgutils.is_not_null(builder, array.parent)):
        base = builder.load(
            cgutils.pointer_add(builder, array.parent, _BASE, python.pyobj.as_pointer())
        )
        with builder.if_then(cgutils.is_not_null(builder, base)):
            place = builder.bitcast(owner._getpointer(), python.voidptr)
            failed = python.numba_array_adaptor(base, place)  # it only reads, so it needs no GIL
            with builder.if_then(cgutils.is_null(builder, failed)):
                first, own = (builder.ptrtoint(each.data, _WORD) for each in (owner, array))
                end = builder.add(first, builder.mul(owner.nitems, owner.itemsize))
                builder.store(builder.sdiv(builder.sub(end, own), array.itemsize), room)
