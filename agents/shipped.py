"""The trained agents that each game ships."""

import dataclasses
import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from agents.algorithms import ALGORITHMS, trained_agent
from agents.base import Agent, BatchAgent, NoOptions, Rating, read_options
from agents.checkpoints import Checkpoint, train_command
from agents.value.agent import value_budget
from tilecore import Game, Positions, State
from tilecore.jit import Array

SHIPPED = {"ppo": "ppo", "champion": "mcts"}
"""Each name's algorithm. Its weights are `weights/NAME.safetensors`, beside the game's module."""


def weights_file(game: Game, name: str) -> Path:
    return Path(getattr(inspect.getmodule(game), "__file__", "")).parent / "weights" / f"{name}.safetensors"


class Shipped(Agent):
    """Loads the weights of whichever game it is asked to play."""

    def __init__(self, name: str, options: Mapping[str, str], seed: int | None) -> None:
        if ALGORITHMS[SHIPPED[name]].searches:
            value_budget(name, options)
        else:
            read_options(name, options, NoOptions)
        self._name, self._options, self._seed = name, options, seed
        self._loaded: dict[type[Game], BatchAgent] = {}

    def check(self, game: Game) -> None:
        self._agent(game).check(game)

    def reset(self, seed: int | None = None) -> None:
        self._seed = seed
        for agent in self._loaded.values():
            agent.reset(seed)

    def act(self, state: State) -> int:
        return self._agent(state.game).act(state)

    def act_batch(self, states: Sequence[State] | Positions) -> Any:
        return (
            self._agent(states.game).act_batch(states) if isinstance(states, Positions) else super().act_batch(states)
        )

    def __choose__(self, game: Game, rows: Array, rngs: Array) -> Array:
        return self._agent(game).__choose__(game, rows, rngs)

    def analyse(self, state: State) -> dict[int, Rating]:
        return self._agent(state.game).analyse(state)

    def _agent(self, game: Game) -> BatchAgent:
        if type(game) not in self._loaded:
            path = weights_file(game, self._name)
            if not path.is_file():
                command = train_command(game, SHIPPED[self._name])
                raise ValueError(f"no {self._name} is shipped for {game.name}. To train one: {command}")
            checkpoint = dataclasses.replace(Checkpoint.load(path), origin=f"the shipped {self._name}")
            self._loaded[type(game)] = trained_agent(checkpoint, self._options, self._seed)
        return self._loaded[type(game)]
