"""What the games' pictures share: a headline over equal panels for the table, each seat and a key."""

import math
from collections.abc import Sequence

from tilecore.compiled import compiled
from tilecore.drawing import svg
from tilecore.drawing.svg import FADED_INK, INK, Box
from tilecore.drawing.text import headline
from tilecore.kernels.bitboards import COLUMNS, ROW
from tilecore.kernels.hooks import MAX_ACTIONS
from tilecore.state import State, history, results

HEADER = 38
"""The height of a panel's title."""
LAST_MOVE = "#d81b60"
WELL = "#e9e5da"
_GAP, _HEADLINE = 10, 42
_PANEL, _PANEL_EDGE, _MOVER = "#f8f6f0", "#ddd8ca", "#22313b"


class Panels:
    """Two rows of panels. Its size depends on the game's options alone, so all frames of a film agree."""

    def __init__(self, players: int, width: int, height: int) -> None:
        columns = players // 2 + 1
        panels = [
            Box(_GAP + column * (width + _GAP), _HEADLINE + row * (height + _GAP), width, height)
            for row in range(2)
            for column in range(columns)
        ]
        self.key = panels.pop(columns) if players % 2 == 0 else None  # The key takes the panel left over.
        self.table, *self.seats = panels
        # Video encoders want even sides.
        self.width, self.height = (
            2 * math.ceil(side / 2) for side in (_GAP + columns * (width + _GAP), _HEADLINE + 2 * (height + _GAP))
        )

    def picture(self, state: State, task: str, key: Sequence[tuple[str, str]], *parts: str) -> str:
        """The parts on their panels. `key` pairs symbols, drawn round the origin, with their meanings."""
        title, last = headline(state, task), last_action_index(state)
        last_move = "" if last is None else f"Last move: {compiled(state.game).move_names[history(state)[last]]}"
        return svg.document(
            self.width,
            self.height,
            title,
            svg.text(_GAP + 4, _HEADLINE / 2, title, 18, anchor="start"),
            svg.text(self.width - _GAP - 4, _HEADLINE / 2, last_move, 15, LAST_MOVE, "end"),
            _panel(self.table, "Table"),
            *self._seat_panels(state),
            _key(self.key, key) if self.key else "",
            *parts,
        )

    def _seat_panels(self, state: State) -> list[str]:
        scores, winners = results(state)
        parts = []
        for seat, (panel, score) in enumerate(zip(self.seats, scores, strict=True)):
            has_won = state.is_over and seat in winners
            parts += [
                _panel(panel, f"Seat {seat}" + " wins" * has_won, stands_out=has_won or seat == state.player),
                svg.text(panel.x + panel.width - 14, panel.y + HEADER / 2, counted(score, "point"), 16, anchor="end"),
            ]
        return parts


class Grid:
    """A board of square cells, addressed by their bits, in the middle of an area."""

    def __init__(self, area: Box, rows: int, columns: int, side: int) -> None:
        self.rows, self.columns, self.side = rows, columns, side
        width, height = columns * side, rows * side
        self.box = area.part((area.width - width) // 2, (area.height - height) // 2, width, height)

    def cell(self, bit: int) -> Box:
        row, column = divmod(bit, ROW)
        return self.box.part(column * self.side, row * self.side, self.side, self.side)

    def coordinates(self) -> str:
        """The columns' letters above the board, and the rows' numbers on its left."""
        left, top = self.box.x - 11, self.box.y - 10
        return svg.group(
            *(svg.text(self.cell(n).centre[0], top, COLUMNS[n], 12, FADED_INK) for n in range(self.columns)),
            *(svg.text(left, self.cell(ROW * n).centre[1], n + 1, 12, FADED_INK) for n in range(self.rows)),
        )


def last_action_index(state: State) -> int | None:
    """Where in the history a player, and not chance, last moved."""
    return next((index for index in reversed(range(len(history(state)))) if history(state)[index] < MAX_ACTIONS), None)


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" + ("" if abs(count) == 1 else "s")


def turn_name(turns: int) -> str:
    return f"turned {90 * turns}°" if turns else "unturned"


def well(box: Box, name: str) -> str:
    """A named place beside a board, where a tile or a piece may lie."""
    return svg.text(box.centre[0], box.y - 11, name, 13, FADED_INK) + svg.rect(box, WELL, rx=6)


def badge(x: float, y: float, words: object, size: float = 11) -> str:
    """A number that stays legible on any art."""
    width = size * (0.75 + 0.55 * len(str(words)))
    box = Box(x - width / 2, y - 0.65 * size, width, 1.3 * size)
    return svg.rect(box, svg.PAPER, rx=0.65 * size, stroke=INK, stroke_width=0.6) + svg.text(x, y, words, size)


def mark(box: Box) -> str:
    """The frame round what the last move changed."""
    return svg.rect(box, "none", rx=4, stroke=LAST_MOVE, stroke_width=3)


def _panel(box: Box, title: str, *, stands_out: bool = False) -> str:
    edge, width = (_MOVER, 2) if stands_out else (_PANEL_EDGE, 1)
    frame = svg.rect(box, _PANEL, rx=10, stroke=edge, stroke_width=width)
    return frame + svg.text(box.x + 14, box.y + HEADER / 2, title, 16, anchor="start")


def _key(panel: Box, entries: Sequence[tuple[str, str]]) -> str:
    entries = [*entries, (mark(Box(-11, -11, 22, 22)), "The last move")]
    step = min(46, (panel.height - HEADER - 12) / len(entries))
    parts = [_panel(panel, "Key")]
    for row, (symbol, meaning) in enumerate(entries):
        y = panel.y + HEADER + (row + 0.5) * step
        parts += [svg.at(panel.x + 40, y, symbol), svg.text(panel.x + 74, y, meaning, 14, anchor="start")]
    return svg.group(*parts)
