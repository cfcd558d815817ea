"""Piece Maker's flat observation. Seats come in playing order, starting with the observer."""

from typing import Any

import numpy as np

from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import LAYERS, NOTHING, PHASES, SCORING, SLOTS
from piecemaker_env.engine.tables import piece_box
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.marks import dense_kernel
from tilecore.jit.stack import clear
from tilecore.kernels.encoding import put, share, write_full_planes, write_shares


def observation_shapes(players: int, data: dict[str, Any]) -> dict[str, tuple[int, ...]]:
    card_values = sum(len(pile["cards"]) for pile in data["piles"])
    return {
        "boards": (players * LAYERS, data["board_size"], data["board_size"]),
        "pieces": ((SLOTS + 1 + players) * LAYERS, *piece_box(data)),
        "extras": (players * SINGLES_EACH * LAYERS,),
        "piles": (len(data["pieces"]) + len(data["singles"]) + card_values,),
        "status": (PHASES + 3 * players + 2 * len(data["piles"]),),
    }


@kernel
def _write_piece(rules: Struct, kind: int, out: Array, start: int) -> None:
    """It writes as many cells for any piece, and zeros for none, since a branch would be hard to predict."""
    piece, value = rules.kinds[np.uint64(max(kind, 0))], np.float32(kind > NOTHING)
    for cell in range(rules.largest_piece):
        put(out, start + piece.observed[cell], value)


@dense_kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players, piece_size, pieces = rules.players, LAYERS * rules.piece_cells, 0
    for number in range(seat, seat + players):
        boards = state.seats[number - (players if number >= players else 0)].layers[:]
        pieces = write_full_planes(out, pieces, boards, rules.side, rules.side)
    clear(out[pieces:])

    for slot in range(SLOTS):
        _write_piece(rules, state.display[slot], out, pieces + slot * piece_size)
    _write_piece(rules, state.hand, out, pieces + SLOTS * piece_size)
    held = pieces + (SLOTS + 1) * piece_size
    extras = held + players * piece_size

    at = extras + players * SINGLES_EACH * LAYERS
    at = write_shares(out, at, state.pieces, rules.piece_counts, rules.piece_kinds)
    at = write_shares(out, at, state.singles, rules.single_counts, rules.single_kinds)
    for pile in range(rules.card_piles):
        for value in range(rules.card_values[pile]):  # Too few to be worth `write_shares`'s vector loop.
            left, full = state.cards[pile, value], rules.card_counts[pile, value]
            put(out, at, share(left, full))
            at += 1

    put(out, at + state.phase, 1.0)
    movers = at + PHASES
    put(out, movers + players + seat, 1.0)  # The end of the game goes in seat order.
    for number in range(players):
        own, offset = state.seats[number], number - seat + (players if number < seat else 0)
        _write_piece(rules, own.held, out, held + offset * piece_size)
        for extra in range(SINGLES_EACH):
            kind = own.extras[extra]
            if kind > NOTHING:
                layer = rules.kinds[np.uint64(kind)].first_layer
                put(out, extras + (offset * SINGLES_EACH + extra) * LAYERS + layer, 1.0)
        put(out, movers + offset, number == state.mover)
        if own.points:  # Division is slow, and until the end there is nothing to divide.
            put(out, movers + 2 * players + offset, own.points / max(1, rules.all_points))

    owed = movers + 3 * players
    for pile in range(rules.card_piles):
        if state.owed[pile]:
            put(out, owed + pile, state.owed[pile] / rules.cells)
    if state.phase == SCORING and state.card_pile > NOTHING:
        put(out, owed + rules.card_piles + state.card_pile, 1.0)
