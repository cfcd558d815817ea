"""Sheets: how a game describes one seat's position to the value network.

A sheet lists the few inputs that are not zero, in parts. The network's first layer is applied to
each part on its own and the results are added. So things of one sort, such as the elements or the
open islands, share their weights by being parts that use the same inputs.
"""

import numpy as np

from tilecore.bits import lowest_bit
from tilecore.jit import Struct, kernel

MAX_MARKS = 4096
MAX_PARTS = 64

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

    def group(self, size: int) -> tuple[int, int]:
        """The first and the last of the next inputs."""
        self.count += size
        return self.count - size, self.count - 1


@kernel
def mark(sheet: Struct, index: int, value: float) -> None:
    sheet.inputs[sheet.marks], sheet.values[sheet.marks] = index, value
    sheet.marks += 1


@kernel
def mark_amount(sheet: Struct, group: tuple[int, int], amount: float) -> None:
    """Give a group of one input a value."""
    first, _ = group
    mark(sheet, first, amount)


@kernel
def mark_one(sheet: Struct, group: tuple[int, int], which: int) -> None:
    """Mark one input of a group. The first and the last stand for all beyond them."""
    first, last = group
    mark(sheet, min(first + max(which, 0), last), 1.0)


@kernel
def mark_cells(sheet: Struct, group: tuple[int, int], board: int) -> None:
    """Mark one input for each set bit."""
    first, _ = group
    while board:
        mark(sheet, first + lowest_bit(board), 1.0)
        board &= board - 1


@kernel
def end_part(sheet: Struct) -> None:
    sheet.part_ends[sheet.parts] = sheet.marks
    sheet.parts += 1
