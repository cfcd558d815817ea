"""The one registry of games. A class joins it by being defined."""

import functools
import pkgutil
from typing import Any

_BUILT_IN = ("maori_env:Maori", "piecemaker_env:PieceMaker")
_defined: dict[str, Any] = {}


def register(game_class: Any) -> None:
    _defined[game_class.name] = game_class


@functools.cache
def built_in() -> dict[str, Any]:
    """The classes that commands know by name alone."""
    return {game.name: game for game in map(pkgutil.resolve_name, _BUILT_IN)}


def find(name: str) -> Any:
    """The class of a game that is imported or built in, or None. The name may be data, so it is never imported."""
    return _defined.get(name) or built_in().get(name)
