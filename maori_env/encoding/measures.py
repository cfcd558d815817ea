"""Measures of a Maori position, which the encoders and `greedy` share."""

from maori_env.engine.board import islands_leaving, total
from tilecore.jit import Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.kernels.bitboards import Bitboard


@kernel
def live_tiles(rules: Struct, board: Struct) -> Bitboard:
    """The tiles of no island that faces the rim or printed land."""
    return board.laid & ~islands_leaving(board, rules.water)


@kernel
def open_wreaths(rules: Struct, board: Struct, tiles: Bitboard) -> int:
    """How many half wreaths on these tiles face an empty space."""
    empty = rules.water & ~board.laid
    return popcount(((board.wreath_east & tiles) << 1) & empty) + popcount(((board.wreath_west & tiles) >> 1) & empty)


@kernel
def best_rivals(rules: Struct, state: Struct, seat: int) -> tuple[int, int, int]:
    """The fewest empty spaces, the most shells and the most boats among the other seats."""
    fewest_empty, most_shells, most_boats = rules.spaces, 0, 0
    for other in range(rules.players):
        if other != seat:
            theirs = state.seats[other]
            fewest_empty = min(fewest_empty, popcount(rules.water & ~theirs.board.laid))
            most_shells = max(most_shells, theirs.shells)
            most_boats = max(most_boats, total(theirs.board.boats, theirs.board.laid))
    return fewest_empty, most_shells, most_boats
