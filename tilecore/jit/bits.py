"""Counting and finding bits, each in one instruction."""

from typing import Any

from numba import types
from numba.core import cgutils

from tilecore.jit.marks import intrinsic

_WORD = 64


@intrinsic(lambda board: (int(board) % 2**_WORD).bit_count())
def popcount(typing: Any, board: Any) -> Any:
    """`popcount(board)`: the number of set bits."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


@intrinsic(lambda board: int(board & -board).bit_length() - 1 if board else _WORD)
def lowest_bit(typing: Any, board: Any) -> Any:
    """`lowest_bit(board)`: the number of the first set bit, or 64 if there is none."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate
