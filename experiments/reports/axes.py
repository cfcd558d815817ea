"""`Axis`: a range of values laid along a length, with round ticks."""

import math
from collections.abc import Callable, Iterable

_TICKS = 5


def compact(value: float) -> str:
    """25,000 as `25k`."""
    for unit, letter in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= unit:
            return f"{value / unit:.4g}{letter}"
    return f"{value:z.4g}"


def percent(share: float) -> str:
    return f"{100 * share:z.3g}%"


class Axis:
    """Calling it gives a value's place, from `start` for the lowest tick to `end` for the highest.

    A `tight` one ends at the highest value instead.
    """

    def __init__(
        self,
        values: Iterable[float],
        start: float,
        end: float,
        label: Callable[[float], str] = compact,
        *,
        tight: bool = False,
    ) -> None:
        known = list(values) or [0, 1]
        low, high = min(known), max(known)
        if math.isclose(low, high, rel_tol=1e-3, abs_tol=1e-12):
            margin = max(abs(low) / 10, 1e-12) if low else 1
            low, high = low - margin, high + margin
        rough = (high - low) / _TICKS
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * multiple for multiple in (1, 2, 5, 10) if unit * multiple >= rough * 0.999)
        self._ticks = [count * step for count in range(math.floor(low / step), math.ceil(high / step) + 1)]
        self._low, self._high = self._ticks[0], high if tight else self._ticks[-1]
        self.start, self.end, self._label = start, end, label

    def __call__(self, value: float) -> float:
        return self.start + (value - self._low) / (self._high - self._low) * (self.end - self.start)

    def ticks(self) -> list[tuple[float, str]]:
        """Each tick's place and label."""
        return [(self(tick), self._label(tick)) for tick in self._ticks if tick <= self._high]
