"""The rules of Piece Maker: which moves are legal, and what they do. `docs/piecemaker.md` has them in words."""

import numpy as np

from piecemaker_env.engine.actions import (
    FIRST_DECLARE,
    FIRST_EXTRA,
    FIRST_PLACE,
    HOLD,
    UNHOLD,
    element_of,
    extra_of,
    placement,
)
from piecemaker_env.engine.board import fits, fitting_anchors, lay
from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import (
    CHOOSING,
    CHOOSING_EXTRA,
    DEALING_FIRST,
    DEALING_SECOND,
    DECLARING,
    DRAWING,
    ELEMENTS,
    FIRST_CARD_PILE,
    FIRST_SINGLE,
    LAYING_EXTRA,
    LAYING_HELD,
    LAYING_TAKEN,
    NOTHING,
    PIECE_PILE,
    SCORING,
    SINGLE_PILE,
    SLOTS,
    STAR,
)
from piecemaker_env.engine.scoring import count_chains, next_card_pile
from tilecore.jit import Array, Struct, kernel
from tilecore.kernels.bitboards import MAX_SIDE, ROW, list_byte
from tilecore.kernels.hooks import CHANCE, OVER

# What is legal


@kernel
def is_skipped(rules: Struct, state: Struct, seat: Struct) -> bool:
    for slot in range(SLOTS):
        if fits(rules, state.display[slot], seat.empty):
            return False
    return not fits(rules, seat.held, seat.empty)


@kernel
def _choices(rules: Struct, state: Struct, seat: Struct, actions: Array) -> int:
    count = 0
    for slot in range(SLOTS):
        kind = state.display[slot]
        actions[count] = slot
        count += kind != NOTHING if seat.held == NOTHING else fits(rules, kind, seat.empty)
    actions[count] = UNHOLD
    return count + fits(rules, seat.held, seat.empty)


@kernel
def _layings(rules: Struct, state: Struct, seat: Struct, actions: Array) -> int:
    piece, count = rules.kinds[np.uint16(state.hand)], 0
    for turns in range(piece.distinct_turns):
        anchors = fitting_anchors(piece.faces[turns], seat.empty)
        first, side = FIRST_PLACE + turns * rules.cells, rules.side
        for row in range(MAX_SIDE):
            count = list_byte(actions, count, (anchors >> (ROW * row)) & 0xFF, first + row * side)
    actions[count] = HOLD
    return count + (state.phase == LAYING_TAKEN and seat.held == NOTHING)


@kernel
def legal(rules: Struct, state: Struct, actions: Array) -> int:
    seat = state.seats[state.mover]
    if state.phase == CHOOSING:
        return _choices(rules, state, seat, actions)
    if state.phase == CHOOSING_EXTRA:
        count = 0
        for number in range(SINGLES_EACH):
            actions[count] = FIRST_EXTRA + number
            count += seat.extras[number] != NOTHING
        return count
    if state.phase == DECLARING:
        for element in range(ELEMENTS):
            actions[element] = FIRST_DECLARE + element
        return ELEMENTS
    return _layings(rules, state, seat, actions)


@kernel
def pile(rules: Struct, state: Struct) -> int:
    if state.phase == SCORING:
        return FIRST_CARD_PILE + state.card_pile
    return PIECE_PILE if state.phase == DRAWING else SINGLE_PILE


@kernel
def odds(rules: Struct, state: Struct, weights: Array) -> int:
    if state.phase == DRAWING:
        left, kinds = state.pieces[:], rules.piece_kinds
    elif state.phase == SCORING:
        left, kinds = state.cards[state.card_pile], rules.card_values[state.card_pile]
    else:
        left, kinds = state.singles[:], rules.single_kinds
    for kind in range(kinds):
        weights[kind] = left[kind]
    return kinds


# Whose turn comes next


@kernel
def _ask(state: Struct, mover: int, phase: int) -> None:
    state.player, state.mover, state.phase = mover, mover, phase


@kernel
def _ask_chance(state: Struct, mover: int, phase: int) -> None:
    state.player, state.mover, state.phase = CHANCE, mover, phase


@kernel
def _empty_slot(state: Struct) -> int:
    for slot in range(SLOTS):
        if state.display[slot] == NOTHING:
            return slot
    return NOTHING


@kernel
def _begin_turn(rules: Struct, state: Struct, mover: int) -> None:
    """Refill the display, then ask the first player from `mover` on who is not skipped."""
    for _ in range(rules.players):
        mover = mover if mover < rules.players else 0
        if state.pieces_left and _empty_slot(state) != NOTHING:
            return _ask_chance(state, mover, DRAWING)
        if not is_skipped(rules, state, state.seats[mover]):
            return _ask(state, mover, CHOOSING)
        mover += 1
    return _ask_chance(state, 0, DEALING_SECOND)


@kernel
def _go_on_scoring(rules: Struct, state: Struct, first: int) -> None:
    """Each seat in order declares its stars, then draws a card for each chain."""
    for mover in range(first, rules.players):
        seat = state.seats[mover]
        if seat.layers[STAR]:
            return _ask(state, mover, DECLARING)
        if state.phase != SCORING or mover != state.mover:
            count_chains(rules, seat, state.owed)
        state.card_pile = next_card_pile(rules, state)
        if state.card_pile != NOTHING:
            return _ask_chance(state, mover, SCORING)
    state.player = OVER
    return None


@kernel
def _go_on_with_extras(rules: Struct, state: Struct, first: int) -> None:
    for mover in range(first, rules.players):
        seat = state.seats[mover]
        if seat.empty and max(seat.extras[0], seat.extras[1]) != NOTHING:
            return _ask(state, mover, CHOOSING_EXTRA)
    return _go_on_scoring(rules, state, 0)


# What moves do


@kernel
def _deal(rules: Struct, state: Struct, kind: int) -> None:
    state.singles[kind] -= 1
    state.seats[state.mover].extras[int(state.phase == DEALING_SECOND)] = FIRST_SINGLE + kind
    if state.mover + 1 < rules.players:
        state.mover += 1
    elif state.phase == DEALING_FIRST:
        _begin_turn(rules, state, 0)
    else:
        _go_on_with_extras(rules, state, 0)


@kernel
def _pick_up(state: Struct, seat: Struct, action: int) -> None:
    if action < UNHOLD:
        state.hand, state.phase = state.display[action], LAYING_TAKEN
        state.display[action] = NOTHING
    elif action == UNHOLD:
        state.hand, state.phase = seat.held, LAYING_HELD
        seat.held = NOTHING
    else:
        state.hand, state.phase = seat.extras[extra_of(action)], LAYING_EXTRA
        seat.extras[extra_of(action)] = NOTHING


@kernel
def declare(seat: Struct, element: int) -> None:
    star = seat.layers[STAR] & -seat.layers[STAR]
    seat.layers[STAR] ^= star
    seat.layers[element] |= star


@kernel
def play(rules: Struct, state: Struct, move: int) -> None:
    mover = state.mover
    seat = state.seats[mover]
    if state.phase == DRAWING:
        state.display[_empty_slot(state)] = move
        state.pieces[move] -= 1
        state.pieces_left -= 1
        _begin_turn(rules, state, mover)
    elif state.phase == SCORING:
        seat.points += rules.card_points[state.card_pile, move]
        state.cards[state.card_pile, move] -= 1
        _go_on_scoring(rules, state, mover)
    elif state.player == CHANCE:
        _deal(rules, state, move)
    elif state.phase == DECLARING:
        declare(seat, element_of(move))
        _go_on_scoring(rules, state, mover)
    elif move < HOLD:
        _pick_up(state, seat, move)
    else:
        if move == HOLD:
            seat.held = state.hand
        else:
            turns, bit = placement(rules, move)
            lay(seat, rules.kinds[state.hand].faces[turns], bit)
        state.hand = NOTHING
        if state.phase == LAYING_EXTRA:
            _go_on_with_extras(rules, state, mover)
        else:
            _begin_turn(rules, state, mover + 1)
