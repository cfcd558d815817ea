"""A short description of a Maori position, from which PPO scores the action that leads to it."""

import numpy as np

from maori_env.encoding.measures import best_rivals, live_tiles, open_wreaths
from maori_env.engine.board import across_land, islands_of, loose_edges, matching_spaces, total
from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import BERTHS, NOTHING
from maori_env.engine.rules import free_steps, within_reach
from maori_env.engine.scoring import kept_tiles, palm_points, whole_wreaths
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import as_record, local_array
from tilecore.kernels.bitboards import ROW, Bitboard, beside
from tilecore.kernels.encoding import named_floats
from tilecore.kernels.hooks import MAX_PLAYERS
from tilecore.kernels.results import margin, write_scores

FEATURES = np.dtype(
    named_floats("""
        kept_palms unfinished_palms cornered_palms unfinished_with_hut unfinished_tiles kept_tiles dead_tiles
        loose_edges wanted_spaces cornered_spaces bridging_spaces enclosed_wanted_spaces kept_wreaths
        live_wreaths half_wreaths wanted_half_wreaths enclosed_half_wreaths empty_spaces holes
        empty_pairs_across empty_pairs_down empty_atoll empty_in_reach shells first_shells shell_lead
        shell_bonus boats boat_lead has_stored stored_appeal fitting_offers joining_offers closing_offers
        rivals_best_offer own_next_offer rivals_empty_spaces turns last_turns wanted_beyond_turns is_last_round
        final_lead lead passes
    """)
)
FEATURE_COUNT = FEATURES.itemsize // np.float32().itemsize
_NEAR_PRICE = 2


@kernel
def _sound_spaces(rules: Struct, board: Struct, face: Struct) -> Bitboard:
    """The matching spaces where the tile's own land edges all face water spaces."""
    water, spaces = rules.water, matching_spaces(rules, board, face)
    spaces &= (water << ROW if face.north else water) & (water >> ROW if face.south else water)
    return spaces & (water << 1 if face.west else water) & (water >> 1 if face.east else water)


@kernel
def _promise(rules: Struct, board: Struct, live: Bitboard, kind: int) -> tuple[bool, bool, bool]:
    """Whether a tile can be laid soundly, whether it can join an island, and whether it can close a wreath."""
    tile = rules.kinds[kind]
    spaces = closing = 0
    for turns in range(tile.distinct_turns):
        face = tile.faces[turns]
        sound = _sound_spaces(rules, board, face)
        spaces |= sound
        closing |= sound & (
            ((face.wreath_west * (board.wreath_east & live)) << 1)
            | ((face.wreath_east * (board.wreath_west & live)) >> 1)
        )
    return spaces != 0, (spaces & across_land(board, live)) != 0, closing != 0


@kernel
def _appeal(rules: Struct, board: Struct, live: Bitboard, kind: int) -> float:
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
def _market_help(rules: Struct, state: Struct, board: Struct, live: Bitboard) -> tuple[int, int, int]:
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
    from_north, from_south = ((board.south & live) << ROW) & empty, ((board.north & live) >> ROW) & empty
    from_west, from_east = ((board.east & live) << 1) & empty, ((board.west & live) >> 1) & empty
    wanted = from_north | from_south | from_west | from_east
    cornered = (from_north | from_south) & (from_west | from_east)
    halves = (((board.wreath_east & live) << 1) | ((board.wreath_west & live) >> 1)) & empty
    fewest_empty, most_shells, most_boats = best_rivals(rules, state, seat)
    scores = local_array(MAX_PLAYERS, np.int64)
    write_scores(rules, state, scores)
    turns = min(popcount(empty), fewest_empty + 1) if state.turns_left == NOTHING else 0
    boats = total(board.boats, live)
    fitting, joining, closing = _market_help(rules, state, board, live)
    stored = own.stored
    lead = margin(rules.players, scores, seat)

    feature = as_record(out, FEATURES)
    feature.kept_palms = palm_points(rules, board, kept, with_hut) / 10
    feature.unfinished_palms = palm_points(rules, board, unfinished, with_hut) / 10
    feature.cornered_palms = palm_points(rules, board, islands_of(board, beside(cornered) & unfinished), with_hut) / 10
    feature.unfinished_with_hut = popcount(unfinished & with_hut) / 3
    feature.unfinished_tiles = popcount(unfinished) / 4
    feature.kept_tiles = popcount(kept) / 8
    feature.dead_tiles = popcount(board.laid & ~live) / 2
    feature.loose_edges = loose_edges(board, live) / 3
    feature.wanted_spaces = popcount(wanted) / 3
    feature.cornered_spaces = popcount(cornered)
    feature.bridging_spaces = popcount((from_north & from_south) | (from_west & from_east))
    feature.enclosed_wanted_spaces = popcount(wanted & ~beside(empty)) / 2
    feature.kept_wreaths = whole_wreaths(board, kept)
    feature.live_wreaths = whole_wreaths(board, live)
    feature.half_wreaths = open_wreaths(rules, board, live) / 2
    feature.wanted_half_wreaths = popcount(halves & wanted)
    feature.enclosed_half_wreaths = popcount(halves & ~beside(empty))
    feature.empty_spaces = popcount(empty) / 8
    feature.holes = popcount(empty & ~beside(empty) & ~wanted) / 2
    feature.empty_pairs_across = popcount(empty & (empty >> 1)) / 6
    feature.empty_pairs_down = popcount(empty & (empty >> ROW)) / 6
    feature.empty_atoll = popcount(empty & rules.atoll) / 3
    feature.empty_in_reach = popcount(empty & within_reach(rules, own, 0)) / 8
    feature.shells = own.shells / 5
    feature.first_shells = min(own.shells, 3) / 3
    feature.shell_lead = min(max(own.shells - most_shells, -3), 3) / 3
    feature.shell_bonus = (own.shells >= most_shells) * own.shells / 5
    feature.boats = boats / 3
    feature.boat_lead = min(max(boats - most_boats, -2), 2) / 2
    feature.has_stored = stored != NOTHING
    feature.stored_appeal = _appeal(rules, board, live, stored) / 5
    feature.fitting_offers = fitting / 8
    feature.joining_offers = joining / 4
    feature.closing_offers = min(closing, 2) / 2
    feature.rivals_best_offer = _best_offer(rules, state, rival, state.ship) / 5
    feature.own_next_offer = _best_offer(rules, state, own, state.ship + free_steps(rules, rival)) / 5
    feature.rivals_empty_spaces = fewest_empty / 8
    feature.turns = turns / 8
    feature.last_turns = min(turns, 3) / 3
    feature.wanted_beyond_turns = max(0, popcount(wanted) - turns)
    feature.is_last_round = state.turns_left != NOTHING
    feature.final_lead = (turns <= 1) * min(max(lead, -15), 15) / 10
    feature.lead = lead / 20
    feature.passes = state.passes / (2 * rules.players)
