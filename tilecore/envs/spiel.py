"""One game as an OpenSpiel game, whose returns are the `win` reward."""

import os
import re
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import pyspiel

from tilecore.bits import bitboard
from tilecore.game import Game
from tilecore.hooks import CHANCE, MAX_PLAYERS, OVER
from tilecore.playing import win_reward
from tilecore.state import IllegalMove

_STANDARD = "standard"
_registered: dict[type[Game], type["SpielGame"]] = {}
_PLAYERS = {CHANCE: pyspiel.PlayerId.CHANCE, OVER: pyspiel.PlayerId.TERMINAL}


def _defaults(game: type[Game]) -> dict[str, Any]:
    return {name: _STANDARD if name == "components" else getattr(game, name) for name in game._option_types()}


def _escaped(path: str | os.PathLike[str]) -> str:
    """OpenSpiel writes a game as `name(key=value,…)`, with no quoting of its own."""
    return urllib.parse.quote(str(Path(path).absolute()))


class SpielGame(pyspiel.Game):
    """`register` makes a subclass of this for each game."""

    rules: ClassVar[type[Game]]
    game_type: ClassVar[pyspiel.GameType]

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        params = {**_defaults(self.rules), **(params or {})}  # Serialising loses any that is not passed on.
        options = dict(params)
        if options.pop("components", _STANDARD) != _STANDARD:
            options["components"] = urllib.parse.unquote(params["components"])
            params["components"] = _escaped(options["components"])
        self.game = game = self.rules(**options)
        self.outcome_names = list(dict.fromkeys(name for pile in game._spec.outcome_names for name in pile))
        self.outcome_numbers = {name: number for number, name in enumerate(self.outcome_names)}
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=len(self.outcome_names),
            num_players=game.players,
            min_utility=-1 / (game.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=game._spec.max_moves,
        )
        super().__init__(self.game_type, info, params)

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.game._spec.max_moves

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> "SpielObserver":
        if params:
            raise ValueError(f"observations take no parameters, not {params}")
        return SpielObserver(self.game, recalls=bool(iig_obs_type and iig_obs_type.perfect_recall))

    def __reduce__(self) -> tuple[Any, ...]:
        return _load_parameters, (self.rules, self.get_parameters())


class SpielState(pyspiel.State):
    """Its attribute `state` is the Tilelab `State`, which our bots can play from."""

    def __init__(self, game: SpielGame) -> None:
        super().__init__(game)
        self.state = game.game.new()

    def current_player(self) -> int:
        return _PLAYERS.get(self.state.player, self.state.player)

    def is_terminal(self) -> bool:
        return self.state.is_over

    def _legal_actions(self, player: int) -> list[int]:
        return self.state.legal_actions().tolist()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        odds, numbers = self.state.odds(), self.get_game().outcome_numbers
        total = sum(odds.values())
        return sorted((numbers[name], weight / total) for name, weight in odds.items())

    def _apply_action(self, action: int) -> None:
        self.state.play(self._action_to_string(CHANCE, action) if self.state.player == CHANCE else action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player != CHANCE:
            return self.state.game.action_name(action)
        names = self.get_game().outcome_names
        if not 0 <= action < len(names):
            raise IllegalMove(f"chance's outcomes are numbered from 0 to {len(names) - 1}, not {action}")
        return names[action]

    def returns(self) -> list[float]:
        game = self.state.game
        if not self.state.is_over:
            return [0.0] * game.players
        winners = bitboard(self.state.winners())
        return [game._engine[win_reward](game.players, winners, seat) for seat in range(game.players)]

    def __str__(self) -> str:
        return str(self.state)


class SpielObserver:
    """The flat observation. Nothing is hidden, so the information state is the list of moves."""

    def __init__(self, game: Game, *, recalls: bool) -> None:
        self._recalls = recalls
        self.tensor = np.zeros(game._observation_size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.state.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        return ", ".join(state.state.moves) if self._recalls else str(state.state)


def register(game: type[Game]) -> type[SpielGame]:
    """Make a game known as `tilelab_NAME`."""
    if game in _registered:
        return _registered[game]
    kind = pyspiel.GameType
    game_type = kind(
        short_name="tilelab_" + re.sub(r"\W", "_", game.name),
        long_name=f"Tilelab {game.__name__}",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kind.Information.PERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_defaults(game),
    )
    _registered[game] = type(game.__name__, (SpielGame,), {"rules": game, "game_type": game_type})
    pyspiel.register_game(game_type, _registered[game])
    return _registered[game]


def _load_parameters(game: type[Game], parameters: Mapping[str, Any]) -> SpielGame:
    return register(game)(parameters)


def load(game: type[Game], options: Mapping[str, Any]) -> SpielGame:
    parameters = {**options, **game(**options)._arguments()}
    source = options.get("components")
    parameters.pop("components", None)
    if source is not None:
        if not isinstance(source, str | os.PathLike):
            raise ValueError("OpenSpiel's parameters are text, so components must be the path of a file")
        parameters["components"] = _escaped(source)
    return _load_parameters(game, parameters)
