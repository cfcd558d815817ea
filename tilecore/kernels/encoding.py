"""Writing observations. Each is one row of float32, which starts as zeros unless its kernel is dense."""

from collections.abc import Iterable

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.jit.stack import clear, clone, local_array
from tilecore.kernels.bitboards import MAX_SIDE, ROW, Bitboard
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS, features, is_opening, legal, observe, play
from tilecore.kernels.policies import best_follow_up

FEATURE_LIMIT = 10.0
_ROW_MASK = (1 << MAX_SIDE) - 1
_ROW_CELLS = ((np.arange(_ROW_MASK + 1)[:, None] >> np.arange(ROW)) & 1).astype(np.float32)
"""Each row of a bitboard, as floats."""


def named_floats(names: str) -> list[tuple[str, type]]:
    """The fields of a record of features, from their names in order."""
    return [(name, np.float32) for name in names.split()]


@kernel
def put(out: Array, index: int, value: float | np.float32) -> None:
    """`out[index] = value`, without the cost of allowing for a negative index."""
    out[np.uint64(index)] = value


@kernel
def write_facts(out: Array, start: int, values: tuple[float, ...]) -> int:
    """Write a tuple of one type, each value cut off at 1, and return where the next part begins."""
    for index in range(len(values)):
        put(out, start + index, min(np.float32(1), np.float32(values[index])))
    return start + len(values)


@kernel
def share(part: int, whole: int) -> np.float32:
    return np.float32(np.int32(part)) / np.float32(max(np.int32(1), np.int32(whole)))


@kernel
def write_shares(out: Array, start: int, left: Array, full: Array, kinds: int) -> int:
    """Write the share of each kind that is left in a pile, and return where the next part begins.

    It writes whole vectors, so up to 7 zeros spill past the end.
    """
    shares = out[start:]
    for kind in range((kinds + ROW - 1) & -ROW):
        shares[kind] = share(left[kind], full[kind])
    return start + kinds


@kernel
def write_plane(out: Array, start: int, board: Bitboard, cell_of: Array) -> None:
    """Write 1 at each cell of a bitboard, in the plane that begins at `start`."""
    while board:
        put(out, start + cell_of[lowest_bit(board)], 1.0)
        board &= board - 1


@kernel
def write_full_planes(out: Array, start: int, boards: Iterable[Bitboard], height: int, width: int) -> int:
    """Like `write_plane` for each board, but quicker where many cells are set. It returns where the next part begins.

    Each row is one vector store. Up to 7 zeros spill past the end, so what follows must be written later.
    """
    for board in boards:
        for row in range(MAX_SIDE):  # A constant number of passes is unrolled.
            if row == height:
                break
            for column in range(ROW):
                put(out, start + column, _ROW_CELLS[(board >> (ROW * row)) & _ROW_MASK, column])
            start += width
    return start


@kernel
def write_features(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    features(rules, state, seat, out)
    for index in range(len(out)):
        out[index] = min(max(out[index], -FEATURE_LIMIT), FEATURE_LIMIT)


@kernel
def write_action_features(rules: Struct, state: Struct, action: int, out: Array) -> None:
    """Describe where an action leads. An opening is completed as greedy would complete it."""
    after = clone(state)
    play(rules, after, action)
    if is_opening(rules, action):
        follow_up, _ = best_follow_up(rules, after)
        play(rules, after, follow_up)
    write_features(rules, after, state.player, out)


@kernel
def write_actions_row(rules: Struct, state: Struct, seat: int, width: int, row: Array) -> None:
    """Write the position's features, then each action's, then the mask."""
    write_features(rules, state, seat, row[:width])
    if state.player == seat:
        mask_start = len(row) - (len(row) - width) // (width + 1)
        actions = local_array(MAX_ACTIONS, ACTION)
        for index in range(legal(rules, state, actions)):
            action = actions[index]
            start = (1 + action) * width
            write_action_features(rules, state, action, row[start : start + width])
            row[mask_start + action] = 1


@kernel
def observe_rows(rulebook: Array, rows: Array, seats: Array, out: Array, first: int, stop: int) -> int:
    """`seats` is `(n,)` and `out` is `(n, size)`."""
    for row in range(first, stop):
        clear(out[row])
        observe(rulebook[0], rows[row], seats[row], out[row])
    return 0


@kernel
def observe_actions(rulebook: Array, rows: Array, seats: Array, width: int, out: Array, first: int, stop: int) -> int:
    """The same, for the kind `actions`, into zeros."""
    for row in range(first, stop):
        write_actions_row(rulebook[0], rows[row], seats[row], width, out[row])
    return 0
