"""Moves drawn on their position."""

from collections.abc import Sequence

from markupsafe import Markup

from experiments.pages.positions import picture
from tilecore import Choice, State
from tilecore.drawing import svg
from tilecore.game import has_drawing

_MARK = "#6a1bd1"
_GLOW = "filter:" + f" drop-shadow(0 0 3px {_MARK})" * 3


def _ways(state: State) -> dict[str, list[Choice]]:
    """What a person would click for each move: its step, if it has one, and then the move."""
    choices = state.game.choices(state) if has_drawing(state.game) else ()
    ways = {move.name: [step, move] for step in choices for move in step.then}
    return ways | {move.name: [move] for move in choices if not move.then}


def _marked(drawing: str, way: Sequence[Choice]) -> str:
    boxes = [svg.Box(*choice.box).inset(-3) for choice in way if choice.box]
    frames = [
        svg.rect(box, "none", rx=7, stroke=colour, stroke_width=width)
        for colour, width in ((svg.PAPER, 9), (_MARK, 5))
        for box in boxes
    ]
    inside, end, _ = drawing.rpartition("</svg>")
    *steps, move = way
    return inside + svg.group(*(step.preview for step in steps), svg.group(move.preview, style=_GLOW), *frames) + end


def _after(state: State, move: str) -> str:
    after = state.copy()
    after.play(move)
    return picture(after)


def pictures_of(state: State, moves: Sequence[str]) -> tuple[str, list[Markup]]:
    """What the pictures show, and one for each move. Unless all can be marked, they are of the positions after."""
    ways = _ways(state)
    if all(any(choice.box or choice.preview for choice in ways.get(move, ())) for move in moves):
        drawing = picture(state)
        return "Each move is marked in purple, on the position before it.", [
            Markup(_marked(drawing, ways[move])) for move in moves
        ]
    return "Each position is the one after the move.", [Markup(_after(state, move)) for move in moves]
