"""Piece Maker's art: cells that differ by symbol as well as by colour, and score cards."""

import functools
from collections.abc import Mapping

from tilecore.drawing import svg
from tilecore.drawing.svg import Box
from tilecore.kernels.bitboards import ROW

CELL = 44
_JOINT = 1.5  # Half the gap between two cells that are not of one chain.
COLOURS = {"F": "#dd5435", "W": "#2f7fc8", "T": "#2f9463", "E": "#c7962f", "*": "#4b3f86"}
_SYMBOLS = {
    "F": svg.shape("M0-14Q8-7 6-1Q8-2 9-5Q14 9 3 13Q7 7 0 1Q-7 7-3 13Q-13 10-9-2Q-8 1-6 1Q-7-5-2-8Q0-10 0-14Z", "#fff"),
    "W": svg.line("M-12-7q4-5 8 0t8 0t8 0M-12 1q4-5 8 0t8 0t8 0M-12 9q4-5 8 0t8 0t8 0", "#fff", 2.6),
    "T": svg.shape("M0-14L7-5H4L11 7H2V13H-2V7H-11L-4-5H-7Z", "#fff"),
    "E": svg.shape("M-14 9L-8-3L-3-1L1-10L8-7L14 9Z", "#fff") + svg.line("M-3-1L-1 5M4-8L6 1", COLOURS["E"], 1.2),
    "*": svg.shape("M0-13L3.6-4.2L13-3.4L5.8 2.8L8 12L0 7L-8 12L-5.8 2.8L-13-3.4L-3.6-4.2Z", "#ffe07a"),
}
_SQUARE = Box(-CELL / 2, -CELL / 2, CELL, CELL)
EMPTY = svg.rect(_SQUARE.inset(_JOINT), "#e9e5da", rx=5)


@functools.cache
def cell(letter: str) -> str:
    """One cell, round the origin."""
    return svg.rect(_SQUARE.inset(_JOINT), COLOURS[letter], rx=5) + _SYMBOLS[letter]


def letters_of(rows: list[str]) -> dict[int, str]:
    """A piece's cells by their bits, with its bounding box on a1."""
    return {ROW * y + x: letter for y, line in enumerate(rows) for x, letter in enumerate(line) if letter != "."}


def _centre(bit: int) -> tuple[float, float]:
    return (bit % ROW + 0.5) * CELL, (bit // ROW + 0.5) * CELL


def cells(letters: Mapping[int, str]) -> str:
    """Cells from the origin to the right and down. Neighbours of one element run together, so chains show."""
    joints = []
    for bit, letter in letters.items():
        for step, width, height in ((1, 2, 1), (ROW, 1, 2), (ROW + 1, 2, 2)):
            block = {bit + step, bit + width - 1, bit + ROW * (height - 1)}
            if letter != "*" and all(letters.get(other) == letter for other in block):
                box = Box(bit % ROW * CELL, bit // ROW * CELL, width * CELL, height * CELL)
                joints.append(svg.rect(box.inset(_JOINT), COLOURS[letter], rx=5))
    return svg.group(*joints, *(svg.at(*_centre(bit), cell(letter)) for bit, letter in letters.items()))


def outline(bits: list[int], colour: str) -> str:
    """The border of some cells, placed as `cells` places them."""
    course = ""
    for bit in bits:
        x, y = bit % ROW * CELL, bit // ROW * CELL
        sides = {-ROW: f"M{x} {y}h", ROW: f"M{x} {y + CELL}h", -1: f"M{x} {y}v", 1: f"M{x + CELL} {y}v"}
        course += "".join(f"{start}{CELL}" for step, start in sides.items() if bit + step not in bits)
    return svg.line(course, "#fff", 6) + svg.line(course, colour, 3) if bits else ""


def piece_in(box: Box, rows: list[str], longest_side: int) -> str:
    """A piece in the middle of a box, at a scale that lets the largest piece fit."""
    scale = min(0.85, (box.width - 8) / (CELL * longest_side))
    x, y = box.centre
    return svg.at(
        x - len(rows[0]) * CELL * scale / 2, y - len(rows) * CELL * scale / 2, cells(letters_of(rows)), scale=scale
    )


def card(points: str, colour: str = svg.INK) -> str:
    """A score card, round the origin."""
    face = svg.rect(Box(-19, -22, 38, 44), "#fff", rx=5, stroke=colour, stroke_width=1.5)
    return face + svg.text(0, 0, points, min(18, 58 / len(points)), colour)
