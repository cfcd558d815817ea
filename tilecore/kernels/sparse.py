"""Sparse inputs: how a game describes one seat's position to the value network.

A game marks the few inputs that are not zero, in parts. The network's first layer is applied to
each part on its own and the results are added, as in Deep Sets (Zaheer et al., 2017). So things of one
sort, such as the elements or the open islands, share their weights by being parts that use the same inputs.
"""

import math
from typing import TypeAlias

import numpy as np

from tilecore.jit import Struct, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.kernels.bitboards import Bitboard

MAX_MARKS = 4096
MAX_PARTS = 64
Group: TypeAlias = tuple[int, ...]

SPARSE_INPUTS = np.dtype(
    [
        ("input_count", np.int64),
        ("marks", np.uint32),
        ("parts", np.uint32),
        ("part_ends", np.uint32, MAX_PARTS),
        ("inputs", np.uint32, MAX_MARKS),
        ("values", np.float32, MAX_MARKS),
    ],
    align=True,
)


class Numbering:
    """Numbers a game's inputs, one group after another."""

    def __init__(self) -> None:
        self.count = 0

    def group(self, *sizes: int) -> Group:
        """The next inputs, one for each combination of some keys: the first one's number, then each key's size."""
        first, self.count = self.count, self.count + math.prod(sizes)
        return first, *sizes


@kernel
def mark(sparse: Struct, index: int, value: float) -> None:
    sparse.inputs[sparse.marks], sparse.values[sparse.marks] = index, value
    sparse.marks += 1


@kernel
def _clamped(key: int, size: int) -> int:
    """A key's first and last values stand for all beyond them."""
    return min(max(int(key), 0), size - 1)


@kernel
def mark_amount(sparse: Struct, group: Group, amount: float) -> None:
    """Give a group of one input a value."""
    first, _ = group
    mark(sparse, first, amount)


@kernel
def mark_one(sparse: Struct, group: Group, key: int) -> None:
    """Mark the input for `key` in a group of one size. A key out of range counts as the nearest."""
    first, size = group
    mark(sparse, first + _clamped(key, size), 1.0)


@kernel
def mark_scaled(sparse: Struct, group: Group, key: int, amount: float) -> None:
    """Like `mark_one`, with a value."""
    first, size = group
    mark(sparse, first + _clamped(key, size), amount)


@kernel
def mark_lead(sparse: Struct, group: Group, lead: int) -> None:
    """Mark one input of a group whose middle stands for 0."""
    _, size = group
    mark_one(sparse, group, lead + size // 2)


@kernel
def mark_pair(sparse: Struct, group: Group, row: int, column: int) -> None:
    """Mark the input for two keys in a group of two sizes. A key out of range counts as the nearest."""
    first, rows, columns = group
    mark_one(sparse, (first + _clamped(row, rows) * columns, columns), column)


@kernel
def mark_scaled_pair(sparse: Struct, group: Group, row: int, column: int, amount: float) -> None:
    """Like `mark_pair`, with a value."""
    first, rows, columns = group
    mark_scaled(sparse, (first + _clamped(row, rows) * columns, columns), column, amount)


@kernel
def mark_triple(sparse: Struct, group: Group, plane: int, row: int, column: int) -> None:
    first, planes, rows, columns = group
    mark_pair(sparse, (first + _clamped(plane, planes) * rows * columns, rows, columns), row, column)


@kernel
def mark_cells(sparse: Struct, group: Group, board: Bitboard) -> None:
    """Mark one input for each set bit."""
    first, _ = group
    while board:
        mark(sparse, first + lowest_bit(board), 1.0)
        board &= board - 1


@kernel
def end_part(sparse: Struct) -> None:
    """Make the marks since the last call one part. Every mark must be in a part."""
    sparse.part_ends[sparse.parts] = sparse.marks
    sparse.parts += 1
