"""A game's charts, as SVG. They share their horizontal axis, which counts the moves."""

from collections.abc import Iterable, Sequence

import numpy as np
from markupsafe import Markup, escape

from experiments.reports.axes import Axis, percent
from experiments.reports.charts import GRID, course
from experiments.review.decisions import Decision, Review
from tilecore.drawing import svg
from tilecore.drawing.svg import FADED_INK, INK, Box
from tilecore.jit import Array

_COLOURS = ("#1f6fb2", "#e07b1a", "#009e73", "#cc79a7", "#22313b", "#56b4e9", "#8c6d1f", "#7b3fb3")
_LEAST_RANGE = 0.05


def seat_colour(seat: int) -> str:
    return _COLOURS[seat % len(_COLOURS)]


class Charts:
    def __init__(self, review: Review, mistakes: Sequence[Decision], width: int) -> None:
        self._review, self._mistakes, self._width = review, mistakes, width
        self._places = [*(decision.place for decision in review.decisions), len(review.record.moves)]
        # A short game is given room to spare, so that every tick is a whole move.
        self._across = Axis([0, max(self._places[-1], 5)], 46, width - 14, "{:.0f}".format, tight=True)

    def chances(self) -> Markup:
        """Each seat's chance of winning, before and after each move."""
        review, up = self._review, self._upright([0, 1], 260)
        counts = [*(place + step for place in self._places[:-1] for step in (0, 1)), self._places[-1]]
        chances = np.empty((len(counts), review.before.shape[1]))
        chances[::2], chances[1::2] = review.before, review.after
        marks = [self._mark(rank, one, up(one.win_chance)) for rank, one in enumerate(self._mistakes, 1)]
        return self._chart("Each seat's chance of winning", up, *self._lines(counts, chances, up), *reversed(marks))

    def losses(self) -> Markup:
        decisions = self._review.decisions
        up = self._upright([0, _LEAST_RANGE, *(decision.loss for decision in decisions)], 170)
        width = min(12.0, max(1.5, 0.8 * (self._across(1) - self._across(0))))
        bars = []
        for one in decisions:
            box = Box(self._across(one.place + 1) - width / 2, up(one.loss), width, up(0) - up(one.loss))
            bars.append(_explained(one, svg.rect(box, seat_colour(one.seat))))
        return self._chart("Each move's loss", up, *bars)

    def luck(self) -> Markup:
        """What the draws have given each seat so far."""
        totals = np.pad(self._review.luck.cumsum(axis=0), ((1, 0), (0, 0)))
        up = self._upright([-_LEAST_RANGE, _LEAST_RANGE, totals.min(), totals.max()], 190)
        return self._chart("Each seat's luck so far", up, *self._lines(self._places, totals, up))

    def _upright(self, values: Iterable[float], height: int) -> Axis:
        return Axis(values, height - 40, 12, percent)

    def _lines(self, counts: Sequence[int], values: Array, up: Axis) -> list[str]:
        return [
            svg.line(course(zip(map(self._across, counts), map(up, column), strict=True)), seat_colour(seat), 2)
            for seat, column in enumerate(values.T.tolist())
        ]

    def _mark(self, rank: int, mistake: Decision, y: float) -> str:
        x = self._across(mistake.place + 1)
        ring = svg.circle(x, y, 8, svg.PAPER, stroke=seat_colour(mistake.seat), stroke_width=2)
        return _explained(mistake, ring + svg.text(x, y, rank, 11, INK))

    def _chart(self, title: str, up: Axis, *parts: str) -> Markup:
        across = self._across
        return Markup(
            svg.document(
                self._width,
                up.start + 40,
                title,
                *(svg.line(course([(across.start, y), (across.end, y)]), GRID) for y, _ in up.ticks()),
                *(svg.text(across.start - 6, y, words, 12, FADED_INK, "end") for y, words in up.ticks()),
                *(svg.text(x, up.start + 16, words, 12, FADED_INK) for x, words in across.ticks()),
                svg.text((across.start + across.end) / 2, up.start + 31, "moves played", 12, FADED_INK),
                *parts,
            )
        )


def _explained(decision: Decision, mark: str) -> str:
    """A mark that names its move when it is pointed at, and shows it when it is clicked."""
    words = f"Move {decision.place + 1}: {decision.move}, by seat {decision.seat}, lost {decision.loss:.1%}"
    return svg.element("a", svg.element("title", str(escape(words))) + mark, href="#replay", data_place=decision.place)
