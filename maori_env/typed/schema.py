"""The keys of a Maori position, and the codes of its tiles."""

import functools
import re
from dataclasses import dataclass, field
from typing import Annotated

from maori_env.engine.components import MAX_SHELLS
from maori_env.engine.layout import (
    BERTHS,
    BOATING,
    LAYING_STORED,
    LAYING_TAKEN,
    REFILLING,
    REMOVING,
    SAILING,
    SETTING_UP,
    STARTING,
)
from maori_env.engine.tables import turned
from maori_env.view.text import tile_text
from tilecore import Game
from tilecore.compiled import compiled, component_data
from tilecore.formats.codes import Codes
from tilecore.formats.components import Count
from tilecore.formats.positions import GAME_OVER, Code, CodeList, Grid, OneOf
from tilecore.formats.schema import Between

PHASES = {
    "set up": SETTING_UP,
    "start": STARTING,
    "sail": SAILING,
    "place": LAYING_TAKEN,
    "place stored": LAYING_STORED,
    "remove": REMOVING,
    "boat": BOATING,
    "refill": REFILLING,
}
PHASE_NAMES = {phase: name for name, phase in PHASES.items()}
GAP, SMALL_BOAT, WATER, ATOLL, LAND = "?", "@", ".", "*", "#"
_SYMBOL = re.compile(r"~(?:[new]|s(?!\d))+|[pbs]\d|[neswoh]")  # An s with a number is shells, and without is south.


@dataclass(frozen=True)
class Seat:
    shells: Annotated[int, Between(0, MAX_SHELLS)] | None = None
    stored: Code = ""
    board: Grid = ""


@dataclass(frozen=True)
class Position:
    turn: Annotated[int, Between(0)] | None = None
    phase: Annotated[str, OneOf((*PHASES, GAME_OVER))] | None = None
    ended_in: Annotated[str, OneOf(("sail", "place", "place stored", "remove", "boat"))] | None = None
    ship: Annotated[int, Between(0, BERTHS - 1)] | None = None
    hand: Code = ""
    passes: Count | None = None
    market: Grid = ""
    discarded: CodeList = ""
    pile: Count | None = None
    seats: list[Seat] = field(default_factory=list)


def _fold(code: str) -> str:
    """A tile's symbols may come in any case and order."""
    symbols = _SYMBOL.findall(code := code.lower())
    return " ".join(sorted("".join(sorted(symbol)) for symbol in symbols)) if "".join(symbols) == code else code


@functools.lru_cache(maxsize=16)
def tile_codes(game: Game) -> Codes:
    tiles, kinds = component_data(game)["tiles"], compiled(game).rulebook[0]["kinds"]
    codes = [
        [tile_text(turned(tile, turns)) for turns in range(kind["distinct_turns"])]
        for tile, kind in zip(tiles, kinds, strict=False)
    ]
    return Codes("tile", codes, [tile["count"] for tile in tiles], _fold)


def printed_board(game: Game) -> list[str]:
    return component_data(game)["boards"][game.options["board"]]["rows"]
