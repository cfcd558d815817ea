"""A game's options: each value as its annotation says, however it was handed over or stored."""

import contextlib
import enum
import json
import math
import os
import types
import typing
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Any, Literal, NoReturn

import numpy as np

from tilecore.checks import as_number, brief

ENVIRONMENT_KEYWORDS = ("opponent", "seat", "observation", "reward", "on_illegal", "threads", "render_mode")
BATCH_KEYWORDS = ("num_envs", "autoreset_mode", "keeps_moves")
GYMNASIUM_KEYWORDS = ("id", "max_episode_steps", "disable_env_checker", "vectorization_mode", "wrappers")
_COLLECTIONS: dict[Any, Any] = {
    tuple: tuple,
    Sequence: tuple,
    list: list,
    set: set,
    frozenset: frozenset,
    Set: frozenset,
}


def plain(value: Any) -> Any:
    """A value as JSON gives it back, which `check_option` undoes. What JSON cannot hold is left as it is."""
    if isinstance(value, enum.Enum):
        return plain(value.value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(item) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value


def check_option(name: str, value: Any, kind: Any) -> Any:
    """The value in the type `kind`. A type that is not known here takes any value."""
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        return _check_union(name, value, arguments)
    if origin is Literal:
        return _check_choice(name, value, arguments)
    if origin in (int, float, bool, str, Path, types.NoneType):
        return _check_scalar(name, value, origin)
    if origin in _COLLECTIONS:
        return _COLLECTIONS[origin](_check_items(name, value, kind))
    if origin in (dict, Mapping):
        return _check_mapping(name, value, *(arguments or (Any, Any)))
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        named = (member for member in kind if isinstance(value, str) and value in (member.name, str(member)))
        return next(named, None) or _check_choice(name, value, list(kind))
    if isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_make"):
        fields = tuple(typing.get_type_hints(kind).get(field, Any) for field in kind._fields)  # type: ignore[attr-defined]
        return kind._make(_check_items(name, value, types.GenericAlias(tuple, fields)))
    return value.item() if isinstance(value, np.generic) else value


def _refuse(name: str, value: Any, wanted: str) -> NoReturn:
    raise ValueError(f"{name} must be {wanted}, not {brief(value)}")


def _check_union(name: str, value: Any, kinds: Sequence[Any]) -> Any:
    errors = []
    for kind in sorted(kinds, key=lambda kind: kind is not type(value)):
        try:
            return check_option(name, value, kind)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _check_choice(name: str, value: Any, choices: Sequence[Any]) -> Any:
    given = plain(value) if (number := as_number(value)) is None else number
    for choice in choices:
        if plain(choice) == given:
            return choice
    _refuse(name, value, f"one of {', '.join(str(plain(choice)) for choice in choices)}")


def _check_scalar(name: str, value: Any, kind: type) -> Any:
    number, given = as_number(value), plain(value)
    if kind is int:
        return int(number) if number is not None and number % 1 == 0 else _refuse(name, value, "an integer")
    if kind is float:
        with contextlib.suppress(OverflowError):
            if number is not None and not math.isnan(number):
                return float(number)
        _refuse(name, value, "a number")
    if kind is bool:
        return bool(value) if given in (0, 1, [0], [1]) else _refuse(name, value, "True or False")
    if kind is types.NoneType:
        return None if value is None else _refuse(name, value, "None")
    return kind(given) if isinstance(given, str) else _refuse(name, value, "text")


def _check_items(name: str, value: Any, kind: Any) -> list[Any]:
    items = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(items, list | tuple | range | Set):
        _refuse(name, value, "a list of values")
    kinds = typing.get_args(kind) or (Any, ...)
    if (
        typing.get_origin(kind) is not tuple or ... in kinds or len(kinds) == 1
    ):  # People write tuple[int] for any length.
        kinds = kinds[:1] * len(items)
    if len(items) != len(kinds):
        _refuse(name, value, f"{len(kinds)} values")
    return [check_option(f"each value of {name}", item, each) for item, each in zip(items, kinds, strict=True)]


def _check_mapping(name: str, value: Any, key_kind: Any, item_kind: Any) -> dict[Any, Any]:
    def check_key(key: Any) -> Any:
        try:
            return check_option(f"each key of {name}", key, key_kind)
        except ValueError:
            with contextlib.suppress(TypeError, json.JSONDecodeError):  # JSON's keys are text.
                return check_option(f"each key of {name}", json.loads(key), key_kind)
            raise

    if not isinstance(value, Mapping):
        _refuse(name, value, "a dict")
    return {check_key(key): check_option(f"each value of {name}", item, item_kind) for key, item in value.items()}
