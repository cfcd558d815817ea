"""What a position is worth to `greedy`. This is the yardstick of all ratings, so it never changes."""

from maori_env.encoding.measures import live_tiles
from maori_env.engine.actions import FIRST_PLACE, boating_bit, is_sailing, placement, removal_bit
from maori_env.engine.board import across_land, facing_rim, islands_of, lay, lift, loose_edges, total
from maori_env.engine.rules import boating_price, laying_price, sailing_price
from maori_env.engine.scoring import kept_tiles, palm_points
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import clone
from tilecore.kernels.bitboards import Bitboard

OPEN_PALM, COMPLETE_PALM = 2, 4
LOOSE_EDGE = -4
WHOLE_WREATH, HALF_WREATH = 40, 12
LIVE_TILE, BOAT, SHELL = 8, 4, 3


@kernel
def _wreaths_worth(east: Bitboard, west: Bitboard, empty: Bitboard) -> int:
    """Of the half wreaths on these spaces."""
    halves = popcount((east << 1) & empty) + popcount((west >> 1) & empty)
    return WHOLE_WREATH * popcount((east << 1) & west) + HALF_WREATH * halves


@kernel
def board_worth(rules: Struct, board: Struct) -> int:
    live, with_hut = live_tiles(rules, board), islands_of(board, board.hut)
    return (
        OPEN_PALM * palm_points(rules, board, live, with_hut)
        + (COMPLETE_PALM - OPEN_PALM) * palm_points(rules, board, kept_tiles(board), with_hut)
        + LOOSE_EDGE * loose_edges(board, live)
        + _wreaths_worth(board.wreath_east & live, board.wreath_west & live, rules.water & ~board.laid)
        + LIVE_TILE * popcount(live)
        + BOAT * total(board.boats, live)
    )


@kernel
def _gain_apart(rules: Struct, board: Struct, live: Bitboard, tile: Struct, turns: int, bit: int) -> int:
    """What a tile that joins no island adds to `board_worth`. Most placements are such, and it is far quicker."""
    face, empty = tile.faces[turns], rules.water & ~board.laid
    east, west = board.wreath_east & live, board.wreath_west & live
    is_live, edges = (~facing_rim(rules, face) >> bit) & 1, face.north + face.east + face.south + face.west
    palms = tile.palms * (1 + tile.hut) * (1 + ((rules.atoll >> bit) & 1))
    alone = (OPEN_PALM if edges else COMPLETE_PALM) * palms + LOOSE_EDGE * edges + LIVE_TILE + BOAT * tile.boats
    new_east, new_west = (face.wreath_east & is_live) << bit, (face.wreath_west & is_live) << bit
    wreaths = _wreaths_worth(east | new_east, west | new_west, empty & ~(1 << bit)) - _wreaths_worth(east, west, empty)
    return alone * is_live + wreaths


@kernel
def worths(rules: Struct, state: Struct, actions: Array, out: Array) -> None:
    seat = state.seats[state.mover]
    unchanged, live = board_worth(rules, seat.board), live_tiles(rules, seat.board)
    joining = across_land(seat.board, seat.board.laid)
    for index in range(len(actions)):
        action, worth, price = actions[index], unchanged, 0
        if is_sailing(action):
            price = sailing_price(rules, seat, action)
        elif FIRST_PLACE <= action < rules.store:
            turns, bit = placement(rules, action)
            tile, rowing = rules.kinds[state.hand], laying_price(rules, seat, bit)
            price = rowing - min(tile.shells, state.supply + rowing)
            if (joining >> bit) & 1:
                after = clone(seat.board)
                lay(after, tile.faces[turns], bit)
                worth = board_worth(rules, after)
            else:
                worth += _gain_apart(rules, seat.board, live, tile, turns, bit)
        elif rules.first_remove <= action < rules.first_boat:
            after = clone(seat.board)
            lift(after, 1 << removal_bit(rules, action))
            worth = board_worth(rules, after)
        elif action >= rules.first_boat:
            price = boating_price(rules, seat, boating_bit(rules, action))
        out[index] = worth + SHELL * (seat.shells - price)
