"""A Maori position as text."""

from typing import Any

from maori_env.engine.components import MARKET_SIDE, WHOLE
from maori_env.engine.layout import BERTHS, NOTHING, TURNS
from maori_env.engine.notation import TASKS
from maori_env.engine.tables import turned
from tilecore import State
from tilecore.compiled import component_data
from tilecore.drawing.text import board_grid, grid, headline
from tilecore.jit import Struct
from tilecore.kernels.bitboards import ROW, bits_of

_KEY = (
    "Land: N E S W, or O for a whole island. p palms, h hut, b boats, s shells, ~ half wreaths, @ small boat, * atoll"
)


def tile_text(tile: dict[str, Any]) -> str:
    if "volcano" in tile:
        return "VOLCANO"
    counts = [f"{key[0]}{tile[key]}" for key in ("palms", "boats", "shells") if key in tile]
    wreath = "~" + tile["wreath"].lower() if "wreath" in tile else ""
    return "".join([tile.get("land", "").replace(WHOLE, "O"), *counts, "h" * ("hut" in tile), wreath]) or "water"


def _market(position: Struct, names: dict[int, str]) -> list[str]:
    berths = [f"<{berth}>" if berth == position["ship"] else str(berth) for berth in range(BERTHS)]
    top, right, bottom, left = (berths[start : start + MARKET_SIDE] for start in range(0, BERTHS, MARKET_SIDE))
    rows = position["market"].reshape(MARKET_SIDE, MARKET_SIDE).tolist()
    middle = [
        [west, *(names[kind] for kind in row), east] for west, row, east in zip(left[::-1], rows, right, strict=True)
    ]
    return grid([["", *top, ""], *middle, ["", *bottom[::-1], ""]])


def _board(seat: Struct, rows: list[str], tiles: list[dict[str, Any]]) -> list[str]:
    def space(bit: int, mark: str) -> str:
        if bit not in bits_of(seat["board"]["laid"]):
            return mark
        kind, turns = divmod(seat["tiles"][bit], TURNS)
        return "*" * (mark == "*") + tile_text(turned(tiles[kind], turns)) + "@" * (bit in bits_of(seat["small_boat"]))

    return board_grid(
        [[space(ROW * row + column, mark) for column, mark in enumerate(line)] for row, line in enumerate(rows)]
    )


def to_text(state: State) -> str:
    data, position = component_data(state.game), state.position[0]
    names = {NOTHING: "-", **{kind: tile_text(tile) for kind, tile in enumerate(data["tiles"])}}
    lines = [
        headline(state, TASKS.get(position["phase"], "")),
        f"Pile {position['tiles_left']}, supply {position['supply']} shells, in hand {names[position['hand']]}",
        *_market(position, names),
    ]
    for number, (seat, score) in enumerate(zip(position["seats"], state.scores(), strict=False)):
        lines += ["", f"Seat {number}: score {score}, {seat['shells']} shells, stored {names[seat['stored']]}"]
        lines += _board(seat, data["boards"][state.game.options["board"]]["rows"], data["tiles"])
    return "\n".join([*lines, "", _KEY])
