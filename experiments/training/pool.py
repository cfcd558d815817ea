"""The opponent of `--opponent self`: earlier versions of the policy that is learning."""

from collections.abc import Callable
from typing import Any

import numpy as np

from agents.base import BatchAgent
from tilecore import Positions
from tilecore.jit import Array

VERSIONS = 8
UPDATES_A_VERSION = 10


class Pool(BatchAgent):
    """For each update, one of the last few versions is drawn, and it samples its moves in batches."""

    def __init__(self, agent_of: Callable[[dict[str, Array]], Any]) -> None:
        """`agent_of(weights)` gives an agent that has `logits(positions)`."""
        super().__init__(0)
        self._agent_of = agent_of
        self.versions: dict[str, Array] = {}

    def prepare(self, updates: int, weights: dict[str, Array], seed: int) -> None:
        self.versions = self.versions or {
            name: np.zeros((VERSIONS, *array.shape), array.dtype) for name, array in weights.items()
        }
        newest, age = divmod(updates, UPDATES_A_VERSION)
        if age == 0:
            for name, stack in self.versions.items():
                stack[newest % VERSIONS] = weights[name]
        self._noise = np.random.default_rng(seed)
        drawn = self._noise.integers(min(newest + 1, VERSIONS))
        self._player = self._agent_of({name: stack[drawn] for name, stack in self.versions.items()})

    def _choose(self, positions: Positions, rngs: Array) -> Array:
        logits = self._player.logits(positions)
        legal = np.isfinite(logits)
        logits[legal] += self._noise.gumbel(size=legal.sum())
        return logits.argmax(axis=1)
