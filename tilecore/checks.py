"""Checks on what users pass in, with messages that name the cause."""

import difflib
import importlib
import reprlib
from collections.abc import Collection
from numbers import Integral
from types import ModuleType
from typing import Any

_short = reprlib.Repr()
_short.maxstring = _short.maxother = 80


def brief(value: object) -> str:
    """A value as a message shows it, cut short if it is huge."""
    try:
        return _short.repr(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        return "a huge number"


def suggestion(word: object, valid: Collection[str]) -> str:
    """The nearest valid word, or all of them if none is near."""
    nearest = difflib.get_close_matches(word[:100].lower(), valid, n=1) if isinstance(word, str) else []
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {', '.join(valid) or 'nothing'}"


def is_integer(value: object) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)


def check_integer(name: str, value: Any, low: int, high: int) -> int:
    if not is_integer(value) or not low <= value <= high:
        raise ValueError(f"{name} must be an integer from {low:,} to {high:,}, not {brief(value)}")
    return int(value)


def check_seed(seed: Any) -> int:
    if not is_integer(seed) or seed < 0:
        raise ValueError(f"a seed must be an integer of 0 or more, not {brief(seed)}")
    return int(seed)


def check_choice(name: str, value: Any, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}, not {brief(value)}")
    return value


def optional_import(module: str, extra: str) -> ModuleType:
    """Import a module that one of the extras provides."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(f'{module} is missing: in the Tilelab folder, run pip install -e ".[{extra}]"') from error
