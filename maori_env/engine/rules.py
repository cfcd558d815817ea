"""The rules of Maori: which moves are legal, and what they do. `docs/maori.md` has them in words."""

import numpy as np

from maori_env.engine.actions import (
    DISCARD,
    FIRST_PLACE,
    FIRST_START,
    PASS,
    UNSTORE,
    berth_of,
    boating_bit,
    choice_of,
    is_sailing,
    placement,
    removal_bit,
    sailing_action,
    steps_of,
)
from maori_env.engine.board import lay, lift, matching_shapes, matching_spaces, rowing_range, rowing_steps, total
from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import (
    ADVANCED,
    ANY_SHAPE,
    BASIC,
    BERTHS,
    BOATING,
    EXPERT,
    LAYING_STORED,
    LAYING_TAKEN,
    NOTHING,
    REFILLING,
    REMOVING,
    SAILING,
    SETTING_UP,
    STARTING,
    TURNS,
)
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.kernels.bitboards import Bitboard, around, list_bits, list_byte
from tilecore.kernels.hooks import CHANCE, OVER

PASSING_ROUNDS = 4
_BEFORE_THE_BACK = 0x7777_7777_7777_7777  # In `_tiles_in_sight`, every depth but the last.


# What things cost


@kernel
def free_steps(rules: Struct, seat: Struct) -> int:
    return rules.printed_boats + total(seat.board.boats, seat.board.laid)


@kernel
def sailing_price(rules: Struct, seat: Struct, action: int) -> int:
    steps, choice = steps_of(action), choice_of(action)
    return max(0, steps - free_steps(rules, seat)) + (choice if choice < UNSTORE else 0)


@kernel
def laying_price(rules: Struct, seat: Struct, bit: int) -> int:
    return rowing_steps(seat, around(1 << bit)) if seat.small_boat else 0


@kernel
def boating_price(rules: Struct, seat: Struct, bit: int) -> int:
    return 0 if rules.rows_before else rowing_steps(seat, 1 << bit)


# What is legal


@kernel
def within_reach(rules: Struct, seat: Struct, shells: int) -> Bitboard:
    """The spaces that the small boat allows a tile on, for at most this many shells."""
    if not seat.small_boat:
        return rules.water
    return around(rowing_range(seat, shells if rules.rows_before else 0))


@kernel
def can_lay(rules: Struct, seat: Struct, kind: int, shells: int) -> bool:
    tile, reach = rules.kinds[np.uint8(kind)], within_reach(rules, seat, shells)
    for turns in range(tile.distinct_turns):  # noqa: SIM110  (kernels cannot use generators)
        if matching_spaces(rules, seat.board, tile.faces[turns]) & reach:
            return True
    return False


@kernel
def removable(seat: Struct) -> Bitboard:
    return seat.board.laid & ~seat.small_boat


@kernel
def _layable_shapes(rules: Struct, seat: Struct, shells: int) -> int:
    return matching_shapes(seat.board, within_reach(rules, seat, shells) & rules.water & ~seat.board.laid)


@kernel
def _tiles_in_sight(rules: Struct, state: Struct, wanted: int) -> int:
    """The bit `MARKET_SIDE * berth + depth` for each tile that has a wanted shape, and that no volcano hides."""
    tiles = hidden = 0
    for space in range(MARKET_SPACES):
        kind = state.market[space]
        shapes, sightings = rules.shapes[np.uint8(max(kind, 0))], rules.sightings[space] if kind > NOTHING else 0
        tiles, hidden = tiles | (sightings if shapes & wanted else 0), hidden | (0 if shapes else sightings)
    for _ in range(MARKET_SIDE - 1):
        hidden |= (hidden & _BEFORE_THE_BACK) << 1
    return tiles & ~hidden


@kernel
def _within_rowing(rules: Struct, state: Struct, seat: Struct, actions: Array, count: int) -> int:
    """Keep the sailings that leave enough shells to row to a place for their tile."""
    kept, free = 0, free_steps(rules, seat)
    for action in actions[:count]:
        steps, choice = steps_of(action), choice_of(action)
        shells, is_kept = seat.shells - max(0, steps - free), True
        if choice == UNSTORE:
            is_kept = can_lay(rules, seat, seat.stored, shells)
        elif choice < UNSTORE:
            kind = state.market[rules.facing[(state.ship + steps) % BERTHS, choice]]
            is_kept = can_lay(rules, seat, kind, shells - choice)
        actions[kept] = action
        kept += is_kept
    return kept


@kernel
def _sailings(rules: Struct, state: Struct, seat: Struct, actions: Array) -> int:
    """Random play spends most of its time here, so it seldom branches."""
    free, shells, can_store = free_steps(rules, seat), seat.shells, seat.stored == NOTHING
    wanted = ANY_SHAPE if can_store else _layable_shapes(rules, seat, shells)
    can_unstore = not can_store and (rules.shapes[seat.stored] & wanted) != 0
    can_discard = removable(seat) != 0 if rules.discards_laid else not can_store
    others = (can_unstore << UNSTORE) | (can_discard << DISCARD) | (1 << PASS)
    in_sight, ship, count = _tiles_in_sight(rules, state, wanted), state.ship, 0
    for steps in range(1, min(BERTHS, free + shells) + 1):
        deepest = min(shells, free + shells - steps, MARKET_SIDE - 1)
        depths = (in_sight >> (MARKET_SIDE * ((ship + steps) % BERTHS))) & ((2 << deepest) - 1)
        count = list_byte(actions, count, depths | others, sailing_action(steps, 0))
    return _within_rowing(rules, state, seat, actions, count) if seat.small_boat and not can_store else count


@kernel
def _layings(rules: Struct, state: Struct, seat: Struct, actions: Array) -> int:
    tile = rules.kinds[state.hand]
    reach = within_reach(rules, seat, seat.shells)
    count = 0
    for turns in range(tile.distinct_turns):
        spaces = matching_spaces(rules, seat.board, tile.faces[turns]) & reach
        count = list_bits(actions, count, spaces, FIRST_PLACE + turns * rules.spaces, rules.space_of)
    actions[count] = rules.store
    return count + (state.phase == LAYING_TAKEN and seat.stored == NOTHING)


@kernel
def legal(rules: Struct, state: Struct, actions: Array) -> int:
    seat = state.seats[state.mover]
    if state.phase == SAILING:
        return _sailings(rules, state, seat, actions)
    if state.phase == STARTING:
        for berth in range(BERTHS):
            actions[berth] = FIRST_START + berth
        return BERTHS
    if state.phase == REMOVING:
        return list_bits(actions, 0, removable(seat), rules.first_remove, rules.space_of)
    if state.phase == BOATING:
        tiles = seat.board.laid if rules.rows_before else rowing_range(seat, seat.shells)
        return list_bits(actions, 0, tiles, rules.first_boat, rules.space_of)
    return _layings(rules, state, seat, actions)


@kernel
def odds(rules: Struct, state: Struct, weights: Array) -> int:
    for kind in range(rules.kind_count):
        weights[kind] = state.pile[kind]
    if state.phase == SETTING_UP:
        for kind in range(rules.kind_count):
            weights[kind] *= not rules.kinds[kind].volcano
    return rules.kind_count


# What moves do


@kernel
def _pay(state: Struct, seat: Struct, shells: int) -> None:
    seat.shells -= shells
    state.supply += shells


@kernel
def _next_turn(rules: Struct, state: Struct) -> None:
    state.mover = state.mover + 1 if state.mover + 1 < rules.players else 0
    state.player, state.phase, state.gap = state.mover, SAILING, NOTHING


@kernel
def _end_turn(rules: Struct, state: Struct, seat: Struct) -> None:
    if state.turns_left != NOTHING:
        state.turns_left -= 1
    elif seat.board.laid == rules.water:
        state.turns_left = rules.players - 1
    elif state.passes == PASSING_ROUNDS * rules.players:
        state.turns_left = 0

    if state.turns_left == 0:
        state.player = OVER
    elif state.gap != NOTHING and state.tiles_left:
        state.player, state.phase = CHANCE, REFILLING
    else:
        _next_turn(rules, state)


@kernel
def _draw(rules: Struct, state: Struct, kind: int) -> None:
    state.market[state.gap] = kind
    state.pile[kind] -= 1
    state.tiles_left -= 1
    if state.phase == REFILLING:
        _next_turn(rules, state)
    elif state.gap + 1 < MARKET_SPACES:
        state.gap += 1
    else:
        state.player, state.phase = state.mover, STARTING


@kernel
def _sail(rules: Struct, state: Struct, seat: Struct, action: int) -> None:
    _pay(state, seat, sailing_price(rules, seat, action))
    state.ship = (state.ship + steps_of(action)) % BERTHS
    choice = choice_of(action)
    state.passes = state.passes + 1 if choice == PASS else 0
    if choice < UNSTORE:
        state.gap = rules.facing[state.ship, choice]
        state.hand, state.phase = state.market[state.gap], LAYING_TAKEN
        state.market[state.gap] = NOTHING
    elif choice == UNSTORE:
        state.hand, state.phase = seat.stored, LAYING_STORED
        seat.stored = NOTHING
    elif choice == DISCARD and rules.discards_laid:
        state.phase = REMOVING
    elif choice == DISCARD:
        seat.stored = NOTHING


@kernel
def _place(rules: Struct, state: Struct, seat: Struct, action: int) -> None:
    turns, bit = placement(rules, action)
    tile = rules.kinds[state.hand]
    _pay(state, seat, laying_price(rules, seat, bit))
    _pay(state, seat, -min(tile.shells, state.supply))
    lay(seat.board, tile.faces[turns], bit)
    seat.tiles[bit] = state.hand * TURNS + turns
    if rules.variant == EXPERT or (rules.variant != BASIC and not seat.small_boat):
        seat.small_boat = 1 << bit


@kernel
def play(rules: Struct, state: Struct, move: int) -> None:
    seat = state.seats[state.mover]
    if state.player == CHANCE:
        _draw(rules, state, move)
        return
    if state.phase == STARTING:
        state.ship = berth_of(move)
        _next_turn(rules, state)
        return

    if is_sailing(move):
        _sail(rules, state, seat, move)
        if state.phase != SAILING:
            return
    elif move < rules.store:
        _place(rules, state, seat, move)
    elif move == rules.store:
        seat.stored = state.hand
    elif move < rules.first_boat:
        lift(seat.board, 1 << removal_bit(rules, move))
    else:
        bit = boating_bit(rules, move)
        _pay(state, seat, boating_price(rules, seat, bit))
        seat.small_boat = 1 << bit

    state.hand = NOTHING
    if rules.variant == ADVANCED and state.phase != BOATING and popcount(seat.board.laid) > 1:
        state.phase = BOATING
    else:
        _end_turn(rules, state, seat)
