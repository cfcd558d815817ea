"""What a game's package offers: its Gymnasium id, and the same game for other libraries."""

import functools
from typing import Any

import gymnasium

from tilecore.envs.rendering import render_metadata
from tilecore.envs.single import Env
from tilecore.envs.vector import VectorEnv
from tilecore.game import Game


class Adapters:
    """Makes one game's environments. Each method takes the game's options as keywords."""

    def __init__(self, game: type[Game]) -> None:
        self._game = game

    def register(self, env_id: str) -> None:
        """Make the game known to `gymnasium.make` and `gymnasium.make_vec`."""
        single: Any = functools.partial(Env, self._game)
        single.metadata = render_metadata(self._game)  # Gymnasium reads it before it makes the environment.
        gymnasium.register(env_id, entry_point=single, vector_entry_point=functools.partial(VectorEnv, self._game))

    def sb3_env(self, num_envs: int = 1, **keywords: Any) -> Any:
        """The native batch as a Stable-Baselines3 `VecEnv`."""
        from tilecore.envs.sb3 import Sb3Env  # It loads torch.

        return Sb3Env(self._game, num_envs, **keywords)
