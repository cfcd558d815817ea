"""Training the value network by self-play, with TD(λ)."""

import dataclasses
import functools

import numpy as np
import torch

from agents.value.agent import LEARNED
from agents.value.learning import self_play
from agents.value.model import ValueModel
from experiments.training.settings import Settings
from experiments.training.trainer import Stream, Trainer
from tilecore import OVER, Game, State
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.jit.simd import aligned
from tilecore.parallel import ParallelFor

_SELF_PLAY = dataclasses.replace(LEARNED, rollout_width=12, follow_ups=20)


def lambda_returns(values: Array, is_over: Array, explored: Array, decay: float) -> Array:
    """What each position's values should be, `(games, moves, seats)`. The last move's are left as they are."""
    targets = values.copy()
    for move in reversed(range(values.shape[1] - 1)):
        following = values[:, move + 1] + decay * (targets[:, move + 1] - values[:, move + 1])
        # A random move says nothing of the position before it, so the trace is cut there.
        goes_on = ~is_over[:, move] & ~explored[:, move + 1]
        targets[goes_on, move] = following[goes_on]
    return targets


class ValueTrainer(Trainer):
    def __init__(self, game: Game, settings: Settings) -> None:
        super().__init__(game, settings)
        self.network = self._model = ValueModel(game, self.seed(Stream.NETWORK)).to(self.device)
        self.optimizer = torch.optim.Adam(self.network.parameters(), fused=True)
        self._games = np.repeat(compiled(game).start, settings.num_envs)
        self._parallel = ParallelFor(settings.threads)
        if settings.rollout_steps < 2:
            raise ValueError("--algo value learns from one move to the next, so --rollout-steps must be 2 or more")

    def compile(self) -> None:
        positions, _, _ = self._play(0, ParallelFor(1))
        self._model(positions.reshape(-1), np.zeros(0, np.int64)).sum().backward()

    def update(self, learning_rate: float) -> dict[str, float]:
        positions, values, explored = self._play(self.settings.rollout_steps, self._parallel)
        self._positions = positions.reshape(-1)
        is_over = positions["player"] == OVER
        self.games += int(is_over.sum())
        targets = lambda_returns(values, is_over, explored, self.settings.trace_decay)
        teaches = np.zeros_like(is_over)
        teaches[:, :-1] = ~is_over[:, :-1] & ~explored[:, 1:]
        self.optimizer.param_groups[0]["lr"] = learning_rate
        loss = self._fit(positions.reshape(-1), targets.reshape(-1, self.game.players), np.flatnonzero(teaches))
        return {"value_loss": loss}

    def weights(self) -> dict[str, Array]:
        return {"network": aligned(self._model.weights.detach().cpu().numpy())}

    def games_in_play(self) -> dict[str, Array]:
        return {"games": self._games}

    def origin_of_nan(self) -> str | None:
        game = self.game
        if compiled(game).supplies("inputs"):
            return f"the `inputs` kernel of {game.name}, or else in training at too high a --learning-rate"
        for index, seat in np.ndindex(len(self._positions), game.players):
            seen = State(game, self._positions[index : index + 1], []).observation(seat)
            if len(faults := np.flatnonzero(~np.isfinite(seen))):
                return f"out[{faults[0]}] of the `observe` kernel of {game.name}"
        return None

    def _play(self, moves: int, parallel: ParallelFor) -> tuple[Array, Array, Array]:
        game, shape = self.game, (self.settings.num_envs, moves)
        played = np.empty(shape, self._games.dtype), np.empty((*shape, game.players), np.float32), np.empty(shape, bool)
        rules = (compiled(game).rulebook, compiled(game).start, _SELF_PLAY.record(game), self.weights()["network"])
        chance = (float(self.settings.exploration), self.seed(Stream.DEALS))
        self.steps += parallel.run(
            functools.partial(compiled(game).engine[self_play], *rules, self._games, *played, *chance), shape[0]
        )
        return played

    def _fit(self, positions: Array, targets: Array, teaching: Array) -> float:
        rng, losses = np.random.default_rng(self.seed(Stream.ORDER)), []
        for _ in range(self.settings.epochs if len(teaching) else 0):
            for chosen in np.array_split(rng.permutation(teaching), max(1, len(teaching) // self.settings.batch_size)):
                loss = torch.nn.functional.mse_loss(
                    self._model(positions, chosen), torch.from_numpy(targets[chosen]).to(self.device)
                )
                self.optimizer.zero_grad()
                loss.backward()
                self.optimizer.step()
                losses.append(loss.item())
        return float(np.mean(losses or [0.0]))
