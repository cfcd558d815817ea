"""Copies from a table in whole vectors, which the compiler would make value by value."""

import itertools
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from tilecore.jit import Array
from tilecore.jit.marks import intrinsic

_LANES, _SIDE = 8, 16
_SHORTS, _FLOATS = ir.VectorType(ir.IntType(16), _LANES), ir.VectorType(ir.FloatType(), _LANES)


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, index: Any, vector: Any) -> Any:
    """A pointer to the values of a contiguous array from `index` on."""
    array = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, builder.sub(array.nitems, index.type(_LANES - 1)))
    return builder.bitcast(builder.gep(array.data, [index]), vector.as_pointer())


def _shuffled(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), _LANES), lanes))


def _store_row(out: Array, start: int, table: Array, row: int, addend: int) -> None:
    out[start + np.arange(_LANES)] = table[row] + addend


@intrinsic(_store_row)
def store_row(typing: Any, out: Any, start: Any, table: Any, row: Any, addend: Any) -> Any:
    """`store_row(out, start, table, row, addend)`: write `table[row] + addend`, which is 8 of int16."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, first, source, number, added = arguments
        pointer = _vector_at(context, builder, table, source, builder.mul(number, number.type(_LANES)), _SHORTS)
        added = builder.insert_element(ir.Constant(_SHORTS, None), added, number.type(0))
        total = builder.add(builder.load(pointer, align=2), _shuffled(builder, added, added, [0] * _LANES))
        builder.store(total, _vector_at(context, builder, out, target, first, _SHORTS), align=2)
        return context.get_dummy_value()

    return types.none(out, types.int64, table, types.int64, types.int16), generate


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Single values, then squares of 2 and of 4, cross the diagonal."""
    for side in (1, 2, 4):
        upper = [_LANES + lane - side if lane & side else lane for lane in range(_LANES)]
        lower = [lane + side for lane in upper]
        rows = [
            _shuffled(builder, rows[row & ~side], rows[row | side], lower if row & side else upper)
            for row in range(_LANES)
        ]
    return rows


def _store_columns(out: Array, start: int, table: Array, rows: Array) -> None:
    out[start + np.arange(_SIDE**2)] = np.asarray(table)[np.asarray(rows)].T.ravel()


@intrinsic(_store_columns)
def store_columns(typing: Any, out: Any, start: Any, table: Any, rows: Any) -> Any:
    """`store_columns(out, start, table, rows)`: write `table[rows].T`, which is 16 by 16 of float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, first, source, numbers = arguments
        numbers, integer = context.make_array(rows)(context, builder, numbers).data, first.type

        def load(row: int, column: int) -> Any:
            number = builder.load(builder.gep(numbers, [integer(row)]))
            index = builder.add(builder.mul(number, integer(_SIDE)), integer(column))
            return builder.load(_vector_at(context, builder, table, source, index, _FLOATS), align=4)

        for top, left in itertools.product(range(0, _SIDE, _LANES), repeat=2):
            square = _transposed(builder, [load(top + row, left) for row in range(_LANES)])
            for column, vector in enumerate(square, left):
                index = builder.add(first, integer(column * _SIDE + top))
                builder.store(vector, _vector_at(context, builder, out, target, index, _FLOATS), align=4)
        return context.get_dummy_value()

    return types.none(out, types.int64, table, rows), generate
