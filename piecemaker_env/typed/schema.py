"""The keys of a Piece Maker position, and the codes of its pieces."""

import functools
from dataclasses import dataclass, field
from typing import Annotated

from piecemaker_env.engine.components import MAX_CARD_PILES
from piecemaker_env.engine.layout import (
    CHOOSING,
    CHOOSING_EXTRA,
    DEALING_FIRST,
    DEALING_SECOND,
    DECLARING,
    DRAWING,
    LAYING_EXTRA,
    LAYING_HELD,
    LAYING_TAKEN,
    SCORING,
)
from piecemaker_env.engine.tables import turned
from tilecore import Game
from tilecore.compiled import compiled, component_data
from tilecore.formats.codes import Codes
from tilecore.formats.components import MAX_COUNT, Count
from tilecore.formats.positions import GAME_OVER, Code, CodeList, Grid, OneOf
from tilecore.formats.schema import AtMost, Between

PHASES = {
    "first deal": DEALING_FIRST,
    "draw": DRAWING,
    "take": CHOOSING,
    "place": LAYING_TAKEN,
    "place held": LAYING_HELD,
    "second deal": DEALING_SECOND,
    "extra": CHOOSING_EXTRA,
    "place extra": LAYING_EXTRA,
    "declare": DECLARING,
    "score": SCORING,
}
PHASE_NAMES = {phase: name for name, phase in PHASES.items()}
NO_CELL = "."


@dataclass(frozen=True)
class Seat:
    score: Annotated[int, Between(0)] | None = None
    hold: Code = ""
    extra: CodeList = ""
    board: Grid = ""


@dataclass(frozen=True)
class Position:
    turn: Annotated[int, Between(0)] | None = None
    phase: Annotated[str, OneOf((*PHASES, GAME_OVER))] | None = None
    ended_in: Annotated[str, OneOf(("second deal", "place extra", "declare", "score"))] | None = None
    hand: Code = ""
    display: CodeList = ""
    laid: CodeList | None = None
    laid_singles: CodeList | None = None
    cards: Annotated[list[Annotated[list[Count], AtMost(MAX_COUNT)]], AtMost(MAX_CARD_PILES)] | None = None
    seats: list[Seat] = field(default_factory=list)


@functools.lru_cache(maxsize=16)
def piece_codes(game: Game) -> Codes:
    pieces, kinds = component_data(game)["pieces"], compiled(game).rulebook[0]["kinds"]
    codes = [
        ["/".join(turned(piece["rows"], turns)) for turns in range(kind["distinct_turns"])]
        for piece, kind in zip(pieces, kinds, strict=False)
    ]
    return Codes("piece", codes, [piece["count"] for piece in pieces])


@functools.lru_cache(maxsize=16)
def single_codes(game: Game) -> Codes:
    singles = component_data(game)["singles"]
    return Codes("single tile", [[single["element"]] for single in singles], [single["count"] for single in singles])
