"""Maori's component files: tiles, boards and shells."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from tilecore.formats.components import MAX_KINDS, ComponentFormat, ComponentSet, Count, Rows, check_total
from tilecore.formats.schema import AtMost, Between

EDGES = "NESW"
WHOLE = "whole"
MARKET_SIDE = 4
MARKET_SPACES = MARKET_SIDE**2
FEWEST_PLAYERS, MOST_PLAYERS = 2, 5
MAX_SHELLS = 100
MAX_SYMBOLS = 9


def _edges(text: str, otherwise: str = "") -> str:
    letters = text.strip().upper()
    if not set(letters) <= set(EDGES):
        raise ValueError(f"an edge is one of {', '.join(EDGES)}{otherwise}")
    if len(set(letters)) < len(letters):
        raise ValueError("an edge is repeated")
    return "".join(edge for edge in EDGES if edge in letters)


def _land(text: str) -> str:
    return WHOLE if text.strip().lower() == WHOLE else _edges(text, f', or land is "{WHOLE}"')


@dataclass(frozen=True)
class Tile:
    count: Count
    land: Annotated[str, _land] = ""
    wreath: Annotated[str, _edges] = ""
    palms: Annotated[int, Between(0, MAX_SYMBOLS)] = 0
    boats: Annotated[int, Between(0, MAX_SYMBOLS)] = 0
    shells: Annotated[int, Between(0, MAX_SYMBOLS)] = 0
    hut: bool = False
    volcano: bool = False

    def __post_init__(self) -> None:
        for key, value in vars(self).items():
            if value and self.volcano and key not in ("count", "volcano"):
                raise ValueError(f"{key} = {value!r}: a volcano can have nothing else on it")
            if value and not self.land and key in ("palms", "hut"):
                raise ValueError(f"{key} = {value!r}: needs a tile with land")


@dataclass(frozen=True)
class Board:
    max_players: Annotated[int, Between(FEWEST_PLAYERS, MOST_PLAYERS)]
    rows: Annotated[list[str], Rows(".*#")]

    def __post_init__(self) -> None:
        if set("".join(self.rows)) == {"#"}:
            raise ValueError(f"rows = {self.rows}: has no water space")


@dataclass(frozen=True)
class Boards:
    ocean: Board | None = None
    atoll: Board | None = None


@dataclass(frozen=True)
class MaoriSet(ComponentSet):
    shells: Annotated[int, Between(0, MAX_SHELLS)]
    starting_shells: Annotated[int, Between(0, MAX_SHELLS)]
    printed_boats: Annotated[int, Between(1, MAX_SYMBOLS)]
    tiles: Annotated[list[Tile], AtMost(MAX_KINDS)]
    boards: Boards = field(default_factory=Boards)

    def __post_init__(self) -> None:
        check_total("tiles", self.tiles)
        if (found := sum(tile.count for tile in self.tiles if not tile.volcano)) < MARKET_SPACES:
            raise ValueError(f"the market needs {MARKET_SPACES} tiles that are not volcanoes, and there are {found}")
        if self.shells < FEWEST_PLAYERS * self.starting_shells:
            wanted = f"{FEWEST_PLAYERS} players with starting_shells = {self.starting_shells}"
            raise ValueError(f"shells = {self.shells}: too few for {wanted}")


FORMAT = ComponentFormat("maori", MaoriSet, Path(__file__).parents[1] / "standard.toml")
