"""Vectors of 64 integers for kernels, which LLVM maps to whatever SIMD the host has.

This is host arithmetic only, and has nothing to do with the emulated machine's `lanes`. Numba's
own vectoriser widens every integer to 64 bits and cannot move between bits and lanes.

Vectors keep their width, and wrap. They take `+ - * & | ^ << >>`, `min` and `max`, with a vector
or a scalar on the right; `>`, `>=` and `!=` give a 64-bit mask, lane 0 lowest.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike, NDArray

from hardware_models.bounds import check_lanes
from hardware_models.kernels import INLINED

WIDTH, FEW = 64, 8
Array = NDArray[Any]
Emit = Callable[..., ir.Value]
_HUGE_PAGE = 2**21
_MASK = ir.IntType(WIDTH)
_INDEX = ir.IntType(32)


def padded(count: int) -> int:
    """Round up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """An array that starts on a cache line: a vector load across two lines costs double."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    # NumPy asks for huge pages from 4 MiB on, and whole ones save a fault for every 4 KiB.
    boundary = _HUGE_PAGE if size >= _HUGE_PAGE else 64
    room = np.empty(size + 2 * boundary, np.uint8)
    start = -room.ctypes.data % boundary
    return room[start : start + size].view(dtype).reshape(shape)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    zeros = aligned_empty(shape, dtype)
    zeros.fill(0)
    return zeros


def aligned_copy(array: Array) -> Array:
    twin = aligned_empty(array.shape, array.dtype)
    twin[...] = array
    return twin


def narrowest(magnitude: int, choices: tuple[type, ...] = (np.int16, np.int32)) -> np.dtype[Any]:
    """The first of `choices`, or else int64, that holds ±magnitude."""
    kinds = (np.dtype(kind) for kind in (*choices, np.int64))
    return next(
        kind for kind in kinds if kind.itemsize == 8 or magnitude < 1 << 8 * kind.itemsize - 1
    )


class Vector(types.Type):
    def __init__(self, dtype: types.Integer, count: int = WIDTH) -> None:
        self.dtype = dtype
        self.count = count
        self.llvm = ir.VectorType(ir.IntType(dtype.bitwidth), count)
        super().__init__(f"vector({count} x {dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _emitting(result: types.Type, arguments: tuple[types.Type, ...], emit: Emit) -> Any:
    return result(*arguments), lambda _, builder, __, values: emit(builder, *values)


def _pick(builder: ir.IRBuilder, value: ir.Value, lanes: list[int]) -> ir.Value:
    return builder.shuffle_vector(value, value, ir.VectorType(_INDEX, len(lanes))(lanes))


def _resize(builder: ir.IRBuilder, value: ir.Value, old: types.Integer, bits: int) -> ir.Value:
    target = ir.IntType(bits)
    if isinstance(value.type, ir.VectorType):
        target = ir.VectorType(target, value.type.count)
    if bits == old.bitwidth:
        return value
    widen = builder.sext if old.signed else builder.zext
    return (builder.trunc if bits < old.bitwidth else widen)(value, target)


def _as_vector(builder: ir.IRBuilder, value: ir.Value, given: Any, wanted: Vector) -> ir.Value:
    if isinstance(given, Vector):
        return _resize(builder, value, given.dtype, wanted.dtype.bitwidth)
    lane = _resize(builder, value, given, wanted.dtype.bitwidth)
    first = builder.insert_element(wanted.llvm(ir.Undefined), lane, _INDEX(0))
    return _pick(builder, first, [0] * wanted.count)


def _address(
    context: Any,
    builder: ir.IRBuilder,
    array_type: Any,
    values: Any,
    count: int,
    loads: bool = False,
) -> ir.Value:
    array = context.make_array(array_type)(context, builder, values[0])
    vector = Vector(array_type.dtype, count)
    if context.enable_boundscheck:
        check_lanes(context, builder, array_type, array, values[1], count, loads)
    return builder.bitcast(builder.gep(array.data, [values[1]]), vector.llvm.as_pointer())


def _loader(count: int) -> Any:
    @intrinsic
    def loaded(_: Any, array: Any, start: Any) -> Any:
        vector = Vector(array.dtype, count)

        def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
            address = _address(context, builder, array, values, count, loads=True)
            return builder.load(address, align=1, typ=vector.llvm)

        return (vector(array, types.intp), emit) if array.layout == "C" else None

    return loaded


# `load(array, start)` gives so many elements of a C-ordered array, from a flat index.
load, load_few = _loader(WIDTH), _loader(FEW)


@intrinsic
def load_columns(_: Any, array: Any, start: Any, stride: Any) -> Any:
    """The columns of a square of `FEW` rows, which lie `stride` apart from flat index `start`."""
    result = types.UniTuple(column := Vector(array.dtype, FEW), FEW)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        rows, place, half = [], values[1], FEW // 2
        for _row in range(FEW):
            address = _address(context, builder, array, (values[0], place), FEW)
            rows.append(builder.load(address, align=1, typ=column.llvm))
            place = builder.add(place, values[2])
        woven = [lane + side for lane in range(FEW) for side in (0, FEW)]
        masks = [ir.VectorType(_INDEX, FEW)(each) for each in (woven[:FEW], woven[FEW:])]
        for _round in range(FEW.bit_length() - 1):  # so many perfect shuffles transpose it
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, mask) for pair in pairs for mask in masks]
        return context.make_tuple(builder, result, rows)

    return (result(array, types.intp, types.intp), emit) if array.layout == "C" else None


@intrinsic
def store(_: Any, array: Any, start: Any, vector: Any) -> Any:
    """Write a vector, cut or widened to the array's type, from flat index `start`."""
    count = getattr(vector, "count", WIDTH)

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        lanes = _as_vector(builder, values[2], vector, Vector(array.dtype, count))
        builder.store(lanes, _address(context, builder, array, values, count), align=1)

    return (types.void(array, types.intp, vector), emit) if array.layout == "C" else None


@intrinsic
def vector_of(_: Any, value: Any, like: Any) -> Any:
    """A vector, or a scalar in every lane, in the integer type of the scalar `like`."""
    result = Vector(getattr(like, "instance_type", like), getattr(value, "count", WIDTH))
    return _emitting(result, (value, like), lambda b, v, _: _as_vector(b, v, value, result))


@intrinsic
def spread(_: Any, mask: Any) -> Any:
    """A mask's bits as lanes of 0 and 1."""
    result = Vector(types.uint8)
    bits = ir.VectorType(ir.IntType(1), WIDTH)
    return _emitting(result, (types.uint64,), lambda b, m: b.zext(b.bitcast(m, bits), result.llvm))


@intrinsic
def count_ones(_: Any, mask: Any) -> Any:
    return _emitting(types.int64, (types.uint64,), lambda builder, m: builder.ctpop(m))


@intrinsic
def add_pairs(_: Any, vector: Any) -> Any:
    """Half as many lanes, each the sum of two neighbours: after `*`, one x86 instruction."""

    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        even, odd = (_pick(builder, value, list(range(i, vector.count, 2))) for i in (0, 1))
        return builder.add(even, odd)

    return _emitting(Vector(vector.dtype, vector.count // 2), (vector,), emit)


@intrinsic
def add_squares(_: Any, vector: Any) -> Any:
    """Half as many lanes, of 64 bits: each the sum of the squares of two 32-bit neighbours."""
    result = Vector(types.int64, vector.count // 2)

    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        pairs, half = builder.bitcast(value, result.llvm), result.llvm([32] * result.count)
        lower, upper = (builder.ashr(each, half) for each in (builder.shl(pairs, half), pairs))
        return builder.add(builder.mul(lower, lower), builder.mul(upper, upper))

    return _emitting(result, (vector,), emit) if vector.dtype == types.int32 else None


@intrinsic
def add_halves(_: Any, vector: Any) -> Any:
    """Half as many lanes, the upper half added to the lower: it needs no shuffle."""
    half = vector.count // 2

    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        lower, upper = (_pick(builder, value, list(range(i, i + half))) for i in (0, half))
        return builder.add(lower, upper)

    return _emitting(Vector(vector.dtype, half), (vector,), emit)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of all lanes, in 64 bits."""

    def emit(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
        wide = _resize(builder, value, vector.dtype, 64)
        kind = ir.FunctionType(ir.IntType(64), [wide.type])
        name = f"llvm.vector.reduce.add.v{vector.count}i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [wide])

    return _emitting(types.int64, (vector,), emit)


@intrinsic
def totals(_: Any, vectors: Any, like: Any) -> Any:
    """A lane for each of up to 16 vectors of 16 lanes: its sum, in the type of `like`."""

    def emit(builder: ir.IRBuilder, given: ir.Value, _: ir.Value) -> ir.Value:
        parts = [
            _resize(builder, each, vectors[0].dtype, like.bitwidth)
            for each in cgutils.unpack_tuple(builder, given)
        ]
        evens, odds = (ir.VectorType(_INDEX, 16)(list(range(i, 32, 2))) for i in (0, 1))
        for _round in range(4):  # each joins two vectors, so all share their shuffles
            pairs = zip(parts[::2], [*parts[1::2], parts[-1]], strict=False)
            parts = [
                builder.add(
                    builder.shuffle_vector(*pair, evens), builder.shuffle_vector(*pair, odds)
                )
                for pair in pairs
            ]
        return _pick(builder, parts[0], list(range(len(vectors))))

    return _emitting(Vector(like, len(vectors)), (vectors, like), emit)


def _define(operation: Any, emit: Emit, *, gives_mask: bool = False) -> None:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit_both(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
            return emit(builder, a, _as_vector(builder, b, right, left))

        return _emitting(types.uint64 if gives_mask else left, (left, right), emit_both)

    @overload(operation, jit_options=INLINED)
    def _(left: Any, right: Any) -> Any:
        def on_vectors(left: Any, right: Any) -> Any:
            return apply(left, right)

        return on_vectors if isinstance(left, Vector) else None


def _comparison(sign: str) -> Emit:
    def emit(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
        bits = builder.bitcast(builder.icmp_signed(sign, a, b), ir.IntType(a.type.count))
        return builder.zext(bits, _MASK)

    return emit


def _extreme(sign: str) -> Emit:
    return lambda builder, a, b: builder.select(builder.icmp_signed(sign, a, b), a, b)


def _saturating_sum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    name = f"llvm.sadd.sat.v{a.type.count}i{a.type.element.width}"
    kind = ir.FunctionType(a.type, [a.type, a.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [a, b])


def add_saturating(left: Any, right: Any) -> Any:
    """For kernels: a sum that stops at the ends of its lanes' type."""


_define(add_saturating, _saturating_sum)
_define(operator.add, ir.IRBuilder.add)
_define(operator.sub, ir.IRBuilder.sub)
_define(operator.mul, ir.IRBuilder.mul)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.rshift, ir.IRBuilder.ashr)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
_define(operator.gt, _comparison(">"), gives_mask=True)
_define(operator.ge, _comparison(">="), gives_mask=True)
_define(operator.ne, _comparison("!="), gives_mask=True)
