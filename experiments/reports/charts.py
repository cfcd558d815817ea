"""The reports' charts, as SVG."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence

from markupsafe import Markup

from experiments.reports.axes import Axis, compact
from tilecore.drawing import svg
from tilecore.drawing.svg import FADED_INK, INK, Box

Point = tuple[float, float]
_DATA, _BAND, GRID = "#1f6fb2", "#c9def0", "#e4e6e8"
_MOST_DOTS, _MOST_BARS = 40, 60


def course(points: Iterable[Point]) -> str:
    return "M" + "L".join(f"{svg.number(x)} {svg.number(y)}" for x, y in points)


def curve(
    title: str,
    points: Sequence[Point],
    *,
    band: Sequence[tuple[float, float, float]] = (),
    including: Sequence[float] = (),
    label: Callable[[float], str] = compact,
) -> Markup:
    """A value over a run's steps. `band` has steps with a low and a high value, and the axis holds `including`."""
    width, height = 520, 270
    across = Axis([0, *(steps for steps, _ in points)], 56, width - 22)
    values = [*including, *(value for _, value in points), *(bound for _, *bounds in band for bound in bounds)]
    up = Axis(values, height - 44, 12, label)
    placed = [(across(steps), up(value)) for steps, value in points]
    rim = [(across(steps), up(low)) for steps, low, _ in band]
    rim += [(across(steps), up(high)) for steps, _, high in reversed(band)]
    return Markup(
        svg.document(
            width,
            height,
            title,
            *(svg.line(course([(across.start, y), (across.end, y)]), GRID) for y, _ in up.ticks()),
            *(svg.text(across.start - 8, y, words, 12, FADED_INK, "end") for y, words in up.ticks()),
            *(svg.text(x, up.start + 14, words, 12, FADED_INK) for x, words in across.ticks()),
            svg.text((across.start + across.end) / 2, height - 10, "steps", 12, FADED_INK),
            svg.shape(course(rim) + "Z", _BAND, stroke=_BAND, stroke_width=2) if rim else "",
            svg.line(course(placed), _DATA, 2),
            *(svg.circle(x, y, 3, _DATA) for x, y in placed if len(placed) <= _MOST_DOTS),
        )
    )


class Strips:
    """Low charts on one horizontal axis, to go in the rows of a table."""

    _WIDTH = 480

    def __init__(self, values: Iterable[float], label: Callable[[float], str] = compact) -> None:
        self._axis = Axis(values, 24, self._WIDTH - 24, label)

    def ruler(self) -> Markup:
        labels = (svg.text(x, 10, words, 12, FADED_INK) for x, words in self._axis.ticks())
        return Markup(svg.document(self._WIDTH, 20, "The axis", *labels))

    def interval(self, estimate: tuple[float, float, float], reference: float) -> Markup:
        """A value between its low and high bounds, beside a line to compare it with."""
        value, low, high, fixed = map(self._axis, (*estimate, reference))
        return self._strip(
            34,
            "A value and its interval",
            svg.line(course([(fixed, 0), (fixed, 34)]), FADED_INK, stroke_dasharray="3 3"),
            svg.line(f"M{low:.1f} 12v10m0-5H{high:.1f}m0-5v10", _DATA, 2),
            svg.circle(value, 17, 4, _DATA),
        )

    def seeds(self, values: Iterable[float], mean: float, low: float | None, high: float | None) -> Markup:
        """A mean and its interval, if it has one, above a mark for each of the values."""
        bounds = [] if low is None or high is None else [(self._axis(low), 12), (self._axis(high), 12)]
        return self._strip(
            34,
            "Each seed, their mean and its interval",
            svg.line(course(bounds), _DATA, 2) if bounds else "",
            svg.circle(self._axis(mean), 12, 4, _DATA),
            *(svg.line(course([(x, 21), (x, 29)]), INK) for x in map(self._axis, values)),
        )

    def histogram(self, counts: Mapping[int, int], mean: float, span: int) -> Markup:
        """How often each integer occurs. Strips with the same `span` of values have bars of the same width."""
        height, step = 64, math.ceil(span / _MOST_BARS)
        bins: Counter[int] = Counter()
        for value, count in counts.items():
            bins[value - value % step] += count
        bars = []
        for first, count in bins.items():
            left, right = self._axis(first - 0.45), self._axis(first + step - 0.55)
            rise = max(1, (height - 8) * count / max(bins.values()))
            bars.append(svg.rect(Box(left, height - rise, right - left, rise), _DATA))
        middle = svg.line(course([(self._axis(mean), 3), (self._axis(mean), height)]), INK, 2)
        return self._strip(height, "A histogram and its mean", *bars, middle)

    def _strip(self, height: int, description: str, *parts: str) -> Markup:
        grid = (svg.line(course([(x, 0), (x, height)]), GRID) for x, _ in self._axis.ticks())
        return Markup(svg.document(self._WIDTH, height, description, *grid, *parts))
