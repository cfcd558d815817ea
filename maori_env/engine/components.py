"""Maori's component files: tiles, boards and shells."""

from pathlib import Path
from typing import Any

from tilecore.formats.components import MAX_COUNT, MAX_KINDS, ComponentFormat, Entry, total_count
from tilecore.kernels.bitboards import MAX_SIDE

EDGES = "NESW"
WHOLE = "whole"
BOARDS = ("ocean", "atoll")
MARKET_SIDE = 4
MARKET_SPACES = MARKET_SIDE**2
FEWEST_PLAYERS, MOST_PLAYERS = 2, 5
MAX_SHELLS = 100
MAX_SYMBOLS = 9
_TILE_KEYS = ("count", "land", "wreath", "palms", "hut", "boats", "shells", "volcano")


def _edges(entry: Entry, key: str) -> str:
    letters = entry.text(key, "").upper()
    if key == "land" and letters == WHOLE.upper():
        return WHOLE
    if not set(letters) <= set(EDGES):
        entry.refuse(
            key, f"an edge is one of {', '.join(EDGES)}" + (f', or land is "{WHOLE}"' if key == "land" else "")
        )
    if len(set(letters)) < len(letters):
        entry.refuse(key, "an edge is repeated")
    return "".join(edge for edge in EDGES if edge in letters)


def _tile(entry: Entry) -> dict[str, Any]:
    written: dict[str, Any] = {
        **{key: _edges(entry, key) for key in ("land", "wreath")},
        **{key: entry.integer(key, 0, MAX_SYMBOLS, 0) for key in ("palms", "boats", "shells")},
        **{key: entry.flag(key) for key in ("hut", "volcano")},
    }
    symbols = {key: value for key, value in written.items() if value}
    for key in symbols:
        if "volcano" in symbols and key != "volcano":
            entry.refuse(key, "a volcano can have nothing else on it")
        if key in ("palms", "hut") and "land" not in symbols:
            entry.refuse(key, "needs a tile with land")
    return {"count": entry.integer("count", 0, MAX_COUNT), **symbols}


def _board(entry: Entry) -> dict[str, Any]:
    rows = entry.rows("rows", ".*#", MAX_SIDE)
    if set("".join(rows)) == {"#"}:
        entry.refuse("rows", "has no water space")
    return {"max_players": entry.integer("max_players", FEWEST_PLAYERS, MOST_PLAYERS), "rows": rows}


def _parse(entry: Entry) -> dict[str, Any]:
    tiles = [_tile(tile) for tile in entry.tables("tiles", _TILE_KEYS, MAX_KINDS)]
    entry.check_total("tiles", tiles)
    if (takeable := total_count([tile for tile in tiles if "volcano" not in tile])) < MARKET_SPACES:
        entry.fail(f"tiles: the market needs {MARKET_SPACES} tiles that are not volcanoes, and there are {takeable}")
    shells = entry.integer("shells", 0, MAX_SHELLS)
    starting_shells = entry.integer("starting_shells", 0, MAX_SHELLS)
    if shells < FEWEST_PLAYERS * starting_shells:
        entry.refuse("shells", f"too few for {FEWEST_PLAYERS} players with starting_shells = {starting_shells}")
    boards = entry.table("boards", BOARDS)
    return {
        "shells": shells,
        "starting_shells": starting_shells,
        "printed_boats": entry.integer("printed_boats", 1, MAX_SYMBOLS),
        "tiles": tiles,
        "boards": {name: _board(boards.table(name, ("max_players", "rows"))) for name in BOARDS if name in boards},
    }


FORMAT = ComponentFormat(
    "maori",
    ("shells", "starting_shells", "printed_boats", "tiles", "boards"),
    _parse,
    Path(__file__).parents[1] / "standard.toml",
)
