"""The trainers that take `--network`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import ConvertCallback

from agents.checkpoints import Checkpoint
from agents.networks.agent import encoder_of
from agents.networks.choice import NetworkSpec
from agents.networks.model import Model
from agents.networks.policy import NetworkPolicy
from experiments.training.alphazero import AlphaZero, Examples
from experiments.training.ppo import MaskablePpoTrainer
from experiments.training.settings import Settings
from experiments.training.trainer import Stream, Trainer
from tilecore import Game, Positions
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.observations import Observer
from tilecore.parallel import available_cores, using_threads
from tilecore.positions import rows_of

_GAMES_A_SHARD = 128  # Threads take whole shards, so the run is the same on any number of them.


class _WithNetwork(Trainer):
    _model: Model

    def _make_model(self) -> None:
        spec, observation = NetworkSpec.parse(self.settings.network), self.settings.observation
        self._model = Model(self.game, spec, observation, self.seed(Stream.NETWORK), self.device)
        if not any(weight.requires_grad for weight in self._model.parameters()):
            raise ValueError(f"the network {spec.name} has no parameters to train")

    def weights(self) -> dict[str, Array]:
        return self._model.weights()

    def load_weights(self, checkpoint: Checkpoint) -> None:
        self._model.load(checkpoint.tensors, checkpoint.origin)

    def notes(self) -> dict[str, str]:
        return {"network": self.settings.network, "observation": self.settings.observation}

    def _nan_in(self, positions: Positions) -> str | None:
        observer = Observer(self.game, self.settings.observation)
        seen = observer.describe(rows_of(positions), np.maximum(positions.player, 0))
        if len(faults := np.nonzero(~np.isfinite(seen))[1]):
            return f"out[{faults[0]}] of the `{encoder_of(observer.kind)}` kernel of {self.game.name}"
        return None


class _ResumingPpo(MaskablePPO):
    def go_on_from(self, observation: Any) -> None:
        """SB3 has no public way to take over games that are under way."""
        self._last_obs, self._last_episode_starts = observation, np.zeros(self.n_envs, bool)


class NetworkPpoTrainer(_WithNetwork, MaskablePpoTrainer):
    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        # SB3 would make one for each update, in a reference cycle that keeps a batch of observations alive.
        self._callback = ConvertCallback(None)

    @staticmethod
    def bytes_needed(game: Game, settings: Any) -> int:
        step = 4 * (Observer(game, settings.observation).size + game.num_actions)
        return 3 * settings.num_envs * settings.rollout_steps * step

    def notes(self) -> dict[str, str]:
        return {**super().notes(), "reward": self.settings.reward}

    def origin_of_nan(self) -> str | None:
        is_finite = np.isfinite(self.model.rollout_buffer.rewards).all()
        return self._nan_in(self._env.positions) if is_finite else f"the `forecast` kernel of {self.game.name}"

    def _learner(self, **keywords: Any) -> MaskablePPO:
        self._make_model()
        return _ResumingPpo(NetworkPolicy, policy_kwargs={"model": self._model}, **keywords)

    def _play_and_learn(self) -> None:
        batch, steps = self._env.batch, self.settings.num_envs * self.settings.rollout_steps
        self.model.go_on_from(batch.observer.cut(batch.show()))
        self.model.learn(steps, self._callback, log_interval=None, reset_num_timesteps=False)


class AlphaZeroTrainer(_WithNetwork):
    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        self._make_model()
        self.network, chosen = self._model, self.settings
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self._learner = AlphaZero(
            self.network,
            self.optimizer,
            chosen.observation,
            chosen.sims,
            chosen.trace_decay,
            chosen.exploration,
            chosen.gamma,
            self.device,
        )
        self._games = game.positions(chosen.num_envs)

    @staticmethod
    def bytes_needed(game: Game, settings: Any) -> int:
        return 3 * settings.num_envs * settings.rollout_steps * (compiled(game).start.itemsize + 4 * game.num_actions)

    def compile(self) -> None:
        self._learner.self_play(self.game.positions(1), 1, np.random.default_rng(0))

    def update(self, learning_rate: float) -> dict[str, float]:
        chosen = self.settings
        shards = np.array_split(np.arange(chosen.num_envs), max(1, chosen.num_envs // _GAMES_A_SHARD))
        rngs = np.random.default_rng(self.seed(Stream.DEALS)).spawn(len(shards))
        # A new thread would otherwise get all cores for its products, and wait for any that is busy.
        limit: Any = {"initializer": torch.set_num_threads, "initargs": (torch.get_num_threads(),)}
        with ThreadPoolExecutor(chosen.threads or available_cores(), **limit) as threads:
            played = list(threads.map(self._play, shards, rngs))
        self.steps += chosen.num_envs * chosen.rollout_steps
        self.games += sum(examples.finished_games for examples in played)
        self.optimizer.param_groups[0]["lr"] = learning_rate
        torch.manual_seed(self.seed(Stream.NETWORK))  # For dropout and the like.
        return self._learner.learn(
            played, chosen.epochs, chosen.batch_size, np.random.default_rng(self.seed(Stream.ORDER))
        )

    def games_in_play(self) -> dict[str, Array]:
        return {"games": rows_of(self._games)}

    def origin_of_nan(self) -> str | None:
        return self._nan_in(self._games)

    def _play(self, rows: Array, rng: np.random.Generator) -> Examples:
        with using_threads(1):
            examples = self._learner.self_play(games := self._games[rows], self.settings.rollout_steps, rng)
        self._games[rows] = games
        return examples
