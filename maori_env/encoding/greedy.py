"""What a position is worth to `greedy`. This is the yardstick of all ratings, so it never changes."""

from maori_env.encoding.measures import live_tiles, open_wreaths
from maori_env.engine.actions import FIRST_PLACE, boating_bit, is_sailing, placement, removal_bit
from maori_env.engine.board import islands_of, lay, lift, loose_edges, total
from maori_env.engine.rules import boating_price, laying_price, sailing_price
from maori_env.engine.scoring import kept_tiles, palm_points, whole_wreaths
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import clone

OPEN_PALM, COMPLETE_PALM = 2, 4
LOOSE_EDGE = -4
WHOLE_WREATH, HALF_WREATH = 40, 12
LIVE_TILE, BOAT, SHELL = 8, 4, 3


@kernel
def board_worth(rules: Struct, board: Struct) -> int:
    live, with_hut = live_tiles(rules, board), islands_of(board, board.hut)
    return (
        OPEN_PALM * palm_points(rules, board, live, with_hut)
        + (COMPLETE_PALM - OPEN_PALM) * palm_points(rules, board, kept_tiles(board), with_hut)
        + LOOSE_EDGE * loose_edges(board, live)
        + WHOLE_WREATH * whole_wreaths(board, live)
        + HALF_WREATH * open_wreaths(rules, board, live)
        + LIVE_TILE * popcount(live)
        + BOAT * total(board.boats, live)
    )


@kernel
def worths(rules: Struct, state: Struct, actions: Array, out: Array) -> None:
    seat = state.seats[state.mover]
    unchanged = board_worth(rules, seat.board)
    for index in range(len(actions)):
        action, worth, price = actions[index], unchanged, 0
        if is_sailing(action):
            price = sailing_price(rules, seat, action)
        elif FIRST_PLACE <= action < rules.store:
            turns, bit = placement(rules, action)
            tile, after = rules.kinds[state.hand], clone(seat.board)
            lay(after, tile.faces[turns], bit)
            rowing = laying_price(rules, seat, bit)
            worth, price = board_worth(rules, after), rowing - min(tile.shells, state.supply + rowing)
        elif rules.first_remove <= action < rules.first_boat:
            after = clone(seat.board)
            lift(after, 1 << removal_bit(rules, action))
            worth = board_worth(rules, after)
        elif action >= rules.first_boat:
            price = boating_price(rules, seat, boating_bit(rules, action))
        out[index] = worth + SHELL * (seat.shells - price)
