"""Piece Maker's component files: the board size, pieces, single tiles and score cards."""

from collections import Counter
from pathlib import Path
from typing import Any

from tilecore.formats.components import MAX_COUNT, MAX_KINDS, ComponentFormat, Entry, total_count
from tilecore.kernels.bitboards import MAX_SIDE

LETTERS = "FWTE*"
FEWEST_PLAYERS, MOST_PLAYERS = 2, 4
SINGLES_EACH = 2
MAX_CARD_PILES = 8
MAX_CARD_VALUES = 16
MAX_POINTS = 1000
_MAX_SHORTEST = 1_000_000


def _single(entry: Entry) -> dict[str, Any]:
    element = entry.text("element").upper()
    if element not in list(LETTERS):
        entry.refuse("element", f"must be one of {', '.join(LETTERS)}")
    return {"count": entry.integer("count", 0, MAX_COUNT), "element": element}


def _piece(entry: Entry, board_size: int) -> dict[str, Any]:
    rows = entry.rows("rows", LETTERS + ".", board_size)
    if set("".join(rows)) == {"."}:
        entry.refuse("rows", "has no cells")
    outer_lines = (rows[0], rows[-1], [row[0] for row in rows], [row[-1] for row in rows])
    if any(set(line) == {"."} for line in outer_lines):
        entry.refuse("rows", "an outer row or column is empty")
    return {"count": entry.integer("count", 0, MAX_COUNT), "rows": rows}


def _pile(entry: Entry, shorter: int) -> dict[str, Any]:
    shortest = entry.integer("shortest", 1, _MAX_SHORTEST)
    if shortest <= shorter:
        entry.refuse("shortest", f"must be greater than the {shorter} of the pile before")
    counts: Counter[int] = Counter()
    for card in entry.tables("cards", ("count", "points"), MAX_COUNT):
        counts[card.integer("points", 0, MAX_POINTS)] += card.integer("count", 0, MAX_COUNT)
    if len(counts) > MAX_CARD_VALUES:
        entry.fail(f"cards has {len(counts)} different values; the limit is {MAX_CARD_VALUES}")
    return {"shortest": shortest, "cards": [{"count": counts[points], "points": points} for points in sorted(counts)]}


def _parse(entry: Entry) -> dict[str, Any]:
    board_size = entry.integer("board_size", 1, MAX_SIDE)
    singles = [_single(single) for single in entry.tables("singles", ("count", "element"), MAX_KINDS)]
    pieces = [_piece(piece, board_size) for piece in entry.tables("pieces", ("count", "rows"), MAX_KINDS)]
    piles: list[dict[str, Any]] = []
    for pile in entry.tables("piles", ("shortest", "cards"), MAX_CARD_PILES):
        piles.append(_pile(pile, piles[-1]["shortest"] if piles else 0))
    entry.check_total("singles", singles)
    entry.check_total("pieces", pieces)
    entry.check_total("cards in the piles", [card for pile in piles for card in pile["cards"]])
    if not total_count(pieces):
        entry.fail("pieces: there are none")
    if (count := total_count(singles)) < SINGLES_EACH * FEWEST_PLAYERS:
        entry.fail(f"singles: each player needs {SINGLES_EACH} single tiles, and there are {count} in all")
    return {"board_size": board_size, "singles": singles, "piles": piles, "pieces": pieces}


FORMAT = ComponentFormat(
    "piecemaker", ("board_size", "singles", "piles", "pieces"), _parse, Path(__file__).parents[1] / "standard.toml"
)
