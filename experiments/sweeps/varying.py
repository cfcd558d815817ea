"""Reading `--vary`: which settings or game options to vary, and over which values."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

from experiments import cli
from experiments.games import game_class
from experiments.sweeps.grouping import NOT_OF_THE_METHOD
from experiments.training.settings import Settings, given_values
from tilecore.checks import brief, suggestion
from tilecore.formats.commands import flag
from tilecore.formats.schema import field_types
from tilecore.game import option_types
from tilecore.options import plain

_FIXED = ("game", "options", *NOT_OF_THE_METHOD)
_OPTION = re.compile(r"\s*[\w-]+\s*=")


def read_variations(game: str, vary: Any) -> dict[str, list[Any]]:
    """The values of each varied field or option. `vary` has texts such as `reward=shaped,win`, or is a mapping."""
    if isinstance(vary, Mapping):
        pairs = list(vary.items())
    elif isinstance(vary, str | list | tuple):
        pairs = list(map(_name_and_values, [vary] if isinstance(vary, str) else vary))
    else:
        raise ValueError(f"vary must be texts such as 'reward=shaped,win', or a dict of lists, not {brief(vary)}")
    variations: dict[str, list[Any]] = {}
    for word, values in pairs:
        try:
            listed = _split(values) if isinstance(values, str) else plain(values)
            if not isinstance(listed, list) or not listed:
                raise ValueError(f"give a list of one or more values, not {brief(values)}")
            for value in listed:
                name, parsed = _read(game, str(word).strip().lstrip("-").replace("-", "_"), value)
                variations.setdefault(name, []).append(parsed)
        except ValueError as error:
            raise ValueError(f"--vary {word}: {error}") from None
    return variations


def _name_and_values(text: Any) -> tuple[str, str]:
    if not isinstance(text, str) or "=" not in text:
        raise ValueError(f"--vary takes a name and its values, as in reward=shaped,win, not {brief(text)}")
    return text.partition("=")[::2]


def _split(text: str) -> list[Any]:
    """At commas, but for those between a spec's options. A JSON list can give any values."""
    if text.lstrip().startswith("["):
        try:
            return json.loads(text)
        except (ValueError, RecursionError) as error:
            raise ValueError(f'values in brackets are one JSON list, as in ["a,b", "c"] ({error})') from None
    values: list[str] = []
    for piece in text.split(","):
        if values and _OPTION.match(piece) and re.search(f":{_OPTION.pattern}", values[-1]):
            values[-1] += f",{piece}"
        elif piece.strip():
            values.append(piece.strip())
    return values


def _read(game: str, name: str, value: Any) -> tuple[str, Any]:
    """The field or option that a name stands for, and the value, as `train` would read them from its flags."""
    kinds = {**field_types(Settings), **option_types(game_class(game))}
    if name in _FIXED:
        advice = "use --seeds" if name == "seed" else "runs are not compared by it"
        raise ValueError(f"it cannot be varied: {advice}")
    if kinds.get(name) is bool and isinstance(value, str):
        if value.lower() not in ("true", "false"):
            raise ValueError(f"its values are true and false, not {brief(value)}")
        return name, cli.boolean(value)
    if name in kinds and (isinstance(value, bool) or not isinstance(value, str | Real | os.PathLike)):
        return name, value
    try:
        settings = cli.parse("train", Settings, [game, f"{flag(name)}={value}"])
    except ValueError as error:
        if name in kinds or "unrecognized" not in str(error):  # It may be another name for a flag.
            raise
        raise ValueError(f"there is no such setting or option; {suggestion(name, _variable(kinds))}") from None
    given = {**given_values(settings), **settings.options}
    return next((field, given[field]) for field in _variable(given))


def _variable(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in _FIXED]
