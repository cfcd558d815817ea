"""A rollout for `MaskablePPO`, which kernels collect and read on all cores."""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples
from stable_baselines3.common.buffers import RolloutBuffer

from agents.layers import padded
from agents.ppo.learning import STEP, assess_steps, choose_actions, write_gradients
from tilecore import Game
from tilecore.compiled import CompiledGame, compiled
from tilecore.envs.batch import Batch
from tilecore.jit import Array
from tilecore.jit.simd import WIDTH

_SAMPLE = 512
_SHARDS = 16  # Threads take whole shards, so a gradient is the same on any number of them.


class Weights(NamedTuple):
    """The matrices that the kernels read."""

    actor: Array
    critic: Array


class Minibatch(NamedTuple):
    """Some steps of a rollout, with all its rows. It stands for their observations."""

    game: CompiledGame
    steps: Array
    rows: Array
    log_probs: Array

    def assess(self, weights: Weights) -> Array:
        """`(3, steps)`: the values, the log-probabilities of the actions, and the entropies."""
        self.game.run_rows(assess_steps, self.steps, *weights, self.rows, self.log_probs)
        return np.stack([self.steps["value"], self.log_probs[self.steps["chosen"]], self.steps["entropy"]])

    def gradients(self, weights: Weights, slopes: Array) -> Weights:
        """Of a loss that has these slopes by what `assess` last gave."""
        shards = torch.empty(_SHARDS, sum(map(len, weights)), WIDTH).numpy()  # Torch aligns them to cache lines.
        self.game.run_rows(write_gradients, shards, *weights, self.steps, self.rows, self.log_probs, slopes)
        return Weights(*np.split(shards.sum(axis=0), [len(weights.actor)]))


class Rollout(RolloutBuffer):
    """In place of observations, it keeps the steps and rows of `learning`."""

    def __init__(self, steps: int, space: spaces.Space[Any], *arguments: Any, game: Game, **keywords: Any) -> None:
        super().__init__(steps, spaces.Box(0, 1, (0,)), *arguments, **keywords)
        self._game = compiled(game)
        self._steps = np.zeros((steps + 1, self.n_envs), STEP)  # The last is only for its value.
        self._rows = np.zeros((0, padded(self._game.feature_count)), np.float32)
        self._log_probs = np.zeros(0, np.float32)

    def compile(self, weights: Weights) -> None:
        """Load the kernels, by running them on nothing."""
        self._choose(self._game.start[:0], weights, self._steps[0])
        nothing = Minibatch(self._game, self._steps[0, :0], self._rows, self._log_probs)
        nothing.gradients(weights, nothing.assess(weights))

    def collect(self, batch: Batch, weights: Weights, reward_scale: float, rng: np.random.Generator) -> None:
        """Play on in the batch's games, and estimate each step's advantage."""
        self._steps["draw"] = rng.random(self._steps.shape)
        used, starts = 0, np.zeros(self._steps.shape, bool)
        batch.show()  # The games may have been restored, and their masks not.
        for time, steps in enumerate(self._steps):
            used = self._give_rows(steps, used, 1 + batch.masks.sum(axis=1, dtype=np.int16))
            self._choose(batch.arrays()["states"][: batch.size], weights, steps)
            if time < self.buffer_size:
                batch.step(steps["action"])
                self.rewards[time], starts[time + 1] = batch.envs["reward"] * reward_scale, batch.envs["terminated"]
        played, last = self._steps[:-1], self._steps[-1]
        self.values[:], self.log_probs[:] = played["value"], self._log_probs[played["chosen"]]
        self.episode_starts[:] = starts[:-1]
        self.compute_returns_and_advantage(self.to_torch(last["value"].copy()), starts[-1])

    def get(self, batch_size: int | None = None) -> Generator[Any, None, None]:
        order = np.random.permutation(self.buffer_size * self.n_envs)
        for picked in np.array_split(order, max(1, len(order) // (batch_size or len(order)))):
            seen: Any = Minibatch(self._game, self._steps.take(picked), self._rows, self._log_probs)
            columns = (self._steps["action"], self.values, self.log_probs, self.advantages, self.returns)
            actions, values, log_probs, advantages, returns = (self.to_torch(column.take(picked)) for column in columns)
            yield MaskableRolloutBufferSamples(seen, actions, values, log_probs, advantages, returns, action_masks=seen)

    def typical_inputs(self) -> Array:
        """`(n, 2, features)`: the position and the likeliest change of some random steps."""
        steps = self._steps.take(np.random.randint(self._steps.size, size=_SAMPLE))
        return self._rows[np.stack([steps["position"], steps["likeliest"]], axis=1), : self._game.feature_count]

    def faulty_feature(self) -> int | None:
        """The number of a feature that was not finite, if any was."""
        faults = np.nonzero(~np.isfinite(self._rows))[1]
        return int(faults[0]) if len(faults) else None

    def _choose(self, states: Array, weights: Weights, steps: Array) -> None:
        self._game.run_rows(choose_actions, states, *weights, steps, self._rows, self._log_probs)

    def _give_rows(self, steps: Array, used: int, counts: Array) -> int:
        """Give each step that many rows after those that are used, and return how many are used then."""
        steps["stop"] = used + counts.cumsum()
        steps["position"] = steps["stop"] - counts
        needed = int(steps["stop"][-1])
        if needed > len(self._rows):
            self._rows, self._log_probs = (_grown(old, needed * 5 // 4) for old in (self._rows, self._log_probs))
        return needed


def _grown(array: Array, length: int) -> Array:
    grown = np.zeros((length, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
