"""Piece Maker's flat observation. Seats come in playing order, starting with the observer."""

from typing import Any

from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import LAYERS, NOTHING, PHASES, SCORING, SLOTS
from piecemaker_env.engine.tables import piece_box
from tilecore.jit import Array, Struct, kernel
from tilecore.kernels.encoding import write_plane, write_shares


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
def _write_piece(rules: Struct, kind: int, out: Array, start: int, cells: int) -> int:
    if kind != NOTHING:
        for layer in range(LAYERS):
            write_plane(out, start + layer * cells, rules.kinds[kind].faces[0].layers[layer], rules.piece_cell_of)
    return start + LAYERS * cells


@kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players, at = rules.players, 0
    for offset in range(players):
        for layer in range(LAYERS):
            write_plane(out, at, state.seats[(seat + offset) % players].layers[layer], rules.cell_of)
            at += rules.cells

    for slot in range(SLOTS):
        at = _write_piece(rules, state.display[slot], out, at, rules.piece_cells)
    at = _write_piece(rules, state.hand, out, at, rules.piece_cells)
    for offset in range(players):
        at = _write_piece(rules, state.seats[(seat + offset) % players].held, out, at, rules.piece_cells)
    for offset in range(players):
        for number in range(SINGLES_EACH):
            at = _write_piece(rules, state.seats[(seat + offset) % players].extras[number], out, at, 1)

    at = write_shares(out, at, state.pieces, rules.piece_counts, rules.piece_kinds)
    at = write_shares(out, at, state.singles, rules.single_counts, rules.single_kinds)
    for pile in range(rules.card_piles):
        at = write_shares(out, at, state.cards[pile], rules.card_counts[pile], rules.card_values[pile])

    out[at + state.phase] = 1
    at += PHASES
    out[at + (state.mover - seat) % players] = 1
    out[at + players + seat] = 1  # The end of the game goes in seat order.
    for offset in range(players):
        out[at + 2 * players + offset] = state.seats[(seat + offset) % players].points / max(1, rules.all_points)
    at += 3 * players
    for pile in range(rules.card_piles):
        out[at + pile] = state.owed[pile] / rules.cells
        out[at + rules.card_piles + pile] = state.phase == SCORING and state.card_pile == pile
