"""Maori's art. Everything is drawn round the origin."""

import functools
import math
from typing import Any

from maori_env.engine.components import EDGES, WHOLE
from tilecore.drawing import svg
from tilecore.drawing.panels import badge
from tilecore.drawing.svg import Box

TILE = 72
_HALF = TILE // 2
_SQUARE = Box(-_HALF, -_HALF, TILE, TILE)
SEA = "#cfe8f0"
_DEEP, _SHALLOWS, _SAND, _GRASS = "#3a93c4", "#72c6dc", "#f3e0a8", "#b4d57a"
_WOOD, _DARK_WOOD = "#a9672f", "#5b3617"
_COAST = ((_SHALLOWS, 29), (_SAND, 25), (_GRASS, 20))  # Each band, and how far it reaches from the middle.
_MOST_IN_A_ROW = 3

_FRONDS = (
    "M0 0Q-6-8-12 1Q-6-2 0 0Q6-8 12 1Q6-2 0 0Q-2-10-10-8Q-4-5 0 0Q2-10 10-8Q4-5 0 0Q-8 0-7 8Q-4 3 0 0Q8 0 7 8Q4 3 0 0"
)
PALM = svg.line("M-1 12Q2 4 0-5", "#7a4a21", 2.6) + svg.shape(
    _FRONDS, "#1f7a3d", stroke="#1f7a3d", stroke_width=0.8, transform="translate(0 -5) scale(.82)"
)
HUT = (
    svg.shape("M-8 1H8V12H-8Z", "#e9b96e", stroke=_DARK_WOOD, stroke_width=0.8)
    + svg.shape("M-11 2L0-11L11 2Z", "#b5482a", stroke=_DARK_WOOD, stroke_width=0.8)
    + svg.shape("M-2.5 12V7Q0 3 2.5 7V12Z", _DARK_WOOD)
)
BOAT = svg.shape("M-1 2V-12Q7-7 8 2Z", "#fff", stroke=_DARK_WOOD, stroke_width=0.8) + svg.shape(
    "M-11 1Q-8 4 0 4T11 1Q9 9 0 9T-11 1Z", _WOOD, stroke=_DARK_WOOD, stroke_width=0.8
)
SHELL = svg.shape(
    "M-3 7L-2.5 5L-8-1Q-8-5-4.5-5.5Q0-9.5 4.5-5.5Q8-5 8-1L2.5 5L3 7Z", "#ffe6dc", stroke="#b5574a"
) + svg.line("M0 5V-6M-1 5L-4.5-4M1 5L4.5-4", "#d98b7b", 0.8)
SMALL_BOAT = (
    svg.circle(0, 0, 12.5, "#ffd23f", stroke=svg.INK, stroke_width=1.4)
    + svg.line("M4-8L-2 3", svg.INK, 1.6)
    + svg.shape("M-9.5-1Q0 3 9.5-1Q7 6.5 0 6.5T-9.5-1Z", svg.INK)
)
SHIP = (
    svg.shape("M-2 6L-8-16Q2-9 12-14Q9 0-2 6Z", "#e4572e", stroke=_DARK_WOOD)
    + svg.shape("M-19-1Q-16 7-6 7H8Q16 7 19 0Q18 14 6 14H-6Q-18 14-19-1Z", _DARK_WOOD)
    + svg.line("M-11 10.5H11", _SAND, 1.2, stroke_dasharray="1 3.4")
)
VOLCANO = (
    svg.shape("M-27 19Q-13 6-7-11H7Q13 6 27 19Q0 28-27 19Z", "#544a4a")
    + svg.shape("M-7-11H7L11 0L6-3L4 8L0-2L-5 4L-6-3L-10-2Z", "#f4602a")
    + "".join(svg.circle(x, y, radius, "#ece8e4") for x, y, radius in ((0, -17, 4), (5, -22, 5), (13, -25, 5.5)))
)


def _flowers(angles: range) -> str:
    """Blossoms on a ring round the origin. Angles are in degrees, clockwise from east."""
    points = [(11 * math.cos(math.radians(angle)), 11 * math.sin(math.radians(angle))) for angle in angles]
    petals = [svg.circle(x, y, 3.7, "#ff8fb8", stroke="#a3265a", stroke_width=0.7) for x, y in points]
    return "".join(petals + [svg.circle(x, y, 1.3, "#fff6b8") for x, y in points])


WREATH = _flowers(range(18, 360, 36))
_HALF_WREATH = _flowers(range(18, 180, 36))  # It hangs from the north edge.


def _shore(reach: int, sides_passed: int) -> list[tuple[float, float]]:
    """Cubic curves that lead clockwise from the north edge's land to the land so many sides further on."""
    near, bulge = reach - 1, reach + 1
    leaving = [(reach, -24), (near - 1, -20), (reach, -12)]
    if sides_passed == 1:
        return [(reach, -reach - 3), (reach + 3, -reach), (_HALF, -reach)]
    if sides_passed == 2:
        return [*leaving, (bulge + 1, -4), (bulge + 1, 4), (reach, 12), (near - 1, 20), (reach, 24), (reach, _HALF)]
    rounding = [(bulge + 2, reach * 0.3), (reach * 0.75, bulge), (0, reach)]
    if sides_passed == 3:
        return [*leaving, *rounding, (-14, near - 1), (-24, reach), (-_HALF, reach)]
    outward = [(reach, -_HALF), *leaving, *rounding]
    return [*leaving, *rounding, *((-x, y) for x, y in outward[-2::-1])]


def _outline(land: str, reach: int) -> str:
    """One band of a tile's coast. It crosses every edge at the same points, so that islands join."""
    if land == WHOLE:
        return (
            f"M{-reach} 0C{-reach - 2} {-reach * 0.7:g} {-reach * 0.4:g} {-reach - 1} 2 {1 - reach}"
            f"S{reach + 2} {-reach * 0.5:g} {reach} 3S{reach * 0.4:g} {reach + 1} -3 {reach - 1}"
            f"S{1 - reach} {reach * 0.4:g} {-reach} 0Z"
        )
    sides = [EDGES.index(edge) for edge in land]
    outline = ""
    for side, following in zip(sides, [*sides[1:], sides[0] + len(EDGES)], strict=True):
        points = [complex(*point) * 1j**side for point in [(reach, -_HALF), *_shore(reach, following - side)]]
        start, *curves = (f"{svg.number(point.real)} {svg.number(point.imag)}" for point in points)
        outline += f"{'L' if outline else 'M'}{start}C{' '.join(curves)}"
    return outline + "Z"


def _row(y: float, step: float, *symbols: tuple[str, int]) -> str:
    """Symbols side by side. When there are too many, each is drawn once with its count."""
    is_crowded = sum(count for _, count in symbols) > _MOST_IN_A_ROW
    if is_crowded:
        shown, step = [art + badge(8, 7, count, 10) * (count > 1) for art, count in symbols if count], 25
    else:
        shown = [art for art, count in symbols for _ in range(count)]
    # The middle one of three stands back, which leaves room for all.
    rises = (4, -7, 4) if len(shown) == _MOST_IN_A_ROW else (0, 0)
    placed = [(y + rises[index], (index - (len(shown) - 1) / 2) * step, art) for index, art in enumerate(shown)]
    return svg.group(*(svg.at(x, y, art) for y, x, art in sorted(placed)))


def _symbols(tile: dict[str, Any]) -> str:
    boats, shells = (BOAT, tile.get("boats", 0)), (SHELL, tile.get("shells", 0))
    if "land" not in tile:
        spread = 13 if boats[1] and shells[1] else 0
        return _row(-spread, 22, boats) + _row(spread, 19, shells)
    palms, hut = (PALM, tile.get("palms", 0)), (HUT, tile.get("hut", 0))
    step = 15 if palms[1] + hut[1] >= _MOST_IN_A_ROW else 21
    return _row(-7 if boats[1] or shells[1] else -1, step, palms, hut) + _row(21, 19, boats, shells)


def tile(face: dict[str, Any]) -> str:
    """A tile of the component file, already turned."""
    return _tile(**face)


@functools.lru_cache(maxsize=1024)  # A replay draws the same tiles in every frame.
def _tile(**face: Any) -> str:
    land = WHOLE if "volcano" in face else face.get("land")
    is_cramped = "wreath" in face and sum(face.get(key, 0) for key in ("palms", "hut", "boats", "shells")) > 2
    bands = _COAST[:2] if "volcano" in face else _COAST
    return "\n".join(
        [
            svg.rect(_SQUARE, _DEEP),
            *(svg.shape(_outline(land, reach), colour) for colour, reach in bands if land),
            svg.line("M-31-29q3 3 6 0q3 3 6 0M19 29q3 3 6 0q3 3 6 0", _SHALLOWS) * (not land),
            svg.rect(_SQUARE, "none", stroke="#fff", stroke_opacity=0.35, stroke_width=0.8),
            *(
                svg.at(0, 0, svg.at(0, -_HALF, _HALF_WREATH), turn=90 * EDGES.index(edge))
                for edge in face.get("wreath", "")
            ),
            VOLCANO if "volcano" in face else svg.at(0, 0, _symbols(face), scale=0.7 if is_cramped else 1),
        ]
    )


@functools.cache
def space(mark: str) -> str:
    """An empty space of a board, by its character in the component file."""
    if mark == "#":
        hills = "M-22-2l9-13l9 13M-8-8l5-6l9 12M0 20l9-13l9 13"
        return svg.rect(_SQUARE, "#d9cfb4") + svg.line(hills, "#b3a681", 1.6)
    water = svg.rect(_SQUARE, "#a9e6dc" if mark == "*" else SEA, stroke="#fff", stroke_width=1.2)
    return water + svg.text(0, 0, "x2", 17, "#2f8c7f") * (mark == "*")


COURSE = svg.line("M-2-4L2 0L-2 4", "#8fb9c9", 2)
DOUBLED = svg.circle(0, 0, 9, "#a9e6dc", stroke="#2f8c7f") + svg.text(0, 0, "x2", 11, "#14574d")
LOST = svg.rect(_SQUARE, "#fff", opacity=0.62)
PILE = "".join(svg.rect(Box(-9 + shift, -7 - shift, 15, 15), _DEEP, stroke="#fff", rx=2) for shift in (0, 2, 4))
