"""A batch as a Stable-Baselines3 `VecEnv`."""

from typing import Any

import numpy as np
from gymnasium import Wrapper, spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from tilecore.envs.batch import Batch
from tilecore.envs.rendering import Renderer, render_metadata
from tilecore.envs.stepping import SAME_STEP
from tilecore.game import Game
from tilecore.jit import Array
from tilecore.observations import Observation


class Sb3Env(VecEnv):
    """Resets in the same step, and gives a finished game's last observation as `terminal_observation`."""

    def __init__(
        self, game: type[Game] | Game, num_envs: int = 1, render_mode: str | None = None, **keywords: Any
    ) -> None:
        self._batch = Batch(game, num_envs, SAME_STEP, keeps_moves=render_mode is not None, **keywords)
        self._renderer = Renderer(self._batch.game, render_mode)
        self.game, self.render_mode = self._batch.game, render_mode
        super().__init__(num_envs, self._batch.observer.space(), spaces.Discrete(self.game.num_actions))
        self.metadata = render_metadata(game)

    def action_masks(self) -> Array:
        return self._batch.masks.astype(bool)

    def reset(self) -> Observation:
        rows = self._batch.reset(self._seeds, self._options[0])
        self._reset_seeds()
        self._reset_options()
        self.reset_infos = self._infos()
        return self._batch.observer.cut(rows)

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        batch = self._batch
        rows = batch.step(self._actions)
        dones, infos = batch.tables["terminated"].copy(), self._infos()
        for index in np.flatnonzero(dones).tolist():
            infos[index].update(batch.result(index), terminal_observation=batch.final_observation(index))
        return batch.observer.cut(rows), batch.tables["reward"].astype(np.float32), dones, infos

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        if attr_name == "state":
            return [self._batch.state(index) for index in self._get_indices(indices)]
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        if indices is not None:
            raise ValueError("the environments of a batch share their attributes, so set_attr takes no indices")
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *method_args: Any, indices: VecEnvIndices = None, **method_kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks":
            return list(self.action_masks()[list(self._get_indices(indices))])
        if method_name == "render":
            return [self._renderer.render(self._batch.state(index)) for index in self._get_indices(indices)]
        raise AttributeError(f"a batch's environments have the methods action_masks and render, not {method_name!r}")

    def env_is_wrapped(
        self, wrapper_class: type[Wrapper[Any, Any, Any, Any]], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        return self.env_method("render")

    def close(self) -> None:
        self._renderer.close()

    def _infos(self) -> list[dict[str, Any]]:
        batch = self._batch
        infos: list[dict[str, Any]] = [
            {"action_mask": mask, "TimeLimit.truncated": False} for mask in batch.masks.copy()
        ]
        if batch.self_play:
            rewards = batch.tables["rewards"][:, : self.game.players].copy()
            for info, player, reward in zip(infos, batch.tables["seat"].tolist(), rewards, strict=True):
                info.update(player=player, rewards=reward)
        return infos
