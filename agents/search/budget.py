"""`Budget`: how much to search for one move."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tilecore.checks import brief

MAX_SIMS = 100_000_000
MAX_MS = 3_600_000


def number_option(options: Mapping[str, str], key: str, kind: Callable[[str], Any], low: float, high: float) -> Any:
    """An option's value, or None if it is not given."""
    if key not in options:
        return None
    try:
        value = kind(options[key])
    except ValueError:
        value = math.nan
    if not low <= value <= high:
        what = "an integer" if kind is int else "a number"
        raise ValueError(f"the option {key} must be {what} from {low:,} to {high:,}, not {brief(options[key])}")
    return value


@dataclass(frozen=True)
class Budget:
    """How much to search for one move: a number of simulations, or a time."""

    sims: float
    seconds: float
    exploration: float | None

    @classmethod
    def from_options(cls, options: Mapping[str, str], default_sims: int, fewest_sims: int) -> "Budget":
        sims = number_option(options, "sims", int, fewest_sims, MAX_SIMS)
        ms = number_option(options, "ms", float, 0.01, MAX_MS)
        exploration = number_option(options, "c", float, 0, 1000)
        if sims is not None and ms is not None:
            raise ValueError("give the option sims or ms, not both")
        if ms is not None:
            return cls(math.inf, ms / 1000, exploration)
        return cls(default_sims if sims is None else sims, math.inf, exploration)
