"""What a search is given: its budget, the parts that it is made of, and the numbers that tune them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from agents.search.evaluators import GREEDY_ROLLOUTS, RANDOM_ROLLOUTS, Evaluator
from agents.search.root import BY_SELECTION, HALVING, RootStrategy
from agents.search.selection import PUCT, UCB1, Selection
from agents.search.tree import SEARCH
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.formats.schema import Between
from tilecore.jit import Array, Engine
from tilecore.kernels.batches import NO_ACTION
from tilecore.kernels.hooks import MAX_ACTIONS

MAX_SIMS = 100_000_000
MAX_MS = 3_600_000


@dataclass(frozen=True)
class Budget:
    """How much to search for one move: a number of simulations, or a time."""

    sims: float
    seconds: float
    exploration: float | None
    threads: int = 1


@dataclass(frozen=True)
class SearchOptions:
    """The options in the spec of any bot that searches."""

    sims: Annotated[int, Between(0, MAX_SIMS)] | None = None
    ms: Annotated[float, Between(0.01, MAX_MS)] | None = None
    c: Annotated[float, Between(0, 1000)] | None = None

    def __post_init__(self) -> None:
        if self.sims is not None and self.ms is not None:
            raise ValueError("give the option sims or ms, not both")

    def budget(self, default_sims: int) -> Budget:
        if self.ms is None:
            return Budget(default_sims if self.sims is None else self.sims, math.inf, self.c)
        return Budget(math.inf, self.ms / 1000, self.c)


@dataclass(frozen=True)
class Parameters:
    evaluator: Evaluator
    selection: Selection
    root: RootStrategy
    exploration: float
    width: int = MAX_ACTIONS
    """The most moves that a node considers."""
    window: float = math.inf
    """It considers none that lags further than this."""
    temperature: float = 1.0
    """The lag that makes a prior e times smaller."""
    prior_visits: float = 0.0
    """At the root, the evaluator's first opinion counts as this many simulations."""
    takes_wins: bool = False
    """Whether a node that finds a win on the spot tries nothing else."""
    horizon: int = 0
    """Turns of a network's play before it values a leaf."""
    rollout_width: int = MAX_ACTIONS
    """The moves that it tries in each, chosen by greedy."""
    follow_ups: int = MAX_ACTIONS
    """The ways that it tries to complete an opening, likewise."""
    slack: float = math.inf
    """It tries no more ways if the first two lag further than this behind the best move so far."""
    root_width: int = MAX_ACTIONS
    """The actions that the rollout search lists at its root, and the ways to complete each."""
    nested_shortlist: int = MAX_ACTIONS
    """The moves that a nested turn within its rollouts tries."""
    nested_width: int = 1
    """The most of those that it compares by rollouts of their own."""
    nested_window: float = math.inf
    """It compares none that lags further than this."""
    typical_error: float = 1.0
    """Of the network's value of a move beside its rivals', as far as one segment of a rollout can show it."""
    chance_weight: float = 0.0
    """What a move's chance of winning counts for there, beside its value, at even odds."""
    win_weight: float = 1.0
    """A result is worth this times the `win` reward."""
    margin_weight: float = 0.0
    """A typical margin adds this."""
    prior_weight: float = 0.0
    """What a typical difference in greedy's worth counts for."""
    inputs: Callable[..., None] | None = None
    """The kernel that the network reads, if that is not the game's `inputs`."""

    def engine(self, game: Game) -> Engine:
        """The game's kernels, with these parts in place of the search's hooks."""
        parts = {**self.evaluator._asdict(), **self.selection._asdict(), **self.root._asdict()}
        return compiled(game).engine.extended(**parts, **({"inputs": self.inputs} if self.inputs else {}))

    def record(self, game: Game) -> Array:
        """A `SEARCH` record for this game, `(1,)`."""
        search = np.zeros(1, SEARCH)
        for name in set(vars(self)) & set(SEARCH.names or ()):
            search[name] = getattr(self, name)
        search["point_weight"] = self.margin_weight / compiled(game).setup.typical_margin
        search["worth_weight"] = self.prior_weight / compiled(game).setup.typical_worth
        search["headroom"], search["protected"] = MAX_ACTIONS, NO_ACTION
        search["private_follow_ups"] = compiled(game).setup.private_follow_ups and self.slack < math.inf
        if not compiled(game).supplies("worths"):  # Nothing says which moves to leave out.
            for name in ("root_width", "rollout_width", "nested_shortlist", "follow_ups"):
                search[name] = MAX_ACTIONS
            search["slack"] = math.inf
        return search


UCT = Parameters(RANDOM_ROLLOUTS, UCB1, BY_SELECTION, exploration=1.4, takes_wins=True)
GREEDY_MCTS = Parameters(
    GREEDY_ROLLOUTS,
    PUCT,
    HALVING,
    exploration=0.5,
    width=8,
    window=0.4,
    temperature=0.1,
    prior_visits=8,
    win_weight=0.25,
    margin_weight=1.0,
    prior_weight=0.1,
)
