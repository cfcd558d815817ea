"""Bitboards: one integer for each property of a board of up to 7×7.

    bit = 8 * row + column        0  1  2  3  4  5  6  (7)
                                  8  9 10 11 12 13 14 (15) ...

The spare column and row keep a shift from wrapping and from reaching the sign bit. So boards are
plain `int64`, and never meet Numba's rule that `uint64` mixed with `int64` is a float.
"""

from collections.abc import Iterable
from typing import TypeAlias

import numpy as np

from tilecore.jit import Array, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.shuffles import store_row

Bitboard: TypeAlias = int
"""A set of cells."""

ROW = 8
"""Rows are this many bits apart: a cell's bit is `ROW * row + column`."""
MAX_SIDE = 7
BITS = ROW * MAX_SIDE
COLUMNS = "abcdefg"
_SET_BITS = np.argsort((~np.arange(1 << ROW)[:, None] >> np.arange(ROW)) & 1, kind="stable").astype(np.int16)
"""For each byte, the numbers of its set bits, and then of the others."""


@kernel
def beside(board: Bitboard) -> Bitboard:
    """The cells that share a side with a cell of the board. Some may lie off the edge."""
    return (board << 1) | (board >> 1) | (board << ROW) | (board >> ROW)


@kernel
def around(board: Bitboard) -> Bitboard:
    """The board, and the cells that touch it by a side or a corner. Some may lie off the edge."""
    wide = board | (board << 1) | (board >> 1)
    return wide | (wide << ROW) | (wide >> ROW)


@kernel
def flood(seeds: Bitboard, within: Bitboard) -> Bitboard:
    """The cells of `within` that are joined to a seed by their sides."""
    while True:
        grown = seeds | (beside(seeds) & within)
        grown |= beside(grown) & within  # Two steps a pass halve the branches.
        if grown == seeds:
            return seeds
        seeds = grown


@kernel
def transposed(board: Bitboard) -> Bitboard:
    """The board with its rows as columns: single cells, then squares of 2 and of 4, cross the diagonal."""
    for side, crossing in ((1, 0x00AA00AA00AA00AA), (2, 0x0000CCCC0000CCCC), (4, 0x00000000F0F0F0F0)):
        differing = (board ^ (board >> (side * (ROW - 1)))) & crossing
        board ^= differing ^ (differing << (side * (ROW - 1)))
    return board


@kernel
def list_bits(actions: Array, count: int, board: Bitboard, first: int, number_of: Array) -> int:
    """Append the action `first + number_of[bit]` for each set bit, and return the new count."""
    while board:
        actions[count] = first + number_of[lowest_bit(board)]
        count += 1
        board &= board - 1
    return count


@kernel
def list_byte(actions: Array, count: int, bits: int, first: int) -> int:
    """Append `first + bit` for each set bit of a byte, in one vector store. That spills up to 8 past the count."""
    store_row(actions, count, _SET_BITS, bits, first)
    return count + popcount(bits)


def bitboard(bits: Iterable[int]) -> Bitboard:
    return sum(1 << bit for bit in bits)


def rectangle(height: int, width: int) -> list[int]:
    """The bits of a rectangle on a1, row by row."""
    return [ROW * row + column for row in range(height) for column in range(width)]


def bits_of(board: Bitboard) -> list[int]:
    return [bit for bit in range(int(board).bit_length()) if (int(board) >> bit) & 1]


def cell_name(bit: int) -> str:
    """`b3` is the second column and the third row from the top."""
    row, column = divmod(bit, ROW)
    return f"{COLUMNS[column]}{row + 1}"


def placement_name(bit: int, turns: int) -> str:
    return f"place {cell_name(bit)}" + (f" r{turns}" if turns else "")
