"""Piece Maker's flat observation. Seats come in playing order, starting with the observer."""

from typing import Any

import numpy as np

from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import LAYERS, NOTHING, PHASES, SCORING, SLOTS
from piecemaker_env.engine.tables import piece_box
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.kernels.bitboards import MAX_SIDE, ROW, Bitboard
from tilecore.kernels.encoding import put, write_shares

_ROW_MASK = (1 << MAX_SIDE) - 1
_ROW_CELLS = ((np.arange(_ROW_MASK + 1)[:, None] >> np.arange(ROW)) & 1).astype(np.float32)
"""Each row of a bitboard, as floats."""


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
def _write_row(out: Array, start: int, board: Bitboard) -> None:
    """A bitboard's first row, in one vector store. Zeros spill past its end, so what follows is written later."""
    for column in range(ROW):
        put(out, start + column, _ROW_CELLS[board & _ROW_MASK, column])


@kernel
def _write_board(rules: Struct, seat: Struct, out: Array, start: int) -> int:
    side = popcount(rules.board & _ROW_MASK)
    for layer in range(LAYERS):
        board = seat.layers[layer]
        for row in range(MAX_SIDE):  # A constant number of passes is unrolled.
            if row == side:
                break
            _write_row(out, start, board >> (ROW * row))
            start += side
    return start


@kernel
def _layer_at(face: Struct, bit: int) -> int:
    found = 0
    for layer in range(1, LAYERS):
        found += layer * ((face.layers[layer] >> bit) & 1)
    return found


@kernel
def _write_piece(rules: Struct, kind: int, out: Array, start: int) -> None:
    if kind > NOTHING:
        face = rules.kinds[kind].faces[0]
        cells = face.cells
        while cells:
            bit = lowest_bit(cells)
            put(out, start + _layer_at(face, bit) * rules.piece_cells + rules.piece_cell_of[bit], 1.0)
            cells &= cells - 1


@kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players, piece_size, pieces = rules.players, LAYERS * rules.piece_cells, 0
    for number in range(seat, seat + players):
        pieces = _write_board(rules, state.seats[number - (players if number >= players else 0)], out, pieces)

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
            share: Any = np.float32(state.cards[pile, value]) / np.float32(max(1, rules.card_counts[pile, value]))
            put(out, at, share)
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
                layer = _layer_at(rules.kinds[kind].faces[0], 0)
                put(out, extras + (offset * SINGLES_EACH + extra) * LAYERS + layer, 1.0)
        put(out, movers + offset, number == state.mover)
        put(out, movers + 2 * players + offset, own.points / max(1, rules.all_points))

    owed = movers + 3 * players
    for pile in range(rules.card_piles):
        put(out, owed + pile, state.owed[pile] / rules.cells)
    if state.phase == SCORING and state.card_pile > NOTHING:
        put(out, owed + rules.card_piles + state.card_pile, 1.0)
