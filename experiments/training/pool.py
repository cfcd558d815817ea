"""The opponent of `--opponent self`: earlier versions of the policy that is learning."""

import numpy as np

from agents.base import BatchAgent
from agents.checkpoints import Checkpoint
from agents.ppo.agent import PpoAgent
from agents.ppo.scoring import actor_shapes
from tilecore import Game, Positions
from tilecore.compiled import compiled
from tilecore.jit import Array

VERSIONS = 8
UPDATES_A_VERSION = 10


class Pool(BatchAgent):
    """For each update, one of the last few versions is drawn, and it samples its moves in batches."""

    def __init__(self, game: Game) -> None:
        super().__init__(0)
        self._game = game
        shapes = actor_shapes(compiled(game).feature_count)
        self.versions = {name: np.zeros((VERSIONS, *shape), np.float32) for name, shape in shapes.items()}

    def prepare(self, updates: int, weights: dict[str, Array], seed: int) -> None:
        newest, age = divmod(updates, UPDATES_A_VERSION)
        if age == 0:
            for name, stack in self.versions.items():
                stack[newest % VERSIONS] = weights[name]
        self._noise = np.random.default_rng(seed)
        drawn = self._noise.integers(min(newest + 1, VERSIONS))
        self._player = PpoAgent(
            Checkpoint.of(self._game, "ppo", 0, {name: stack[drawn] for name, stack in self.versions.items()})
        )

    def _choose(self, positions: Positions, rngs: Array) -> Array:
        logits = self._player.logits(positions)
        legal = np.isfinite(logits)
        logits[legal] += self._noise.gumbel(size=legal.sum())
        return logits.argmax(axis=1)
