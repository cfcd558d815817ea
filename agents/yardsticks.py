"""`random` and `greedy`."""

import numpy as np

from agents.base import BatchAgent, Rating, ratings
from tilecore import Game, Positions, State
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.kernels import queries
from tilecore.kernels.batches import choose_rows
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS
from tilecore.kernels.policies import POLICIES
from tilecore.positions import rows_of
from tilecore.state import run


class _Compiled(BatchAgent):
    __policy__: str
    """Environments and rollouts play a bot that has this without leaving their own kernels."""

    def _choose(self, positions: Positions, rngs: Array) -> Array:
        actions = np.empty(len(positions), np.int64)
        compiled(positions.game).run_rows(choose_rows, rows_of(positions), rngs, POLICIES[self.__policy__], actions)
        return actions

    def act(self, state: State) -> int:
        self._check_turn(state)
        return run(queries.choose, state, POLICIES[self.__policy__], self._rng)


class Random(_Compiled):
    """Picks uniformly among the legal actions."""

    __policy__ = "random"

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        actions = state.legal_actions()
        return ratings(actions, np.ones(len(actions)), np.zeros(len(actions)))


class Greedy(_Compiled):
    """Picks uniformly among the moves that leave its own position worth most. Its values are those worths."""

    __policy__ = "greedy"

    def check(self, game: Game) -> None:
        compiled(game).require_greedy()

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        actions, worths = np.empty(MAX_ACTIONS, ACTION), np.empty(MAX_ACTIONS, np.float32)
        count = run(queries.list_worths, state, actions, worths)
        return ratings(actions[:count], worths[:count] == worths[:count].max(), worths[:count])
