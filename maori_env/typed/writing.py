"""Writing a Maori position as TOML."""

from typing import Any

import numpy as np

from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import NOTHING, SETTING_UP, STARTING, TURNS
from maori_env.typed.schema import ATOLL, GAP, PHASE_NAMES, SMALL_BOAT, printed_board, tile_codes
from tilecore import Game, State
from tilecore.compiled import compiled
from tilecore.formats.positions import EMPTY, GAME_OVER, aligned, write_position
from tilecore.jit import Array, Struct
from tilecore.kernels.bitboards import ROW, bits_of


def _code(game: Game, kind: int) -> str | None:
    return None if kind == NOTHING else tile_codes(game).of(int(kind))


def _seat(game: Game, seat: Struct) -> dict[str, Any]:
    codes, board = tile_codes(game), [list(row) for row in printed_board(game)]
    for bit in bits_of(seat["board"]["laid"]):
        row, column = divmod(bit, ROW)
        tile = codes.of(*divmod(int(seat["tiles"][bit]), TURNS)) + SMALL_BOAT * (int(seat["small_boat"]) == 1 << bit)
        board[row][column] = ATOLL * (board[row][column] == ATOLL) + tile
    return {"shells": int(seat["shells"]), "stored": _code(game, seat["stored"]) or EMPTY, "board": aligned(board)}


def _market(game: Game, position: Struct) -> list[str]:
    spaces = [_code(game, kind) or EMPTY for kind in position["market"].tolist()]
    if position["gap"] != NOTHING and position["phase"] not in (SETTING_UP, STARTING):
        spaces[position["gap"]] = GAP
    return aligned([spaces[first : first + MARKET_SIDE] for first in range(0, len(spaces), MARKET_SIDE)])


def _discarded(game: Game, position: Struct) -> Array:
    """How many of each kind are neither in the pile nor on the table."""
    seats = position["seats"][: game.players]
    laid = [seat["tiles"][bits_of(seat["board"]["laid"])] // TURNS for seat in seats]
    seen = np.concatenate([position["market"], [position["hand"]], seats["stored"], *laid])
    gone = compiled(game).rulebook[0]["counts"] - position["pile"]
    return gone - np.bincount(seen[seen != NOTHING], minlength=len(gone))


def to_toml(state: State) -> str:
    game, position = state.game, state.position[0]
    phase = PHASE_NAMES[position["phase"]]
    table = {
        "turn": int(position["mover"]),
        "phase": GAME_OVER if state.is_over else phase,
        "ended_in": phase if state.is_over else None,
        "ship": None if position["ship"] == NOTHING else int(position["ship"]),
        "hand": _code(game, position["hand"]),
        "passes": int(position["passes"]) or None,
        "market": _market(game, position),
        "discarded": tile_codes(game).of_all(_discarded(game, position)),
    }
    return write_position(game, table, (_seat(game, seat) for seat in position["seats"][: game.players]))
