"""A seat's position as the value network sees it, under any options and with any component set.

There is one part for each of the board's `needs`, and one for the rest of the board. Each tile that matters is a part
too: the stored one, and for the seat to move, those that it and the next player are likely to take.
"""

import numpy as np

from maori_env.encoding.measures import best_rivals
from maori_env.encoding.needs import SURVEY, USES, turns_left, use_of, write_survey
from maori_env.encoding.offers import (
    FORESIGHT,
    MARKET,
    NO_SPACE,
    depth_in_sight,
    foresee,
    gain_of,
    likely_takes,
    price_of,
    space_of,
    spaces_with,
    write_market,
)
from maori_env.encoding.shapes import PATTERNS, SHAPE_COUNT
from maori_env.engine.board import total
from maori_env.engine.components import MARKET_SPACES, MOST_PLAYERS
from maori_env.engine.layout import BERTHS, BOATING, NOTHING
from maori_env.engine.rules import free_steps, within_reach
from maori_env.engine.scoring import WREATH_POINTS, kept_tiles, palm_points, whole_wreaths
from tilecore.jit import Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.stack import clear, local_record
from tilecore.kernels.bitboards import beside
from tilecore.kernels.sparse import (
    Numbering,
    end_part,
    mark_amount,
    mark_lead,
    mark_one,
    mark_pair,
    mark_scaled,
    mark_triple,
)

VERSION = 1
_TURNS, _STAGES, _PRICES, _ODDS = 18, 7, 6, 8
_OUT_OF_REACH = _PRICES - 1
_STORED, _TAKE, _RUNNER_UP, _REPLY = range(_ROLES := 4)

_inputs = Numbering()
# For each need
PATTERN_AND_HALVES = _inputs.group(PATTERNS, 4)
PALMS_AT_STAKE = _inputs.group(16, 2)
POINTS_AT_STAKE = _inputs.group(1)
WREATHS_AND_BOATS_AT_STAKE = _inputs.group(3, 3)
EDGES_AND_HUT = _inputs.group(5, 2, 2)
TURNS_AND_NEEDS = _inputs.group(_TURNS, 6)
ENDER_PRICE = _inputs.group(2, _PRICES, 4)
FILLER_PRICE = _inputs.group(2, _PRICES, 5)
ENDER_ODDS = _inputs.group(_ODDS, _STAGES)
CLOSER_PRICE = _inputs.group(2, _PRICES, 4)
CLOSER_ODDS = _inputs.group(_ODDS, _STAGES)
STORED_HELPS = _inputs.group(3, 2)
ATOLL_AND_ROWING = _inputs.group(2, 4)
# For each tile, by its role
TILE_SHAPE = _inputs.group(_ROLES, SHAPE_COUNT)
TILE_USE = _inputs.group(_ROLES, USES, _STAGES)
TILE_PALMS = _inputs.group(_ROLES, 5, 2)
TILE_CARGO = _inputs.group(_ROLES, 3, 4)
TILE_GAIN = _inputs.group(_ROLES, 24)
TILE_POINTS = _inputs.group(_ROLES)
TILE_GAIN_AMOUNT = _inputs.group(_ROLES)
TILE_PRICE = _inputs.group(_ROLES, _PRICES, 5)
NO_TILE = _inputs.group(_ROLES, _STAGES)
# For the rest
PLAIN_PATTERN = _inputs.group(PATTERNS, 2, 2)
BANKED = _inputs.group(1)
BONUSES = _inputs.group(1)
HOPED_FOR = _inputs.group(1)
EMPTY_COUNT = _inputs.group(_TURNS + 4)
EMPTY_AMOUNT = _inputs.group(1)
TURNS_AND_RACE = _inputs.group(_TURNS, 7)
IN_REACH = _inputs.group(9)
SHELLS = _inputs.group(20)
SHELL_LEAD = _inputs.group(11, _STAGES)
FREE_STEPS = _inputs.group(12)
BOAT_LEAD = _inputs.group(9)
SUPPLY_AND_PILE = _inputs.group(4, 3)
WAIT_AND_END = _inputs.group(MOST_PLAYERS, 2, 2)
PASSES = _inputs.group(1)
PLAYERS = _inputs.group(MOST_PLAYERS - 1)
OPTIONS = _inputs.group(3, 2, 2)
INPUT_COUNT = _inputs.count

_MOST_BERTHS = 5
_PRICE_LIST = np.dtype(
    [
        # Sets of market spaces, a bit for each: by their price, and the cheap ones from each berth that may come.
        ("within", np.int64, _OUT_OF_REACH),
        ("cheap", np.int64, _MOST_BERTHS),
        ("berths", np.int64),
    ],
    align=True,
)


@kernel
def _stage(turns: int) -> int:
    """The last few turns one by one, and then ever more together."""
    return min(turns, 3) + (turns > 4) + (turns > 7) + (turns > 11)


@kernel
def _write_prices(
    rules: Struct, state: Struct, market: Struct, own: Struct, wait: int, lead: int, prices: Struct
) -> None:
    """A seat that must wait finds the ship at one of the next `lead` berths, or a step further for each other seat."""
    clear(prices.within)
    clear(prices.cheap)
    free, budget = free_steps(rules, own), min(own.shells, _OUT_OF_REACH - 1)
    prices.berths = min(lead + 1, _MOST_BERTHS) if wait else 1
    for steps in range(1, min(BERTHS, free + prices.berths + budget)):
        line, fare = rules.facing[(state.ship + wait + steps) & (BERTHS - 1)], max(0, steps - free - (wait > 0))
        depths = depth_in_sight(market, line, budget + 1)
        for depth in range(min(depths, budget - fare + 1)):
            prices.within[fare + depth] |= 1 << line[depth]
        front, second = (depths > 0) << line[0], (depths > 1) << line[1]
        for berth in range(min(prices.berths, steps)):
            beyond = steps - berth - free
            prices.cheap[berth] |= front | second if beyond <= 0 else front * (beyond == 1 and budget > 0)


@kernel
def _on_offer(prices: Struct, spaces: int) -> tuple[int, int]:
    """The lowest price of one of these spaces, and from 0 to 3, how surely one will be cheap."""
    price, berths = _OUT_OF_REACH, 0
    for level in range(_OUT_OF_REACH - 1, -1, -1):
        price = level if spaces & prices.within[level] else price
    for berth in range(_MOST_BERTHS):
        berths += (spaces & prices.cheap[berth]) != 0
    return price, (berths > 0) + (2 * berths > prices.berths) + (berths == prices.berths)


@kernel
def _odds(rules: Struct, state: Struct, wanted: int) -> int:
    """The chance that a draw has a wanted shape, from 0 for none to `_ODDS` - 1."""
    tiles = 0
    for kind in range(rules.kind_count):
        tiles += state.pile[np.uint64(kind)] * ((rules.shapes[np.uint64(kind)] & wanted) != 0)
    return int(np.ceil(np.sqrt(np.float32(120 * tiles) / np.float32(max(1, state.tiles_left)))))


@kernel
def _palms_on_offer(rules: Struct, state: Struct) -> int:
    """They tell how rich the set is."""
    palms = 0
    for space in range(MARKET_SPACES):
        palms += rules.kinds[np.uint64(max(state.market[space], 0))].palms * (state.market[space] != NOTHING)
    return palms


@kernel
def _mark_needs(
    rules: Struct,
    state: Struct,
    own: Struct,
    survey: Struct,
    market: Struct,
    prices: Struct,
    wait: int,
    turns: int,
    sparse: Struct,
) -> None:
    stored, stage = 0 if own.stored == NOTHING else rules.shapes[own.stored], _stage(turns)
    free, near, far = within_reach(rules, own, 0), within_reach(rules, own, 1), within_reach(rules, own, 2)
    for index in range(survey.count):
        need = survey.needs[index]
        mark_pair(sparse, PATTERN_AND_HALVES, need.pattern, need.halves)
        mark_pair(sparse, PALMS_AT_STAKE, need.palms, need.is_last)
        mark_amount(sparse, POINTS_AT_STAKE, need.stake / 8)
        mark_pair(sparse, WREATHS_AND_BOATS_AT_STAKE, need.wreaths, total(own.board.boats, need.islands))
        mark_triple(sparse, EDGES_AND_HUT, need.loose_edges, need.has_hut, (beside(need.space) & survey.needed) != 0)
        mark_pair(sparse, TURNS_AND_NEEDS, turns, survey.count - 1)
        if need.islands:
            price, sureness = _on_offer(prices, spaces_with(market, need.enders))
            mark_triple(sparse, ENDER_PRICE, wait, price, sureness)
            fillers = spaces_with(market, need.fillers)
            mark_triple(sparse, FILLER_PRICE, wait, _on_offer(prices, fillers)[0], popcount(fillers))
            mark_pair(sparse, ENDER_ODDS, _odds(rules, state, need.enders), stage)
        if need.halves:
            closers = spaces_with(market, need.closers)
            price, sureness = _on_offer(prices, closers)
            mark_triple(sparse, CLOSER_PRICE, wait, price, sureness if price < _OUT_OF_REACH else popcount(closers))
            mark_pair(sparse, CLOSER_ODDS, _odds(rules, state, need.closers), stage)
        helps = int((stored & need.fillers) != 0) + int((stored & need.enders) != 0)
        mark_pair(sparse, STORED_HELPS, helps, (stored & need.closers) != 0)
        rowing = int(not free & need.space) + int(not near & need.space) + int(not far & need.space)
        mark_pair(sparse, ATOLL_AND_ROWING, (rules.atoll & need.space) != 0, rowing)
        end_part(sparse)


@kernel
def _mark_tile(rules: Struct, survey: Struct, role: int, kind: int, turns: int, sparse: Struct) -> None:
    tile, shapes = rules.kinds[kind], rules.shapes[kind]
    mark_pair(sparse, TILE_SHAPE, role, lowest_bit(shapes))
    mark_triple(sparse, TILE_USE, role, use_of(survey, shapes), _stage(turns))
    mark_triple(sparse, TILE_PALMS, role, tile.palms, tile.hut)
    mark_triple(sparse, TILE_CARGO, role, tile.boats, tile.shells)
    mark_scaled(sparse, TILE_POINTS, role, (tile.palms * (1 + tile.hut) + tile.boats + tile.shells) / 8)


@kernel
def _mark_take(
    rules: Struct, state: Struct, seat: Struct, survey: Struct, role: int, take: int, turns: int, sparse: Struct
) -> None:
    if space_of(take) == NO_SPACE or state.market[space_of(take)] == NOTHING or not turns:
        mark_pair(sparse, NO_TILE, role, _stage(turns))
    else:
        _mark_tile(rules, survey, role, state.market[space_of(take)], turns, sparse)
        mark_pair(sparse, TILE_GAIN, role, int(4 + 3 * gain_of(take)))
        mark_scaled(sparse, TILE_GAIN_AMOUNT, role, gain_of(take) / 4)
    mark_triple(sparse, TILE_PRICE, role, price_of(take), seat.shells - price_of(take))
    end_part(sparse)


@kernel
def _mark_takes(
    rules: Struct, state: Struct, market: Struct, seat: int, survey: Struct, turns: int, sparse: Struct
) -> None:
    own, sight = state.seats[seat], local_record(FORESIGHT)
    foresee(rules, state, market, seat, survey, sight)
    take, runner_up, reply = likely_takes(rules, state, market, own, sight)
    _mark_take(rules, state, own, survey, _TAKE, take, turns, sparse)
    _mark_take(rules, state, own, survey, _RUNNER_UP, runner_up, turns, sparse)
    _mark_take(rules, state, state.seats[sight.rival], sight.survey, _REPLY, reply, sight.turns, sparse)


@kernel
def _mark_rest(rules: Struct, state: Struct, seat: int, survey: Struct, wait: int, turns: int, sparse: Struct) -> None:
    own = state.seats[seat]
    board, (fewest_empty, most_shells, most_boats) = own.board, best_rivals(rules, state, seat)
    empty, kept, boats = rules.water & ~board.laid, kept_tiles(board), total(board.boats, survey.live)
    spaces, near_needs = empty & ~survey.needed, beside(survey.needed)
    while spaces:
        bit, spaces = lowest_bit(spaces), spaces & (spaces - 1)
        mark_triple(sparse, PLAIN_PATTERN, survey.patterns[bit], (rules.atoll >> bit) & 1, (near_needs >> bit) & 1)
    banked = palm_points(rules, board, kept, survey.with_hut) + WREATH_POINTS * whole_wreaths(board, kept)
    boat_bonus = rules.printed_boats + total(board.boats, kept) + total(board.boats, kept & rules.atoll)
    mark_amount(sparse, BANKED, (banked + popcount(kept)) / 8)
    mark_amount(sparse, BONUSES, ((own.shells >= most_shells) * own.shells + (boats >= most_boats) * boat_bonus) / 8)
    mark_amount(sparse, HOPED_FOR, turns * _palms_on_offer(rules, state) / 400)
    mark_one(sparse, EMPTY_COUNT, popcount(empty))
    mark_amount(sparse, EMPTY_AMOUNT, popcount(empty) / 16)
    mark_pair(sparse, TURNS_AND_RACE, turns, popcount(empty) - fewest_empty + 3)
    mark_one(sparse, IN_REACH, popcount(empty & within_reach(rules, own, 0)))
    mark_one(sparse, SHELLS, own.shells)
    mark_pair(sparse, SHELL_LEAD, own.shells - most_shells + 5, _stage(turns))
    mark_one(sparse, FREE_STEPS, free_steps(rules, own))
    mark_lead(sparse, BOAT_LEAD, boats - most_boats)
    mark_pair(sparse, SUPPLY_AND_PILE, state.supply, state.tiles_left // (1 + turns * rules.players // 2))
    mark_triple(sparse, WAIT_AND_END, wait, state.turns_left != NOTHING, state.phase == BOATING)
    mark_amount(sparse, PASSES, state.passes / rules.players)
    mark_one(sparse, PLAYERS, rules.players - 2)
    mark_triple(sparse, OPTIONS, rules.variant, rules.discards_laid, rules.rows_before)
    end_part(sparse)


@kernel
def inputs(rules: Struct, state: Struct, seat: int, sparse: Struct) -> None:
    own, survey, market, prices = (
        state.seats[seat],
        local_record(SURVEY),
        local_record(MARKET),
        local_record(_PRICE_LIST),
    )
    mover = state.mover + (state.player < 0 or state.phase == BOATING)
    mover = mover if mover < rules.players else 0
    wait = seat - mover + rules.players * (seat < mover)
    turns = turns_left(rules, state, seat, wait)
    write_survey(rules, own, survey)
    write_market(rules, state, market)
    if survey.count:
        _write_prices(rules, state, market, own, wait, free_steps(rules, state.seats[mover]), prices)
        _mark_needs(rules, state, own, survey, market, prices, wait, turns, sparse)
    _mark_rest(rules, state, seat, survey, wait, turns, sparse)
    if own.stored != NOTHING:
        _mark_tile(rules, survey, _STORED, own.stored, turns, sparse)
        end_part(sparse)
    if wait == 0 and turns:
        _mark_takes(rules, state, market, seat, survey, turns, sparse)
