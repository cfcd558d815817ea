"""Checks on what users pass in, with messages that name the cause."""

import difflib
import importlib
import math
import reprlib
import sys
from collections.abc import Collection
from decimal import Decimal
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_BYTES = 4 * 1024**3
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


def as_number(value: Any) -> int | float | None:
    """The Python number that a value plainly means, or None. An array or tensor of one element means that element."""
    if math.prod(getattr(value, "shape", ())) == 1 and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real | Decimal):
        return None
    return int(value) if isinstance(value, Integral) else float(value)


def as_integer(value: Any) -> int | None:
    """`as_number` for an action, where a float is more likely a mistake than a choice."""
    number = value if type(value) is int else as_number(value)
    return number if isinstance(number, int) else None


def is_integer(value: object) -> bool:
    return as_integer(value) is not None


def check_integer(name: str, value: Any, low: int, high: float) -> int:
    """A count or an index as an `int`. `1e6` will do."""
    number = as_number(value)
    if number is None or not low <= number <= high or number % 1 != 0:
        limits = f"of {low:,} or more" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be an integer {limits}, not {brief(value)}")
    return int(number)


def check_number(name: str, value: Any, low: float, high: float) -> float:
    number = as_number(value)
    if number is None or not low <= number <= min(high, sys.float_info.max if isinstance(number, int) else high):
        raise ValueError(f"{name} must be a number from {low:,} to {high:,}, not {brief(value)}")
    return float(number)


def check_seed(seed: Any) -> int:
    return check_integer("a seed", seed, 0, math.inf)


def check_integers(name: str, values: Any, count: int) -> NDArray[np.int64]:
    """One integer for each of `count` rows, from a list, an array or a tensor."""
    if isinstance(values, list | tuple):  # NumPy would take a bool among integers for one.
        values = np.array([as_integer(value) for value in values], None if values else np.int64)
    elif not isinstance(values, np.ndarray) and hasattr(values, "tolist"):  # A tensor may be on a GPU.
        values = values.tolist()
    values = np.asarray(values)
    if values.shape == (count, 1) or values.size == count == 1:
        values = values.reshape(count)
    if values.shape != (count,) or (count and values.dtype.kind not in "iu"):
        raise ValueError(f"{name} must be {count} integers, not {values.dtype} in the shape {values.shape}")
    return np.require(values, np.int64, ["C", "W"])


def check_size(what: str, size: int) -> None:
    """Refuse a result of so many bytes before any of it is made."""
    if size > MAX_BYTES:
        raise ValueError(f"{what} would take {size / 1024**3:,.1f} GB, and the limit is 4 GB: work in smaller batches")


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


def tidy(text: str) -> str:
    """A move's text in lower case with single spaces."""
    return " ".join(text.lower().split())
