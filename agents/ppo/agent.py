"""Playing a trained PPO policy, with NumPy alone."""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.base import Agent, NoOptions, Rating, ratings, read_options
from agents.checkpoints import Checkpoint
from tilecore import Game, State
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.observations import Observer
from tilecore.parallel import ParallelFor

HIDDEN = 64
CHANGE_SCALE = 3.0  # One move changes the features little, and moves are told apart by that change.
_BATCH = 256


def actor_shapes(features: int) -> dict[str, tuple[int, ...]]:
    return {
        "position.weight": (HIDDEN, features),
        "position.bias": (HIDDEN,),
        "change.weight": (HIDDEN, features),
        "hidden.weight": (HIDDEN, HIDDEN),
        "hidden.bias": (HIDDEN,),
        "score.weight": (1, HIDDEN),
    }


class PpoAgent(Agent):
    """Plays the action that the policy scores highest. Its weights are the policy's, and its values the scores."""

    def __init__(
        self, checkpoint: Checkpoint, options: Mapping[str, str] | None = None, seed: int | None = None
    ) -> None:
        read_options("a PPO agent", options or {}, NoOptions)
        self._checkpoint = checkpoint
        self._game: Game | None = None

    def check(self, game: Game) -> None:
        if game is not self._game:
            self._checkpoint.check(game, "features")
            shapes = actor_shapes(compiled(game).feature_count)
            self._weights = {name: self._checkpoint.tensor(name, shape) for name, shape in shapes.items()}
            self._game, self._observer, self._parallel = game, Observer(game, "actions"), ParallelFor(1)

    def act(self, state: State) -> int:
        return self.act_batch([state])[0]

    def act_batch(self, states: Sequence[State]) -> list[int]:
        batches = (states[start : start + _BATCH] for start in range(0, len(states), _BATCH))
        return [action for batch in batches for action in self.scores(batch).argmax(axis=1).tolist()]

    def analyse(self, state: State) -> dict[int, Rating]:
        actions = state.legal_actions()
        scores = self.scores([state])[0, actions]
        return ratings(actions, np.exp(scores - scores.max()), scores)

    def scores(self, states: Sequence[State]) -> Array:
        """The policy's logits, `(states, actions)`, with minus infinity for illegal actions."""
        for state in states:
            self._check_turn(state)
        # Joining bytes is much quicker than joining arrays of records.
        positions = np.frombuffer(
            bytearray().join(state.position.tobytes() for state in states), states[0].position.dtype
        )
        seen = self._observer.cut(
            self._observer.describe(positions, positions["player"].astype(np.int64), self._parallel)
        )
        owners, actions = seen["mask"].nonzero()
        weights, position = self._weights, seen["position"]
        change = (seen["actions"][owners, actions] - position[owners]) * CHANGE_SCALE
        by_position = position @ weights["position.weight"].T + weights["position.bias"]
        first = by_position[owners] + change @ weights["change.weight"].T
        second = np.maximum(first, 0) @ weights["hidden.weight"].T + weights["hidden.bias"]
        scores = np.full(seen["mask"].shape, -np.inf, np.float32)
        scores[owners, actions] = np.maximum(second, 0) @ weights["score.weight"][0]
        return scores
