"""Training with `MaskablePPO`."""

from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import set_random_seed
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

import agents
from agents.ppo.policy import ActionScoringPolicy, LegalRowsBuffer
from agents.users import UserBot
from experiments.training.pool import Pool
from experiments.training.settings import SELF, Settings
from experiments.training.trainer import Stream, Trainer
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.envs.batch import Batch
from tilecore.envs.sb3 import Sb3Env
from tilecore.jit import Array
from tilecore.observations import Observer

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


class _Learner(MaskablePPO):
    def go_on_from(self, observation: Any) -> None:
        """SB3 has no public way to take over games that are under way."""
        self._last_obs, self._last_episode_starts = observation, np.zeros(self.n_envs, bool)


class PpoTrainer(Trainer):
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
            observation=chosen.observation or "actions",
            reward=chosen.reward,
            threads=chosen.threads,
        )
        self._env.reward_scale = 1 if chosen.reward == "win" else 1 / compiled(game).setup.typical_margin
        self._learning_rate = chosen.learning_rate
        self.model = _Learner(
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
            **self._policy(),
        )
        self.model.set_logger(Logger(None, []))
        # SB3 would make one for each update, in a reference cycle that keeps a batch of observations alive.
        self._callback = ConvertCallback(None)
        self.network, self.optimizer = self.model.policy, self.model.policy.optimizer
        self._prepare_opponent()
        self._env.seed(self.seed(Stream.DEALS))
        self._env.reset()

    @staticmethod
    def bytes_needed(game: Game, settings: Any) -> int:
        steps = settings.num_envs * settings.rollout_steps
        observation = 4 * Observer(game, "actions").size
        # Up to four batches of observations are alive at once. About a tenth of each is kept, and then copied.
        return 4 * settings.num_envs * observation + steps * observation // 5

    def update(self, learning_rate: float) -> dict[str, float]:
        self._learning_rate = learning_rate
        set_random_seed(self.seed(Stream.ORDER) % _NUMPY_SEEDS)
        self._prepare_opponent()
        batch, steps = self._env.batch, self.settings.num_envs * self.settings.rollout_steps
        self.model.go_on_from(batch.observer.cut(batch.show()))
        self.model.learn(steps, self._callback, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        self.steps += steps
        self.games = int(batch.envs["games"].sum()) - batch.size
        return {name: float(self.model.logger.name_to_value[key]) for name, key in _FIGURES.items()}

    def weights(self) -> dict[str, Array]:
        actor = self.network.get_submodule("actor")
        return {name: tensor.cpu().numpy().copy() for name, tensor in actor.state_dict().items()}

    def games_in_play(self) -> dict[str, Array]:
        return {**self._env.batch.arrays(), **(self._opponent.versions if isinstance(self._opponent, Pool) else {})}

    def origin_of_nan(self) -> str | None:
        buffer: Any = self.model.rollout_buffer
        last = self._env.batch.observer.cut(self._env.batch.show())
        for features in (buffer.observations["position"], *buffer.rows, last["position"], last["actions"]):
            if len(faults := np.nonzero(~np.isfinite(features))[-1]):
                kernel = "features" if compiled(self.game).supplies("features") else "observe"
                return f"out[{faults[0]}] of the `{kernel}` kernel of {self.game.name}"
        return None if np.isfinite(buffer.rewards).all() else f"the `forecast` kernel of {self.game.name}"

    def _policy(self) -> dict[str, Any]:
        return {"policy": ActionScoringPolicy, "rollout_buffer_class": LegalRowsBuffer}

    def _prepare_opponent(self) -> None:
        if isinstance(self._opponent, Pool):
            self._opponent.prepare(self.updates, self.weights(), self.seed(Stream.OPPONENT))
        elif not isinstance(self._opponent, UserBot):  # Theirs is reset only when a game begins.
            self._opponent.reset(self.seed(Stream.OPPONENT))
