"""Games by name."""

from collections.abc import Mapping
from typing import Any

from tilecore import Game, check_game, registry
from tilecore.checks import brief, suggestion
from tilecore.loading.classes import load_class

BUILT_IN: dict[str, type[Game]] = registry.built_in()
_GAMES_CHECKED = 5


def game_class(name: str) -> type[Game]:
    """A built-in game, or the user's own as `module:Class`."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    source, _, class_name = name.rpartition(":")
    if not source:
        raise ValueError(f"{brief(name)} is not a built-in game or module:Class; {suggestion(name, BUILT_IN)}")
    loaded = load_class(source, class_name)
    if not issubclass(loaded, Game):
        raise ValueError(f"{name} is not a subclass of tilecore.Game")
    return loaded


def make_game(name: str, options: Mapping[str, Any]) -> Game:
    return game_class(name)(**options)


def checked_game(name: str, options: Mapping[str, Any]) -> Game:
    """The game for a command to start on. A user's own is first tried against the requirements."""
    game = make_game(name, options)
    if name not in BUILT_IN:
        check_game(game, games=_GAMES_CHECKED)
    return game
