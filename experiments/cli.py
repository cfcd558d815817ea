"""The command line of every command: a settings dataclass, and the game's options, as flags."""

import argparse
import dataclasses
import sys
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, Literal, NoReturn, TypeVar

from experiments.games import BUILT_IN, game_class
from tilecore import Game

Settings = TypeVar("Settings")
USER_ERROR, INTERRUPTED = 2, 130
GAME_HELP = f"{', '.join(BUILT_IN)}, or module:Class for your own game"


def setting(help: str, default: Any = dataclasses.MISSING, **flag: Any) -> Any:
    """A field of a settings dataclass. One with no default is positional; `flag` goes to argparse."""
    return dataclasses.field(default=default, metadata={"help": help, **flag})


def game_options() -> Any:
    """The field `options`, which collects the flags of the game named by the field `game`."""
    return dataclasses.field(default_factory=dict)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ValueError(f"{message} (see --help)")


def _flag_type(kind: Any) -> dict[str, Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _flag_type(arguments[0])
    if origin is Literal:
        return {"choices": arguments, "type": type(arguments[0])}
    if origin in (tuple, Sequence):
        return {"type": arguments[0], "nargs": len(arguments) if origin is tuple and ... not in arguments else "+"}
    return {"action": argparse.BooleanOptionalAction} if kind is bool else {"type": kind}


def _add_settings(parser: _Parser, settings: Any) -> None:
    hints = typing.get_type_hints(settings)
    for field in dataclasses.fields(settings):
        if not field.metadata:
            continue
        flag = {**_flag_type(hints[field.name]), **field.metadata}
        if field.default is dataclasses.MISSING:
            parser.add_argument(field.name, **{"metavar": field.name.upper(), **flag})
            continue
        if flag.get("nargs") == "?":
            parser.add_argument(field.name, default=field.default, **flag)
            continue
        if field.default is False:
            flag["action"] = "store_true"
        elif field.default not in (None, ()):
            shown = " ".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
            flag["help"] += f" (default: {shown})"
        parser.add_argument(f"--{field.name.replace('_', '-')}", **flag)


def _add_options(parser: _Parser, games: Sequence[type[Game]]) -> None:
    group = parser.add_argument_group("the game's options")
    owners = {name: game for game in games for name in game._option_types()}
    for name, game in owners.items():
        kind = game._option_types()[name]
        default = getattr(game, name)
        help = "a component file (default: the standard set)" if name == "components" else f"default: {default}"
        if len(games) > 1 and sum(name in other._option_types() for other in games) == 1:
            help = f"for {game.name} ({help})"
        flag, metavar = f"--{name.replace('_', '-')}", None if typing.get_origin(kind) is Literal else name.upper()
        try:
            group.add_argument(flag, dest=f"option_{name}", help=help, metavar=metavar, **_flag_type(kind))
        except argparse.ArgumentError:
            raise ValueError(f"rename the option {name!r} of {game.name}: the command has its own {flag}") from None


def _parser(program: str, settings: Any, games: Sequence[type[Game]]) -> _Parser:
    parser = _Parser(program, description=settings.__doc__, argument_default=argparse.SUPPRESS, allow_abbrev=False)
    _add_settings(parser, settings)
    if games:
        _add_options(parser, games)
    return parser


def parse(program: str, settings: type[Settings], arguments: Sequence[str]) -> Settings:
    """Read a command line into a settings dataclass."""
    has_options = "options" in typing.get_type_hints(settings)
    games = list(BUILT_IN.values()) if has_options else []
    if has_options and arguments and not arguments[0].startswith("-"):
        games = [game_class(arguments[0])]
    given = vars(_parser(program, settings, games).parse_intermixed_args(arguments))
    options = {key.removeprefix("option_"): given.pop(key) for key in list(given) if key.startswith("option_")}
    given = {key: tuple(value) if isinstance(value, list) else value for key, value in given.items()}
    return settings(**given, **({"options": options} if has_options else {}))


def main(program: str, settings: type[Settings], run: Callable[[Settings], object]) -> None:
    """Run a command. A user's mistake gets one message and exit status 2."""
    try:
        run(parse(program, settings, sys.argv[1:]))
    except (ValueError, OSError, ImportError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(USER_ERROR)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
