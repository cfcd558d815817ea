"""Piece Maker's component files: the board size, pieces, single tiles and score cards."""

from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

from tilecore.formats.components import MAX_COUNT, MAX_KINDS, ComponentFormat, ComponentSet, Count, Rows, check_total
from tilecore.formats.schema import AtMost, Between
from tilecore.kernels.bitboards import MAX_SIDE

LETTERS = "FWTE*"
FEWEST_PLAYERS, MOST_PLAYERS = 2, 4
SINGLES_EACH = 2
MAX_CARD_PILES = 8
MAX_CARD_VALUES = 16
MAX_POINTS = 1000


@dataclass(frozen=True)
class Single:
    count: Count
    element: Literal["F", "W", "T", "E", "*"]


def _shape(rows: list[str]) -> list[str]:
    if set("".join(rows)) == {"."}:
        raise ValueError("has no cells")
    if any(set(line) == {"."} for line in (rows[0], rows[-1], [row[0] for row in rows], [row[-1] for row in rows])):
        raise ValueError("an outer row or column is empty")
    return rows


@dataclass(frozen=True)
class Piece:
    count: Count
    rows: Annotated[list[str], Rows(LETTERS + "."), _shape]


@dataclass(frozen=True)
class Card:
    count: Count
    points: Annotated[int, Between(0, MAX_POINTS)]


def _by_value(cards: list[Card]) -> list[Card]:
    counts: Counter[int] = Counter()
    for card in cards:
        counts[card.points] += card.count
    if len(counts) > MAX_CARD_VALUES:
        raise ValueError(f"has {len(counts)} different values; the limit is {MAX_CARD_VALUES}")
    return [Card(counts[points], points) for points in sorted(counts)]


@dataclass(frozen=True)
class Pile:
    shortest: Annotated[int, Between(1, 1_000_000)]
    cards: Annotated[list[Card], AtMost(MAX_COUNT), _by_value]


@dataclass(frozen=True)
class PieceMakerSet(ComponentSet):
    board_size: Annotated[int, Between(1, MAX_SIDE)]
    singles: Annotated[list[Single], AtMost(MAX_KINDS)]
    piles: Annotated[list[Pile], AtMost(MAX_CARD_PILES)]
    pieces: Annotated[list[Piece], AtMost(MAX_KINDS)]

    def __post_init__(self) -> None:
        for index, piece in enumerate(self.pieces):
            if max(len(piece.rows), len(piece.rows[0])) > self.board_size:
                raise ValueError(f"pieces[{index}]: rows = {piece.rows}: too large for board_size {self.board_size}")
        for index, (shorter, shortest) in enumerate(pairwise(pile.shortest for pile in self.piles), 1):
            if shortest <= shorter:
                raise ValueError(f"piles[{index}]: shortest = {shortest}: must exceed the {shorter} of the pile before")
        check_total("cards in the piles", [card for pile in self.piles for card in pile.cards])
        if not check_total("pieces", self.pieces):
            raise ValueError("pieces: there are none")
        if (count := check_total("singles", self.singles)) < SINGLES_EACH * FEWEST_PLAYERS:
            raise ValueError(f"singles: each player needs {SINGLES_EACH} single tiles, and there are {count} in all")


FORMAT = ComponentFormat("piecemaker", PieceMakerSet, Path(__file__).parents[1] / "standard.toml")
