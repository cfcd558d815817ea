"""Why a kernel does not compile, in one line that names it.

Numba wraps an error once for each caller, as text. So the kernel at fault puts the line in its
error, and the kernel that Python called finds it there.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba.core.errors import TypingError

_EXPLANATION = re.compile(r"cannot compile the kernel [^\n\x1b]*")
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def _explain(function: Callable[..., Any], error: Exception) -> str:
    code, text = function.__code__, _COLOUR.sub("", str(error))
    place = re.search(rf'{re.escape(Path(code.co_filename).name)}", line (\d+)', text)
    reason = next((line for line in text.splitlines() if line and not line.startswith("Failed in ")), repr(error))
    if isinstance(error, KeyError):
        reason = f"its record has no field {text}"
    elif reason.startswith("Untyped global name"):
        reason += ". A function that it calls needs @kernel too"
    elif reason.startswith("No implementation of") or "NRT" in reason:
        reason = f"{reason.removesuffix(' found for signature:')}. Check the types: a kernel cannot allocate"
    line = place[1] if place else code.co_firstlineno
    return f"cannot compile the kernel {function.__name__} ({code.co_filename}, line {line}): {reason}"


@contextlib.contextmanager
def blaming(function: Callable[..., Any]) -> Iterator[None]:
    """Round the compiling of a callee. The error stays Numba's kind, since Numba may try other types next."""
    try:
        yield
    except Exception as error:
        if _EXPLANATION.search(str(error)):
            raise
        raise TypingError(_explain(function, error)) from error


@contextlib.contextmanager
def reporting() -> Iterator[None]:
    """Round the compiling of a kernel that Python calls."""
    try:
        yield
    except TypingError as error:
        if explanation := _EXPLANATION.search(str(error)):
            raise ValueError(explanation[0]) from None
        raise
