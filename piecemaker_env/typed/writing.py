"""Writing a Piece Maker position as TOML."""

from typing import Any

import numpy as np

from piecemaker_env.engine.components import LETTERS
from piecemaker_env.engine.layout import FIRST_SINGLE, NOTHING
from piecemaker_env.typed.schema import NO_CELL, PHASE_NAMES, piece_codes, single_codes
from tilecore import Game, State
from tilecore.compiled import compiled, component_data
from tilecore.formats.positions import EMPTY, GAME_OVER, aligned, write_position
from tilecore.jit import Array, Struct
from tilecore.kernels.bitboards import ROW, bits_of


def _code(game: Game, kind: int) -> str:
    if kind == NOTHING:
        return EMPTY
    return piece_codes(game).of(int(kind)) if kind < FIRST_SINGLE else single_codes(game).of(int(kind) - FIRST_SINGLE)


def _seat(game: Game, seat: Struct, *, has_score: bool) -> dict[str, Any]:
    side = range(component_data(game)["board_size"])
    letters = {bit: letter for letter, layer in zip(LETTERS, seat["layers"], strict=True) for bit in bits_of(layer)}
    return {
        "score": int(seat["points"]) if has_score else None,
        "hold": _code(game, seat["held"]),
        "extra": [_code(game, kind) for kind in seat["extras"]],
        "board": aligned([[letters.get(ROW * row + column, NO_CELL) for column in side] for row in side]),
    }


def _laid(rules: Struct, position: Struct) -> Array:
    """How many of each kind, of piece and then of single tile, are on the boards."""
    seats = position["seats"]
    seen = np.concatenate([position["display"], [position["hand"]], seats["held"], seats["extras"].ravel()])
    gone = np.concatenate([rules["piece_counts"] - position["pieces"], rules["single_counts"] - position["singles"]])
    return gone - np.bincount(seen[seen != NOTHING], minlength=len(gone))


def to_toml(state: State) -> str:
    game, position = state.game, state.position[0]
    rules, phase = compiled(game).rulebook[0], PHASE_NAMES[position["phase"]]
    laid, drawn = _laid(rules, position), rules["card_counts"] - position["cards"]
    cards = [np.repeat(rules["card_points"][pile], drawn[pile]).tolist() for pile in range(rules["card_piles"])]
    table = {
        "turn": int(position["mover"]),
        "phase": GAME_OVER if state.is_over else phase,
        "ended_in": phase if state.is_over else None,
        "hand": None if position["hand"] == NOTHING else _code(game, position["hand"]),
        "display": [_code(game, kind) for kind in position["display"]],
        "laid": piece_codes(game).of_all(laid[:FIRST_SINGLE]),
        "laid_singles": single_codes(game).of_all(laid[FIRST_SINGLE:]),
        "cards": cards if any(cards) else None,
    }
    seats = [_seat(game, seat, has_score=any(cards)) for seat in position["seats"][: game.players]]
    return write_position(game, table, seats)
