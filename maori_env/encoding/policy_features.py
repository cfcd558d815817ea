"""A short description of a Maori position, from which PPO scores the action that leads to it."""

import numpy as np

from maori_env.encoding.measures import best_rivals, live_tiles, open_wreaths
from maori_env.engine.board import across_land, islands_of, loose_edges, matching_spaces, total
from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import BERTHS, NOTHING
from maori_env.engine.rules import free_steps, within_reach
from maori_env.engine.scoring import kept_tiles, palm_points, whole_wreaths
from tilecore.bits import ROW, beside, popcount
from tilecore.hooks import MAX_PLAYERS
from tilecore.jit import Array, Struct, kernel
from tilecore.memory import local_array
from tilecore.observations import write_values
from tilecore.playing import margin, write_scores

FEATURE_COUNT = 44
_NEAR_PRICE = 2


@kernel
def _sound_spaces(rules: Struct, board: Struct, face: Struct) -> int:
    """The matching spaces where the tile's own land edges all face water spaces."""
    water, spaces = rules.water, matching_spaces(rules, board, face)
    spaces &= (water << ROW if face.north else water) & (water >> ROW if face.south else water)
    return spaces & (water << 1 if face.west else water) & (water >> 1 if face.east else water)


@kernel
def _promise(rules: Struct, board: Struct, live: int, kind: int) -> tuple[bool, bool, bool]:
    """Whether a tile can be laid soundly, whether it can join an island, and whether it can close a wreath."""
    tile = rules.kinds[kind]
    spaces = closing = 0
    for turns in range(tile.distinct_turns):
        face = tile.faces[turns]
        sound = _sound_spaces(rules, board, face)
        spaces |= sound
        closing |= sound & (
            face.wreath_west * (board.wreath_east & live) << 1 | face.wreath_east * (board.wreath_west & live) >> 1
        )
    return spaces != 0, spaces & across_land(board, live) != 0, closing != 0


@kernel
def _appeal(rules: Struct, board: Struct, live: int, kind: int) -> float:
    """Roughly the points that a tile would bring."""
    if kind == NOTHING or rules.kinds[kind].volcano:
        return 0.0
    fits, joins, closes = _promise(rules, board, live, kind)
    face = rules.kinds[kind].faces[0]
    palms = total(face.palms, 1) * (1 + face.hut) + face.hut
    loose = face.north + face.east + face.south + face.west
    return fits * (
        1 + palms * (1.0 if joins or not loose else 0.4) + 3 * joins + 8 * closes + 0.6 * rules.kinds[kind].shells
    )


@kernel
def _best_offer(rules: Struct, state: Struct, seat: Struct, ship: int) -> float:
    """The most appealing tile that a player could cheaply take from this berth, less its price."""
    live, free, best = live_tiles(rules, seat.board), free_steps(rules, seat), 0.0
    budget = min(seat.shells, _NEAR_PRICE)
    for steps in range(1, min(BERTHS, free + budget) + 1):
        fare = max(0, steps - free)
        for depth in range(min(MARKET_SIDE, budget - fare + 1)):
            kind = state.market[rules.facing[(ship + steps) % BERTHS, depth]]
            if kind != NOTHING and rules.kinds[kind].volcano:
                break
            best = max(best, _appeal(rules, seat.board, live, kind) - fare - depth)
    return best


@kernel
def _market_help(rules: Struct, state: Struct, board: Struct, live: int) -> tuple[int, int, int]:
    fitting = joining = closing = 0
    for space in range(MARKET_SPACES):
        kind = state.market[space]
        if kind != NOTHING and not rules.kinds[kind].volcano:
            fits, joins, closes = _promise(rules, board, live, kind)
            fitting, joining, closing = fitting + fits, joining + joins, closing + closes
    return fitting, joining, closing


@kernel
def features(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own, rival = state.seats[seat], state.seats[(seat + 1) % rules.players]
    board = own.board
    empty, live, kept = rules.water & ~board.laid, live_tiles(rules, board), kept_tiles(board)
    unfinished, with_hut = live & ~kept, islands_of(board, board.hut)
    from_north, from_south = (board.south & live) << ROW & empty, (board.north & live) >> ROW & empty
    from_west, from_east = (board.east & live) << 1 & empty, (board.west & live) >> 1 & empty
    wanted = from_north | from_south | from_west | from_east
    cornered = (from_north | from_south) & (from_west | from_east)
    halves = ((board.wreath_east & live) << 1 | (board.wreath_west & live) >> 1) & empty
    fewest_empty, most_shells, most_boats = best_rivals(rules, state, seat)
    scores = local_array(MAX_PLAYERS, np.int64)
    write_scores(rules, state, scores)
    turns = min(popcount(empty), fewest_empty + 1) if state.turns_left == NOTHING else 0
    boats = total(board.boats, live)
    fitting, joining, closing = _market_help(rules, state, board, live)
    stored = own.stored
    lead = margin(rules.players, scores, seat)
    # fmt: off
    write_values(out, 0, (
        palm_points(rules, board, kept, with_hut) / 10,
        palm_points(rules, board, unfinished, with_hut) / 10,
        palm_points(rules, board, islands_of(board, beside(cornered) & unfinished), with_hut) / 10,
        popcount(unfinished & with_hut) / 3,
        popcount(unfinished) / 4,
        popcount(kept) / 8,
        popcount(board.laid & ~live) / 2,
        loose_edges(board, live) / 3,
        popcount(wanted) / 3,
        popcount(cornered) / 1,
        popcount(from_north & from_south | from_west & from_east) / 1,
        popcount(wanted & ~beside(empty)) / 2,
        whole_wreaths(board, kept) / 1,
        whole_wreaths(board, live) / 1,
        open_wreaths(rules, board, live) / 2,
        popcount(halves & wanted) / 1,
        popcount(halves & ~beside(empty)) / 1,
        popcount(empty) / 8,
        popcount(empty & ~beside(empty) & ~wanted) / 2,
        popcount(empty & empty >> 1) / 6,
        popcount(empty & empty >> ROW) / 6,
        popcount(empty & rules.atoll) / 3,
        popcount(empty & within_reach(rules, own, 0)) / 8,
        own.shells / 5,
        min(own.shells, 3) / 3,
        min(max(own.shells - most_shells, -3), 3) / 3,
        (own.shells >= most_shells) * own.shells / 5,
        boats / 3,
        min(max(boats - most_boats, -2), 2) / 2,
        (stored != NOTHING) / 1,
        _appeal(rules, board, live, stored) / 5,
        fitting / 8,
        joining / 4,
        min(closing, 2) / 2,
        _best_offer(rules, state, rival, state.ship) / 5,
        _best_offer(rules, state, own, state.ship + free_steps(rules, rival)) / 5,
        fewest_empty / 8,
        turns / 8,
        min(turns, 3) / 3,
        max(0, popcount(wanted) - turns) / 1,
        (state.turns_left != NOTHING) / 1,
        (turns <= 1) * min(max(lead, -15), 15) / 10,
        lead / 20,
        state.passes / (2 * rules.players),
    ))
    # fmt: on
