"""Training with `MaskablePPO`."""

from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

import agents
from agents.checkpoints import Checkpoint
from agents.layers import padded
from agents.ppo.policy import ActionScoringPolicy
from agents.ppo.rollout import Rollout
from agents.users import UserBot
from experiments.training.pool import Pool
from experiments.training.settings import SELF, Settings
from experiments.training.trainer import Stream, Trainer
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.envs.batch import Batch
from tilecore.envs.sb3 import Sb3Env
from tilecore.jit import Array

_FIGURES = {
    "policy_loss": "train/policy_gradient_loss",
    "value_loss": "train/value_loss",
    "entropy_loss": "train/entropy_loss",
    "approx_kl": "train/approx_kl",
    "clip_fraction": "train/clip_fraction",
    "explained_variance": "train/explained_variance",
}
_NUMPY_SEEDS = 2**32


class _Env(Sb3Env):
    reward_scale: float = 1

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = super().step_wait()
        return observations, rewards * self.reward_scale, dones, infos

    @property
    def batch(self) -> Batch:
        return self._batch


class MaskablePpoTrainer(Trainer):
    """The games, the opponent and the settings, for any policy."""

    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        chosen = self.settings
        self._opponent = (
            Pool(self.agent)
            if chosen.opponent == SELF
            else agents.make(chosen.opponent, self.seed(Stream.OPPONENT) % _NUMPY_SEEDS)
        )
        self._opponent.check(game)
        self._env = _Env(
            game,
            num_envs=chosen.num_envs,
            opponent=self._opponent,
            observation=chosen.observation or "flat",
            reward=chosen.reward,
            threads=chosen.threads,
        )
        self._env.reward_scale = 1 if chosen.reward == "win" else 1 / compiled(game).setup.typical_margin
        self._learning_rate = chosen.learning_rate
        self.model: Any = self._learner(
            env=self._env,
            learning_rate=lambda _: self._learning_rate,
            n_steps=chosen.rollout_steps,
            batch_size=chosen.batch_size,
            n_epochs=chosen.epochs,
            gamma=chosen.gamma,
            gae_lambda=chosen.trace_decay,
            ent_coef=chosen.exploration,
            seed=self.seed(Stream.NETWORK) % _NUMPY_SEEDS,
            device=self.device,
        )
        self.model.set_logger(Logger(None, []))
        self.network, self.optimizer = self.model.policy, self.model.policy.optimizer
        self._prepare_opponent()
        self._env.seed(self.seed(Stream.DEALS))
        self._env.reset()

    def update(self, learning_rate: float) -> dict[str, float]:
        self._learning_rate, self.model.ent_coef = learning_rate, self._entropy_bonus(learning_rate)
        set_random_seed(self.seed(Stream.ORDER) % _NUMPY_SEEDS)
        self._prepare_opponent()
        self._play_and_learn()
        self.steps += self.settings.num_envs * self.settings.rollout_steps
        self.games = int(self._env.batch.envs["games"].sum()) - self._env.num_envs
        return {name: float(self.model.logger.name_to_value[key]) for name, key in _FIGURES.items()}

    def games_in_play(self) -> dict[str, Array]:
        return {**self._env.batch.arrays(), **(self._opponent.versions if isinstance(self._opponent, Pool) else {})}

    def _learner(self, **keywords: Any) -> MaskablePPO:
        """With its policy, and these keywords."""
        raise NotImplementedError

    def _play_and_learn(self) -> None:
        raise NotImplementedError

    def _entropy_bonus(self, learning_rate: float) -> float:
        """It moves in step with the learning rate."""
        first, last = self.settings.exploration, self.settings.final_exploration
        if last is None or not self.settings.learning_rate:
            return float(first)
        return float(last + (first - last) * learning_rate / self.settings.learning_rate)

    def _prepare_opponent(self) -> None:
        if isinstance(self._opponent, Pool):
            self._opponent.prepare(self.updates, self.weights(), self.seed(Stream.OPPONENT))
        elif not isinstance(self._opponent, UserBot):  # Theirs is reset only when a game begins.
            self._opponent.reset(self.seed(Stream.OPPONENT))


class PpoTrainer(MaskablePpoTrainer):
    """The default policy. Kernels collect its rollouts, and `MaskablePPO.train` learns from them."""

    @staticmethod
    def bytes_needed(game: Game, settings: Any) -> int:
        steps = settings.num_envs * settings.rollout_steps
        # About a tenth of the actions are legal, and their room is copied as it grows.
        rows, features = 2 * (2 + game.num_actions // 10), compiled(game).feature_count
        return steps * rows * 4 * padded(features)

    def compile(self) -> None:
        self.model.rollout_buffer.compile(self.model.policy.weights())

    def weights(self) -> dict[str, Array]:
        actor = self.network.get_submodule("actor")
        return {name: tensor.cpu().numpy().copy() for name, tensor in actor.state_dict().items()}

    def load_weights(self, checkpoint: Checkpoint) -> None:
        """A checkpoint has no critic, so that begins anew."""
        shapes = {name: array.shape for name, array in self.weights().items()}
        tensors = {name: torch.tensor(checkpoint.tensor(name, shape)) for name, shape in shapes.items()}
        self.network.get_submodule("actor").load_state_dict(tensors)

    def origin_of_nan(self) -> str | None:
        rollout = self.model.rollout_buffer
        if (feature := rollout.faulty_feature()) is not None:
            kernel = "features" if compiled(self.game).supplies("features") else "observe"
            return f"out[{feature}] of the `{kernel}` kernel of {self.game.name}"
        return None if np.isfinite(rollout.rewards).all() else f"the `forecast` kernel of {self.game.name}"

    def _learner(self, **keywords: Any) -> MaskablePPO:
        self._env.batch.stop_observing()
        return MaskablePPO(
            ActionScoringPolicy,
            policy_kwargs={"features": compiled(self.game).feature_count},
            rollout_buffer_class=Rollout,
            rollout_buffer_kwargs={"game": self.game},
            **keywords,
        )

    def _play_and_learn(self) -> None:
        policy, rollout = self.model.policy, self.model.rollout_buffer
        draws = np.random.default_rng(self.seed(Stream.ORDER))
        rollout.collect(self._env.batch, policy.weights(), self._env.reward_scale, draws)
        policy.centre_on(rollout.typical_inputs())
        self.model.train()
