"""The search as a bot: its budget, and how the budget is spent at the root."""

import dataclasses
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from agents.base import Agent, Rating, check_options, ratings
from agents.search import greedy, plain
from agents.search.tree import NO_NODE, NODE, ROOT, SEARCH, grow
from tilecore import Game, State
from tilecore.checks import brief, check_choice
from tilecore.hooks import MAX_ACTIONS
from tilecore.jit import Array
from tilecore.rng import new_rng

MAX_SIMS = 100_000_000
MAX_MS = 3_600_000
MAX_NODES = 4_194_304  # 128 MB. A full tree stops growing, and the search goes on.
_LONGEST_CALL_SECONDS = 0.05  # Compiled code does not see Ctrl-C.
_NO_NETWORK = np.zeros((0, 0), np.float32)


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


@dataclass(frozen=True)
class Style:
    """How a guide searches. Most fields are those of `tree.SEARCH`."""

    guide: ModuleType
    exploration: float
    width: int = MAX_ACTIONS
    window: float = math.inf
    temperature: float = 1.0
    horizon: int = 0
    rollout_width: int = MAX_ACTIONS
    follow_ups: int = MAX_ACTIONS
    win_weight: float = 1.0
    margin_weight: float = 0.0
    """For a typical margin."""
    guess_weight: float = 0.0
    """For a typical worth."""
    trust: float = 0.0
    """At the root, a guess counts as this many simulations."""

    def record(self, game: Game) -> Array:
        """A `SEARCH` record for this game."""
        search = np.zeros(1, SEARCH)
        for name in set(vars(self)) & set(SEARCH.names or ()):
            search[name] = getattr(self, name)
        search["point_weight"] = self.margin_weight / game._spec.typical_margin
        search["worth_weight"] = self.guess_weight / game._spec.typical_worth
        search["is_plain"] = self.guide is plain
        if not game._supplies("worths"):  # Nothing says which moves to leave out.
            search["rollout_width"] = search["follow_ups"] = MAX_ACTIONS
        return search


PLAIN = Style(plain, exploration=1.4)
GREEDY = Style(
    greedy,
    exploration=0.5,
    width=8,
    window=0.4,
    temperature=0.1,
    win_weight=0.25,
    margin_weight=1.0,
    guess_weight=0.1,
    trust=8,
)


class Searcher(Agent):
    """Weights are shares of the simulations, and values the mover's expected result."""

    def __init__(self, budget: Budget, seed: int | None) -> None:
        self._budget = budget
        self._game: Game | None = None
        self._nodes = np.empty(0, NODE)
        self.reset(seed)

    def _prepare(self, game: Game) -> tuple[Style, Array]:
        """The style and the network for a game, or a `ValueError` if the bot cannot play it."""
        raise NotImplementedError

    def reset(self, seed: int | None = None) -> None:
        self._rng = new_rng(seed)

    def check(self, game: Game) -> None:
        if game is not self._game:
            style, self._network = self._prepare(game)
            if self._budget.exploration is not None:
                style = dataclasses.replace(style, exploration=self._budget.exploration)
            self._style, self._search, self._game = style, style.record(game), game
            self._grow = game._engine.extended(style.guide.guess, style.guide.evaluate)[grow]
            most_nodes = (self._budget.sims + 1) * (game.num_actions + 1) + 2 * MAX_ACTIONS
            self._nodes = np.empty(int(min(most_nodes, MAX_NODES)), NODE)
            self._search["size"] = 1
            self._run(game.new(), _BY_UCB, 0)  # Compiles now, and not on a move's clock.

    def act(self, state: State) -> int:
        children, weights, values = self._think(state, every_move=False)
        return int(children["move"][np.lexsort((values, weights))[-1]])

    def analyse(self, state: State) -> dict[int, Rating]:
        children, weights, values = self._think(state, every_move=True)
        return ratings(children["move"], weights, values)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what `check` makes again, the tree above all."""
        made = ("_style", "_search", "_grow", "_network", "_nodes")
        return {**{key: value for key, value in vars(self).items() if key not in made}, "_game": None}

    def _think(self, state: State, *, every_move: bool) -> tuple[Array, Array, Array]:
        """The root's children after the search, each one's weight, and each one's value."""
        self._check_turn(state)
        search, style = self._search, self._style
        search["rng"], search["size"] = self._rng, 0
        began = time.perf_counter()
        search["width"], search["window"] = (MAX_ACTIONS, math.inf) if every_move else (style.width, style.window)
        best_guess = self._run(state, _BY_UCB, 0)
        search["width"], search["window"] = style.width, style.window
        children = self._nodes[ROOT + 1 : search["size"].item()]
        considered = np.flatnonzero(children["lag"][: style.width] <= style.window)
        if self._budget.sims and (len(considered) > 1 or every_move):
            if style.guide is plain:
                self._spend(state, _BY_UCB, self._budget.sims, began + self._budget.seconds)
            else:
                self._halve(state, children, considered, began)
        self._rng = search["rng"].copy()
        if not children["visits"].any():
            return children, np.arange(len(children)) == 0, best_guess - children["lag"]
        return children, children["visits"], self._values(children)

    def _values(self, children: Array) -> Array:
        visits, trust = children["visits"], self._style.trust + 1e-9
        guesses = children["total"].sum() / max(1, visits.sum()) - children["lag"]
        return (children["total"] + trust * guesses) / (visits + trust)

    def _halve(self, state: State, children: Array, contenders: Array, began: float) -> None:
        """Successive halving: each stage gets an equal share of the budget, and the worse half drops out."""
        budget = self._budget
        contenders = contenders[: int(min(len(contenders), max(1, budget.sims / 2)))]
        stages, sims_left = max(1, math.ceil(math.log2(len(contenders)))), budget.sims
        for stage in range(stages):
            sims = (
                min(sims_left, max(len(contenders), sims_left / (stages - stage))) if sims_left < math.inf else math.inf
            )
            deadline = began + budget.seconds * (stage + 1) / stages
            sims_left -= self._spend(state, contenders + ROOT + 1, sims, deadline)
            ranked = contenders[np.argsort(-self._values(children)[contenders], kind="stable")]
            contenders = ranked[: -(-len(ranked) // 2)]

    def _spend(self, state: State, through: Array, sims: float, deadline: float) -> int:
        """Run whole rounds until the simulations or the time are used up, and return the simulations run."""
        began, done, rounds = time.perf_counter(), 0, 1
        while (rounds := int(min(rounds, sims / len(through) - done))) > 0:
            self._run(state, through, rounds)
            done += rounds
            now = time.perf_counter()
            round_seconds = max(now - began, 1e-7) / done
            affordable = int(min(_LONGEST_CALL_SECONDS, (deadline - now) / 2) / round_seconds)
            rounds = max(1, min(affordable, 2 * done))  # The first rounds can be far cheaper than later ones.
            if now + round_seconds / 2 > deadline:
                break
        return done * len(through)

    def _run(self, state: State, through: Array, rounds: int) -> float:
        return self._grow(
            state.game._rulebook, state.position, self._search, self._network, self._nodes, through, rounds
        )


_BY_UCB = np.array([NO_NODE])


class Mcts(Searcher):
    """Search that needs no training."""

    def __init__(self, options: Mapping[str, str], seed: int | None) -> None:
        check_options("mcts", options, ("sims", "ms", "c", "rollout"))
        self._rollout = options.get("rollout")
        if self._rollout is not None:
            check_choice("the option rollout", self._rollout, ("greedy", "random"))
        super().__init__(Budget.from_options(options, default_sims=200, fewest_sims=1), seed)

    def _prepare(self, game: Game) -> tuple[Style, Array]:
        if self._rollout == "greedy":
            game._require_greedy()
        return GREEDY if game._supplies("worths") and self._rollout != "random" else PLAIN, _NO_NETWORK
