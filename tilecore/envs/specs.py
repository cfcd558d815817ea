"""Gymnasium's `env.spec` in a form that JSON can hold.

An entry point is text that names an attribute of this module, such as
`tilecore.envs.specs:single/maori_env.game/Maori`. So it makes the environment in any process that can import the game.
"""

import functools
import pkgutil
from typing import Any

from tilecore.envs.rendering import render_metadata
from tilecore.envs.single import Env
from tilecore.envs.vector import VectorEnv
from tilecore.game import Game

_KINDS = {"single": (Env, 0), "vector": (VectorEnv, 0), "single-1": (Env, 1), "vector-1": (VectorEnv, 1)}
"""Each kind's class and version."""
_games: dict[str, type[Game]] = {}


class _EntryPoint(str):
    """Its pickle carries the game's class, which a worker could not import from a notebook."""

    kind: str
    game: type[Game]

    def __reduce__(self) -> tuple[Any, ...]:
        return entry_point, (self.kind, self.game)


def entry_point(kind: str, game: type[Game]) -> str:
    """The entry point of one of the kinds of environment above."""
    path = f"{game.__module__}/{game.__qualname__}"
    while _games.setdefault(path, game) is not game:  # A class that was defined again.
        path += "'"
    entry = _EntryPoint(f"{__name__}:{kind}/{path}")
    entry.kind, entry.game = kind, game
    return entry


def __getattr__(name: str) -> Any:
    kind, _, path = name.partition("/")
    if kind not in _KINDS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    game = _games.get(path) or pkgutil.resolve_name(path.rstrip("'").replace("/", ":"))
    env, version = _KINDS[kind]
    make: Any = functools.partial(env, game, _version=version)
    make.metadata = render_metadata(game)  # Gymnasium reads it before it makes the environment.
    return make
