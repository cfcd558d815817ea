"""SIMD: a layer's 64 floats as one value, which the compiler keeps in vector registers.

Loops over arrays are vectorised too, but they go through memory at every step.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from tilecore.jit import Array
from tilecore.jit.marks import intrinsic

WIDTH = 64
_CACHE_LINE = 64
_LLVM_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_LLVM_VECTOR, None)
_INDEX = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Vector{WIDTH}")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: Any) -> None:
        super().__init__(manager, vector_type, _LLVM_VECTOR)


Vector = Any
_VECTOR = _VectorType()


def _rows(matrix: Any) -> Any:
    return np.asarray(matrix).reshape(-1, WIDTH)


def _row_pointer(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> Any:
    array = context.make_array(matrix_type)(context, builder, matrix)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, row, builder.sdiv(array.nitems, row.type(WIDTH)))
    return builder.gep(builder.bitcast(array.data, _LLVM_VECTOR.as_pointer()), [row])


@intrinsic(lambda matrix, row: _rows(matrix)[row].copy())
def load(typing: Any, matrix: Any, row: Any) -> Any:
    """`load(matrix, row)`, from a contiguous float32 matrix of `WIDTH` columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, matrix, *arguments), align=4)

    return _VECTOR(matrix, types.int64), generate


@intrinsic(lambda matrix, row, vector: np.copyto(_rows(matrix)[row], vector))
def store(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    """`store(matrix, row, vector)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, matrix, *arguments[:2]), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, _VECTOR), generate


@intrinsic(lambda: np.zeros(WIDTH, np.float32))
def zeros(typing: Any) -> Any:
    """`zeros()`"""
    return _VECTOR(), lambda context, builder, signature, arguments: _ZEROS


@intrinsic(lambda total, factor, vector: total + np.float32(factor) * vector)
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """`add_scaled(total, factor, vector)`: `total + factor * vector`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_ZEROS, arguments[1], _INDEX(0))
        spread = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INDEX, WIDTH), None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), generate


@intrinsic(lambda gate, vector: vector * (gate > 0))
def where_positive(typing: Any, gate: Any, vector: Any) -> Any:
    """`where_positive(gate, vector)`: the values whose gate is above 0, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _ZEROS), arguments[1], _ZEROS)

    return _VECTOR(_VECTOR, _VECTOR), generate


@intrinsic(np.dot)
def dot(typing: Any, first: Any, second: Any) -> Any:
    """`dot(first, second)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _LLVM_VECTOR])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(add_up, [ir.FloatType()(0), builder.fmul(*arguments)], fastmath=["reassoc"])

    return types.float32(_VECTOR, _VECTOR), generate


def aligned(weights: Array) -> Array:
    """A copy whose rows start on cache lines."""
    memory = np.empty(weights.nbytes + _CACHE_LINE, np.uint8)
    copy = memory[-memory.ctypes.data % _CACHE_LINE :][: weights.nbytes].view(np.float32).reshape(weights.shape)
    copy[:] = weights
    return copy
