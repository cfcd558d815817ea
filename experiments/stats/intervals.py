"""A share of wins with its interval, where the games of one deal are one sample."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy import special

CONFIDENCE = 0.95
PRIOR_DEALS = 0.5
"""Each side is credited with this many deals won outright, so that a sweep leaves some uncertainty."""


class Estimate(NamedTuple):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def critical_value(degrees_of_freedom: float) -> float:
    """How many standard errors an interval reaches to each side, by Student's t."""
    return float(special.stdtrit(max(degrees_of_freedom, 1), (1 + CONFIDENCE) / 2))


class Share:
    """Counts how often each result of a deal occurs, so its size does not grow with the games."""

    def __init__(self) -> None:
        self._deals: Counter[tuple[float, int]] = Counter()

    def add(self, wins: float, chances: int) -> None:
        self._deals[wins, chances] += 1

    def estimate(self) -> Estimate:
        """Wilson's interval, for as many independent games as would give the variance seen between deals."""
        if not self._deals:
            return Estimate(0.0, 0.0, 1.0)
        (wins, chances), counts = np.array(list(self._deals)).T, np.array(list(self._deals.values()))
        share, deals = counts @ wins / (counts @ chances), counts.sum()
        typical = counts @ chances / deals
        wins, chances = np.append(wins, [0, typical]), np.append(chances, [typical, typical])
        weights = np.append(counts, [PRIOR_DEALS, PRIOR_DEALS])
        centre = weights @ wins / (weights @ chances)
        variance = weights @ (wins - centre * chances) ** 2 / (weights @ chances) ** 2
        z2_over_n = critical_value(deals - 1) ** 2 * variance / (centre * (1 - centre))
        middle = (share + z2_over_n / 2) / (1 + z2_over_n)
        half_width = np.sqrt(z2_over_n * share * (1 - share) + z2_over_n**2 / 4) / (1 + z2_over_n)
        return Estimate(
            float(share), float(np.clip(middle - half_width, 0, share)), float(np.clip(middle + half_width, share, 1))
        )
