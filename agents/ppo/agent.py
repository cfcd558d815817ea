"""Playing a trained PPO policy, without torch."""

from collections.abc import Mapping

import numpy as np

from agents.base import BatchAgent, NoOptions, Rating, policy_ratings, read_options
from agents.checkpoints import Checkpoint
from agents.layers import padded
from agents.ppo.scoring import CHANGE_SCALE, actor_shapes, as_matrix, write_logits
from tilecore import Game, Positions, State
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.positions import rows_of


class PpoAgent(BatchAgent):
    """Plays the action that the policy scores highest. Its weights are the policy's, and its values the logits."""

    def __init__(
        self, checkpoint: Checkpoint, options: Mapping[str, str] | None = None, seed: int | None = None
    ) -> None:
        read_options("a PPO agent", options or {}, NoOptions)
        super().__init__(seed)
        self._checkpoint = checkpoint
        self._game: Game | None = None

    def check(self, game: Game) -> None:
        if game is not self._game:
            self._checkpoint.check(game, "features")
            shapes = actor_shapes(compiled(game).feature_count)
            self._weights = {name: self._checkpoint.tensor(name, shape) for name, shape in shapes.items()}
            self._network = as_matrix(self._weights)
            self._game = game

    def act(self, state: State) -> int:
        self._check_turn(state)
        return int(state.legal_actions()[self._logits_of(state).argmax()])

    def analyse(self, state: State) -> dict[int, Rating]:
        self._check_turn(state)
        actions = state.legal_actions()
        logits = self._logits_of(state)
        return policy_ratings(actions, logits)

    def logits(self, positions: Positions) -> Array:
        """`(n, actions)`, with minus infinity for illegal actions. Each row must have a mover."""
        self.check(game := positions.game)
        logits = np.full((len(positions), game.num_actions), -np.inf, np.float32)
        scratch = np.empty((len(positions), 2, padded(compiled(game).feature_count)), np.float32)
        compiled(game).run_rows(write_logits, rows_of(positions), self._network, scratch, logits)
        return logits

    def _logits_of(self, state: State) -> Array:
        """Of the legal actions. Rounding settles ties between them, and a seeded game must replay as it always has.

        So one position goes through NumPy's products, and not through the kernel, whose sums are in another order.
        """
        weights, seen = self._weights, state.observation(state.player, "actions")
        position = seen["position"][None]
        change = (seen["actions"][state.legal_actions()] - position) * CHANGE_SCALE
        first = position @ weights["position.weight"].T + weights["position.bias"] + change @ weights["change.weight"].T
        second = np.maximum(first, 0) @ weights["hidden.weight"].T + weights["hidden.bias"]
        return np.maximum(second, 0) @ weights["score.weight"][0]

    def _choose(self, positions: Positions, rngs: Array) -> Array:
        return self.logits(positions).argmax(axis=1)
