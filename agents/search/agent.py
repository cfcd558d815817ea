"""The search as a bot."""

import dataclasses
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import numpy as np

from agents.base import BatchAgent, Rating, read_options
from agents.search.parameters import GREEDY_MCTS, MAX_SIMS, UCT, SearchOptions
from agents.search.runner import Runner
from tilecore import Game, Positions, State
from tilecore.compiled import compiled
from tilecore.formats.schema import Between
from tilecore.jit import Array
from tilecore.positions import rows_of

NO_NETWORK = np.zeros((0, 0), np.float32)


class Searcher(BatchAgent):
    """Weights are shares of the simulations, and values the mover's expected result."""

    def __init__(self, seed: int | None) -> None:
        self._runner: Runner | None = None
        super().__init__(seed)

    def _new_runner(self, game: Game) -> Runner:
        """The search for a game, or a `ValueError` if the bot cannot play it."""
        raise NotImplementedError

    def _choose(self, positions: Positions, rngs: Array) -> Array:
        return self._runner_for(positions.game).decide_rows(rows_of(positions), rngs)

    def check(self, game: Game) -> None:
        self._runner_for(game)

    def act(self, state: State) -> int:
        self._check_turn(state)
        return self._runner_for(state.game).decide(state.position, self._rng)

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        return self._runner_for(state.game).analyse(state.position, self._rng)

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is made again, the trees above all."""
        return {**vars(self), "_runner": None}

    def _runner_for(self, game: Game) -> Runner:
        if (runner := self._runner) is None or runner.game is not game:
            self._runner = runner = self._new_runner(game)
        return runner


@dataclasses.dataclass(frozen=True)
class MctsOptions(SearchOptions):
    sims: Annotated[int, Between(1, MAX_SIMS)] | None = None
    rollout: Literal["greedy", "random"] | None = None


class Mcts(Searcher):
    """Search that needs no training."""

    def __init__(self, options: Mapping[str, str], seed: int | None) -> None:
        chosen = read_options("mcts", options, MctsOptions)
        self._rollout, self._budget = chosen.rollout, chosen.budget(default_sims=200)
        super().__init__(seed)

    def _new_runner(self, game: Game) -> Runner:
        if self._rollout == "greedy":
            compiled(game).require_greedy()
        is_greedy = compiled(game).supplies("worths") and self._rollout != "random"
        return Runner(game, GREEDY_MCTS if is_greedy else UCT, NO_NETWORK, self._budget)
