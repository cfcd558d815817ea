"""Sheets: how a game describes one seat's position to the value network.

A sheet lists the few inputs that are not zero, in parts. The network's first layer is applied to
each part on its own and the results are added. So things of one sort, such as the elements or the
open islands, share their weights by being parts that use the same inputs.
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

SHEET = np.dtype(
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
def mark(sheet: Struct, index: int, value: float) -> None:
    sheet.inputs[sheet.marks], sheet.values[sheet.marks] = index, value
    sheet.marks += 1


@kernel
def _clamped(key: int, size: int) -> int:
    """A key's first and last values stand for all beyond them."""
    return min(max(int(key), 0), size - 1)


@kernel
def mark_amount(sheet: Struct, group: Group, amount: float) -> None:
    """Give a group of one input a value."""
    first, _ = group
    mark(sheet, first, amount)


@kernel
def mark_one(sheet: Struct, group: Group, key: int) -> None:
    first, size = group
    mark(sheet, first + _clamped(key, size), 1.0)


@kernel
def mark_lead(sheet: Struct, group: Group, lead: int) -> None:
    """Mark one input of a group whose middle stands for 0."""
    _, size = group
    mark_one(sheet, group, lead + size // 2)


@kernel
def mark_pair(sheet: Struct, group: Group, row: int, column: int) -> None:
    first, rows, columns = group
    mark_one(sheet, (first + _clamped(row, rows) * columns, columns), column)


@kernel
def mark_triple(sheet: Struct, group: Group, plane: int, row: int, column: int) -> None:
    first, planes, rows, columns = group
    mark_pair(sheet, (first + _clamped(plane, planes) * rows * columns, rows, columns), row, column)


@kernel
def mark_cells(sheet: Struct, group: Group, board: Bitboard) -> None:
    """Mark one input for each set bit."""
    first, _ = group
    while board:
        mark(sheet, first + lowest_bit(board), 1.0)
        board &= board - 1


@kernel
def end_part(sheet: Struct) -> None:
    sheet.part_ends[sheet.parts] = sheet.marks
    sheet.parts += 1
