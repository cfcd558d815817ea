"""Maori's scoring."""

from maori_env.engine.board import islands_leaving, islands_of, total
from tilecore.jit import Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.kernels.bitboards import Bitboard

WREATH_POINTS = 10


@kernel
def kept_tiles(board: Struct) -> Bitboard:
    """The tiles that are left once incomplete islands are removed."""
    return board.laid & ~islands_leaving(board, board.laid)


@kernel
def palm_points(rules: Struct, board: Struct, tiles: Bitboard, with_hut: Bitboard) -> int:
    """A hut on the island doubles a palm, and so does the atoll."""
    points = total(board.palms, tiles) + total(board.palms, tiles & with_hut)
    if rules.atoll:
        points += total(board.palms, tiles & rules.atoll) + total(board.palms, tiles & with_hut & rules.atoll)
    return points


@kernel
def whole_wreaths(board: Struct, tiles: Bitboard) -> int:
    return popcount(((board.wreath_east & tiles) << 1) & board.wreath_west & tiles)


@kernel
def points_by_rule(rules: Struct, state: Struct, seat: int) -> tuple[int, int, int, int, int]:
    """The points for palms, wreaths, most boats, most shells and empty spaces."""
    board, shells = state.seats[seat].board, state.seats[seat].shells
    kept = kept_tiles(board)
    boats = total(board.boats, kept)
    most_boats = most_shells = True
    for other in range(rules.players):
        if other != seat:
            rival = state.seats[other]
            most_boats &= boats >= total(rival.board.boats, kept_tiles(rival.board))
            most_shells &= shells >= rival.shells
    return (
        palm_points(rules, board, kept, islands_of(board, board.hut)),
        WREATH_POINTS * whole_wreaths(board, kept),
        most_boats * (rules.printed_boats + boats + total(board.boats, kept & rules.atoll)),
        most_shells * shells,
        -popcount(rules.water & ~kept),
    )


@kernel
def score(rules: Struct, state: Struct, seat: int) -> int:
    palms, wreaths, boats, shells, empty = points_by_rule(rules, state, seat)
    return palms + wreaths + boats + shells + empty


@kernel
def tiebreak(rules: Struct, state: Struct, seat: int) -> int:
    return state.seats[seat].shells
