"""`random` and `greedy`."""

import numpy as np

from agents.base import Agent, Rating, ratings
from tilecore import Game, State
from tilecore.compiled import compiled
from tilecore.kernels import queries
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS
from tilecore.kernels.policies import POLICIES
from tilecore.kernels.rng import new_rng
from tilecore.state import run


class _Compiled(Agent):
    _compiled_policy: str
    """Environments play a bot that has this without leaving compiled code."""

    def __init__(self, seed: int | None = None) -> None:
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._rng = new_rng(seed)

    def act(self, state: State) -> int:
        self._check_turn(state)
        return run(queries.choose, state, POLICIES[self._compiled_policy], self._rng)


class Random(_Compiled):
    """Picks uniformly among the legal actions."""

    _compiled_policy = "random"

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        actions = state.legal_actions()
        return ratings(actions, np.ones(len(actions)), np.zeros(len(actions)))


class Greedy(_Compiled):
    """Picks uniformly among the moves that leave its own position worth most. Its values are those worths."""

    _compiled_policy = "greedy"

    def check(self, game: Game) -> None:
        compiled(game).require_greedy()

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        actions, worths = np.empty(MAX_ACTIONS, ACTION), np.empty(MAX_ACTIONS, np.float32)
        count = run(queries.list_worths, state, actions, worths)
        return ratings(actions[:count], worths[:count] == worths[:count].max(), worths[:count])
