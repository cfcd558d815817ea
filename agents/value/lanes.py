"""Lanes: a layer's 64 floats as one value, which the compiler keeps in vector registers.

Loops over arrays are vectorised too, but they go through memory at every step.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from tilecore.jit import intrinsic

WIDTH = 64
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_ZEROS = ir.Constant(_VECTOR, None)
_LANE = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Lanes{WIDTH}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


Lanes = Any
_LANES = _LanesType()


def _row_pointer(context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any) -> Any:
    data = context.make_array(matrix_type)(context, builder, matrix).data
    return builder.gep(builder.bitcast(data, _VECTOR.as_pointer()), [row])


@intrinsic
def load(typing: Any, matrix: Any, row: Any) -> Any:
    """`load(matrix, row)`, from a contiguous float32 matrix of `WIDTH` columns."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row_pointer(context, builder, matrix, *arguments), align=4)

    return _LANES(matrix, types.int64), generate


@intrinsic
def store(typing: Any, matrix: Any, row: Any, lanes: Any) -> Any:
    """`store(matrix, row, lanes)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _row_pointer(context, builder, matrix, *arguments[:2]), align=4)
        return context.get_dummy_value()

    return types.none(matrix, types.int64, _LANES), generate


@intrinsic
def zeros(typing: Any) -> Any:
    """`zeros()`"""
    return _LANES(), lambda context, builder, signature, arguments: _ZEROS


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, lanes: Any) -> Any:
    """`add_scaled(total, factor, lanes)`: `total + factor * lanes`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_ZEROS, arguments[1], _LANE(0))
        spread = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_LANE, WIDTH), None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return _LANES(_LANES, types.float32, _LANES), generate


@intrinsic
def where_positive(typing: Any, gate: Any, lanes: Any) -> Any:
    """`where_positive(gate, lanes)`: the lanes whose gate is above 0, and 0 in the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", arguments[0], _ZEROS), arguments[1], _ZEROS)

    return _LANES(_LANES, _LANES), generate


@intrinsic
def dot(typing: Any, first: Any, second: Any) -> Any:
    """`dot(first, second)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _VECTOR])
        add_up = cgutils.get_or_insert_function(builder.module, kind, f"llvm.vector.reduce.fadd.v{WIDTH}f32")
        return builder.call(add_up, [ir.FloatType()(0), builder.fmul(*arguments)], fastmath=["reassoc"])

    return types.float32(_LANES, _LANES), generate
