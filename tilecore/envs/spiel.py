"""One game as an OpenSpiel game, whose returns are the `win` reward."""

import json
import os
import re
import typing
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
import pyspiel

from tilecore.compiled import compiled
from tilecore.formats.schema import validate
from tilecore.game import Game, check_declarations, check_option_names, option_types
from tilecore.kernels.bitboards import bitboard
from tilecore.kernels.hooks import CHANCE, MAX_PLAYERS, OVER
from tilecore.kernels.results import win_reward
from tilecore.options import plain
from tilecore.state import IllegalMove

_STANDARD = "standard"
_registered: dict[type[Game], type["SpielGame"]] = {}
_PLAYERS = {CHANCE: pyspiel.PlayerId.CHANCE, OVER: pyspiel.PlayerId.TERMINAL}


def _is_file(game: type[Game], name: str) -> bool:
    return name == "components" and game.component_format is not None


def _is_native(game: type[Game], name: str) -> bool:
    """Whether OpenSpiel has the option's type. Any other option is a text parameter that holds JSON."""
    kind, default = option_types(game)[name], getattr(game, name)
    if typing.get_origin(kind) is Literal:
        return {type(choice) for choice in typing.get_args(kind)} in ({str}, {int})
    return default is not None and (kind in (bool, float, str) or (kind is int and abs(default) < 2**31))


def _quoted(text: str) -> str:
    """OpenSpiel writes a game as `name(key=value,…)`, with no quoting of its own, and takes `7` for a number."""
    quoted = urllib.parse.quote(text)
    return f"%{ord(quoted[0]):02X}{quoted[1:]}" if re.fullmatch(r"[-\d.]+|[Tt]rue|[Ff]alse", quoted) else quoted


def _parameter(game: type[Game], name: str, value: Any) -> Any:
    """An option as OpenSpiel holds it."""
    if _is_file(game, name):
        if not isinstance(value, str | os.PathLike | None):
            raise ValueError("OpenSpiel's parameters are text, so components must be the path of a file")
        return _STANDARD if value is None else _quoted(str(Path(value).absolute()))
    if not _is_native(game, name):
        return _quoted(json.dumps(plain(value), separators=(",", ":"), default=repr))
    value = validate(name, value, option_types(game)[name])
    return _quoted(value) if isinstance(value, str) else value


def _option(game: type[Game], name: str, parameter: Any) -> Any:
    if not isinstance(parameter, str):
        return parameter
    text = urllib.parse.unquote(parameter)
    return text if _is_file(game, name) or _is_native(game, name) else json.loads(text)


def _parameters(game: type[Game], options: Mapping[str, Any]) -> dict[str, Any]:
    """All of them, since serialising loses any that is not passed on."""
    return {name: _parameter(game, name, options.get(name, getattr(game, name))) for name in option_types(game)}


class SpielGame(pyspiel.Game):
    """`register` makes a subclass of this for each game."""

    rules: ClassVar[type[Game]]
    game_type: ClassVar[pyspiel.GameType]

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        defaults = _parameters(self.rules, {})
        changed = {name: value for name, value in (params or {}).items() if value != defaults.get(name)}
        options = {name: _option(self.rules, name, value) for name, value in changed.items()}
        self.game = game = self.rules(**options)
        self.outcome_names = list(dict.fromkeys(name for pile in compiled(game).setup.outcome_names for name in pile))
        self.outcome_numbers = {name: number for number, name in enumerate(self.outcome_names)}
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=len(self.outcome_names),
            num_players=game.players,
            min_utility=-1 / (game.players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=compiled(game).setup.max_moves,
        )
        super().__init__(self.game_type, info, _parameters(self.rules, options))

    def new_initial_state(self) -> "SpielState":
        return SpielState(self)

    def max_chance_nodes_in_history(self) -> int:
        return compiled(self.game).setup.max_moves if self.outcome_names else 0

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
        return [compiled(game).engine[win_reward](game.players, winners, seat) for seat in range(game.players)]

    def __str__(self) -> str:
        return str(self.state)


class SpielObserver:
    """The flat observation. Nothing is hidden, so the information state is the list of moves."""

    def __init__(self, game: Game, *, recalls: bool) -> None:
        self._recalls = recalls
        self.tensor = np.zeros(compiled(game).observation_size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: SpielState, player: int) -> None:
        self.tensor[:] = state.state.observation(player)

    def string_from(self, state: SpielState, player: int) -> str:
        return ", ".join(state.state.moves) if self._recalls else str(state.state)


def register(game: type[Game]) -> type[SpielGame]:
    """Make a game known as `tilelab_NAME`."""
    if game in _registered:
        return _registered[game]
    check_declarations(game)
    kind = pyspiel.GameType
    has_chance = any(function.__name__ == "odds" for function in game.kernels)
    fewest, most = (2, MAX_PLAYERS) if "players" in option_types(game) else (game.players, game.players)
    game_type = kind(
        short_name="tilelab_" + re.sub(r"\W", "_", game.name),
        long_name=f"Tilelab {game.__name__}",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC if has_chance else kind.ChanceMode.DETERMINISTIC,
        information=kind.Information.PERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=most,
        min_num_players=fewest,
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(game, {}),
    )
    _registered[game] = type(game.__name__, (SpielGame,), {"rules": game, "game_type": game_type})
    pyspiel.register_game(game_type, _registered[game])
    return _registered[game]


def _load_parameters(game: type[Game], parameters: Mapping[str, Any]) -> SpielGame:
    return register(game)(parameters)


def load(game: type[Game], options: Mapping[str, Any]) -> SpielGame:
    check_option_names(game, options)
    return _load_parameters(game, _parameters(game, options))
