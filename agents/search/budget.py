"""`Budget`: how much to search for one move."""

import math
from dataclasses import dataclass
from typing import Annotated

from tilecore.formats.schema import Between

MAX_SIMS = 100_000_000
MAX_MS = 3_600_000


@dataclass(frozen=True)
class Budget:
    """How much to search for one move: a number of simulations, or a time."""

    sims: float
    seconds: float
    exploration: float | None


@dataclass(frozen=True)
class SearchOptions:
    """The options in the spec of any bot that searches."""

    sims: Annotated[int, Between(0, MAX_SIMS)] | None = None
    ms: Annotated[float, Between(0.01, MAX_MS)] | None = None
    c: Annotated[float, Between(0, 1000)] | None = None

    def budget(self, default_sims: int) -> Budget:
        if self.ms is None:
            return Budget(default_sims if self.sims is None else self.sims, math.inf, self.c)
        if self.sims is not None:
            raise ValueError("give the option sims or ms, not both")
        return Budget(math.inf, self.ms / 1000, self.c)
