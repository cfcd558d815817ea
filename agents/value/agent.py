"""The bot that searches with a value network."""

from collections.abc import Mapping

from agents.base import read_options
from agents.checkpoints import Checkpoint
from agents.search.agent import Searcher
from agents.search.parameters import Budget, Parameters, SearchOptions
from agents.search.root import HALVING
from agents.search.selection import PUCT
from agents.value.evaluator import VALUE_NETWORK
from agents.value.network import network_shape
from tilecore import Game
from tilecore.jit import Array
from tilecore.jit.simd import aligned

# The network learns values with these weights for a win and for the margin, so they must not change.
LEARNED = Parameters(
    VALUE_NETWORK, PUCT, HALVING,
    exploration=0.1, width=8, window=0.15, temperature=0.05, horizon=2, rollout_width=12, follow_ups=5,
    win_weight=0.25, margin_weight=1.0, prior_visits=4,
)  # fmt: skip


def value_budget(bot: str, options: Mapping[str, str]) -> Budget:
    return read_options(bot, options, SearchOptions).budget(default_sims=100)


class ValueAgent(Searcher):
    """With `sims=0` it plays the move whose position the network values most."""

    def __init__(self, checkpoint: Checkpoint, options: Mapping[str, str], seed: int | None) -> None:
        super().__init__(value_budget("a value agent", options), seed)
        self._checkpoint = checkpoint

    def _prepare(self, game: Game) -> tuple[Parameters, Array]:
        self._checkpoint.check(game, "inputs")
        return LEARNED, aligned(self._checkpoint.tensor("network", network_shape(game)))
