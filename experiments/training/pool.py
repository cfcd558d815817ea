"""The opponent of `--opponent self`: earlier versions of the policy that is learning."""

from collections.abc import Sequence

import numpy as np

from agents import Agent
from agents.checkpoints import Checkpoint
from agents.ppo.agent import PpoAgent, actor_shapes
from tilecore import Game, State
from tilecore.compiled import compiled
from tilecore.jit import Array

VERSIONS = 8
UPDATES_A_VERSION = 10


class Pool(Agent):
    """For each update, one of the last few versions is drawn, and it samples its moves in batches."""

    def __init__(self, game: Game) -> None:
        self._game = game
        shapes = actor_shapes(compiled(game).feature_count)
        self.versions = {name: np.zeros((VERSIONS, *shape), np.float32) for name, shape in shapes.items()}

    def prepare(self, updates: int, weights: dict[str, Array], seed: int) -> None:
        newest, age = divmod(updates, UPDATES_A_VERSION)
        if age == 0:
            for name, stack in self.versions.items():
                stack[newest % VERSIONS] = weights[name]
        self._rng = np.random.default_rng(seed)
        drawn = self._rng.integers(min(newest + 1, VERSIONS))
        self._player = PpoAgent(
            Checkpoint.of(self._game, "ppo", 0, {name: stack[drawn] for name, stack in self.versions.items()})
        )

    def act_batch(self, states: Sequence[State]) -> list[int]:
        scores = self._player.scores(states)
        legal = np.isfinite(scores)
        scores[legal] += self._rng.gumbel(size=legal.sum())
        return scores.argmax(axis=1).tolist()
