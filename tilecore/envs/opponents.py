"""The other seats of an environment: compiled policies, or agents written in Python."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tilecore.checks import brief
from tilecore.compiled import compiled
from tilecore.envs.stepping import OPENING, PYTHON, REPLYING
from tilecore.game import Game
from tilecore.jit import Array
from tilecore.kernels.policies import POLICIES
from tilecore.state import IllegalMove, State, history


class Opponents:
    """What the `opponent` keyword names: one policy or agent for each other seat, in seat order."""

    def __init__(self, game: Game, opponent: Any) -> None:
        others = game.players - 1
        if isinstance(opponent, list | tuple) and len(opponent) != others:
            raise ValueError(f"opponent must list one bot for each of the {others} other seats, not {len(opponent)}")
        listed = [] if opponent is None else opponent if isinstance(opponent, list | tuple) else [opponent] * others
        self.policies = [_policy(game, bot) for bot in listed]
        self.agents = {place: bot for place, bot in enumerate(listed) if self.policies[place] == PYTHON}

    def reply(self, envs: Array, states: Array, state_at: Callable[[int], State]) -> None:
        """Write an action in every environment that waits for an agent."""
        waiting = np.flatnonzero((envs["stage"] == REPLYING) | (envs["stage"] == OPENING))
        players = states["player"][waiting]
        places = players - (players > envs["seat"][waiting])
        for place, agent in self.agents.items():
            indices = waiting[places == place]
            if not len(indices):
                continue
            if hasattr(agent, "reset"):
                self._announce_games(place, agent, envs, indices)
            positions = [state_at(index) for index in indices.tolist()]
            copies = [position.copy() for position in positions]
            moves = agent.act_batch(copies) if hasattr(agent, "act_batch") else [agent.act(copy) for copy in copies]
            if len(moves) != len(positions):
                raise ValueError(f"the opponent's act_batch gave {len(moves)} moves for {len(positions)} states")
            for position, move in zip(positions, moves, strict=True):
                try:
                    position.play(move)
                except IllegalMove as error:
                    raise IllegalMove(f"the opponent {type(agent).__name__} {error}") from None
            envs["action"][indices] = [history(position)[-1] for position in positions]

    def _announce_games(self, place: int, agent: Any, envs: Array, indices: Array) -> None:
        """Call `reset` before an agent's first move of each game, with a seed that the deal fixes."""
        first_place = next(other for other, bot in self.agents.items() if bot is agent)
        for index in indices[envs["announced"][indices, first_place] != envs["games"][indices]]:
            envs["announced"][index, first_place] = envs["games"][index]
            agent.reset((int(envs["deals"]["counter"][index]) + first_place) % 2**32)


def _policy(game: Game, bot: Any) -> int:
    name = getattr(bot, "_compiled_policy", bot)
    if isinstance(name, str) and name in POLICIES:
        if name == "greedy":
            compiled(game).require_greedy()
        return POLICIES[name]
    if not callable(getattr(bot, "act", None)) or isinstance(bot, type):
        raise ValueError(
            f'an opponent is "greedy", "random" or an object with act(state), as agents.make gives; not {brief(bot)}'
        )
    return PYTHON
