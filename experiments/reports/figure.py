"""The learning curves of several settings, as one SVG that can go in a paper.

A setting has a colour, a dash and a marker of its own, so any one of the three tells it from the others.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

from experiments.reports.axes import Axis, percent
from experiments.reports.charts import course
from experiments.shell.terminal import printable
from experiments.sweeps.results import Point
from tilecore.drawing import svg

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's.
_DASHES = ("none", "8 4", "2 3", "10 3 2 3", "4 4", "14 3 2 3 2 3")
_MARKERS = (
    "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0Z",
    "M-3.6-3.6h7.2v7.2h-7.2Z",
    "M0-5L4.8 3.6H-4.8Z",
    "M0-5.2L5.2 0L0 5.2L-5.2 0Z",
)
_INK, _GRID = "#000000", "#e4e4e4"
_PANEL_WIDTH, _PLOT_HEIGHT, _LEFT, _RIGHT = 440, 240, 62, 22
_FONT, _LINE, _LETTER = 13, 17, 7.6  # A letter's width is a generous guess, since the reader's font is not known.
_KEY, _MOST_MARKERS = 56, 5


class _Style(NamedTuple):
    place: int

    def line(self, path: str) -> str:
        dashes = _DASHES[self.place % len(_DASHES)]
        return svg.line(path, self.colour, 1.8, stroke_dasharray=dashes, stroke_linecap="butt")

    def marker(self, x: float, y: float) -> str:
        round_, shape = divmod(self.place, len(_MARKERS))
        fill = svg.PAPER if round_ % 2 else self.colour
        return svg.at(x, y, svg.shape(_MARKERS[shape], fill, stroke=self.colour, stroke_width=1.3))

    @property
    def colour(self) -> str:
        return _COLOURS[self.place % len(_COLOURS)]


def learning_curves(points: Sequence[Point], labels: Mapping[str, str], caption: str) -> str:
    """A panel for each opponent, above one legend. `labels` has what the legend says of each setting."""
    styles = {setting: _Style(place) for place, setting in enumerate(labels)}
    panels: dict[str, dict[str, list[Point]]] = {}
    for point in points:
        panels.setdefault(point.opponent, {}).setdefault(point.setting, []).append(point)
    columns = 2 if len(panels) > 1 else 1
    width = columns * _PANEL_WIDTH
    across = Axis([0, max((point.steps for point in points), default=1)], _LEFT, _PANEL_WIDTH - _RIGHT)
    titles = {opponent: _wrap(f"Against {opponent}", across.end - across.start) for opponent in panels}
    top = 14 + _LINE * max(map(len, titles.values()), default=0)
    height = top + _PLOT_HEIGHT + 50
    up = Axis([0, 1], top + _PLOT_HEIGHT, top, percent)
    parts = []
    for place, (opponent, curves) in enumerate(panels.items()):
        drawn = _axes(across, up, titles[opponent]), *_curves(curves, styles, across, up)
        parts.append(svg.at(place % columns * _PANEL_WIDTH, place // columns * height, *drawn))
    legend, y = _legend(labels, styles, width - _LEFT - _RIGHT, math.ceil(len(panels) / columns) * height + 12)
    lines = _wrap(caption if points else "No run has been measured yet.", width - _LEFT - _RIGHT)
    note = _lines(_LEFT, y + 4, lines, "start")
    return svg.document(width, y + _LINE * len(lines) + 4, "Learning curves", *parts, *legend, note)


def _axes(across: Axis, up: Axis, title: Sequence[str]) -> str:
    middle = (across.start + across.end) / 2
    return svg.group(
        _lines(middle, up.end - _LINE * len(title), title, "middle"),
        *(svg.line(course([(across.start, y), (across.end, y)]), _GRID) for y, _ in up.ticks()),
        svg.line(course([(across.start, up.end), (across.start, up.start), (across.end, up.start)]), _INK),
        *(svg.line(course([(x, up.start), (x, up.start + 4)]), _INK) for x, _ in across.ticks()),
        *(svg.text(across.start - 6, y, words, _FONT - 1, _INK, "end") for y, words in up.ticks()),
        *(svg.text(x, up.start + 14, words, _FONT - 1, _INK) for x, words in across.ticks()),
        svg.text(middle, up.start + 34, "Training steps", _FONT, _INK),
        svg.at(13, (up.start + up.end) / 2, svg.text(0, 0, "Win rate", _FONT, _INK), turn=-90),
    )


def _curves(curves: Mapping[str, Sequence[Point]], styles: Mapping[str, _Style], across: Axis, up: Axis) -> list[str]:
    bands, lines = [], []
    for setting, curve in curves.items():
        style = styles[setting]
        rim = [(across(point.steps), up(point.low)) for point in curve if point.low is not None]
        rim += [(across(point.steps), up(point.high)) for point in reversed(curve) if point.high is not None]
        if len(curve) == 1 and rim:  # A band would have no width.
            bands.append(svg.line(course(rim), style.colour, 6, stroke_opacity=0.25, stroke_linecap="butt"))
        elif rim:
            bands.append(svg.shape(course(rim) + "Z", style.colour, fill_opacity=0.16 if len(curves) < 4 else 0.09))
        placed = [(across(point.steps), up(point.win_rate)) for point in curve]
        lines += [style.line(course(placed)), *(style.marker(*at) for at in _spread(placed, style.place / len(styles)))]
    return [*bands, *lines]


def _spread(points: Sequence[tuple[float, float]], shift: float) -> list[tuple[float, float]]:
    """A few of the points, evenly spaced. Each setting's are shifted, so that markers seldom cover each other."""
    if len(points) <= _MOST_MARKERS:
        return list(points)
    start, span = points[0][0], points[-1][0] - points[0][0]
    wanted = (start + span * (place + 1 - shift) / _MOST_MARKERS for place in range(_MOST_MARKERS))
    return sorted({min(points, key=lambda point: abs(point[0] - x)) for x in wanted})


def _legend(labels: Mapping[str, str], styles: Mapping[str, _Style], width: float, y: float) -> tuple[list[str], float]:
    """In as many columns as fit, and the height at which it ends."""
    widest = _KEY + _LETTER * max((cell_len(printable(label)) for label in labels.values()), default=0)
    columns, entries, parts = max(1, int(width // widest)), list(labels.items()), []
    for first in range(0, len(entries), columns):
        for column, (setting, label) in enumerate(entries[first : first + columns]):
            x, style, lines = _LEFT + column * width / columns, styles[setting], _wrap(label, width / columns - _KEY)
            key = style.line(course([(x, y), (x + _KEY - 8, y)])), style.marker(x + _KEY - 16, y)
            parts.append(svg.group(*key, _lines(x + _KEY, y, lines, "start")))
        y += _LINE * len(lines) + 3
    return parts, y


def _lines(x: float, y: float, lines: Sequence[str], anchor: str) -> str:
    return svg.group(*(svg.text(x, y + row * _LINE, line, _FONT, _INK, anchor) for row, line in enumerate(lines)))


def _wrap(words: str, width: float) -> list[str]:
    """A spec or a path has no spaces, so a line may end after punctuation too."""
    cells, lines = int(width / _LETTER + 0.01), [""]
    for piece in _pieces(printable(words), cells):
        if cell_len((lines[-1] + piece).rstrip()) > cells:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _pieces(words: str, cells: int) -> Iterator[str]:
    for piece in re.split(r"(?<=[ /\\:,])(?=\S)", words):
        yield from chop_cells(piece, cells)
