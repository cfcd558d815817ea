"""TOML that people edit: reading it, and writing it as they would."""

import json
import math
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

MAX_FILE_BYTES = 1_000_000
MAX_KEY_PARTS = 16
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_TEXT_OR_COMMENT = re.compile(
    r"""(?s:"{3}(?:\\.|(?!"{3}).)*+"{0,5}|'{3}(?:(?!'{3}).)*+'{0,5})|"(?:\\.|[^"\n])*+"?|'[^'\n]*+'?|#.*"""
)
_LONG_KEY = re.compile(rf"(?:\.[^.,=\n]*+){{{MAX_KEY_PARTS}}}")
_WIDTH = 100


def read_text(path: Path, what: str) -> str:
    """A file's text, however it was saved. `what` is the kind of file, for messages."""
    import charset_normalizer  # Here, since the standard sets load without it.

    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: cannot read the {what}: {getattr(error, 'strerror', error)}") from None
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{path}: the limit for a {what} is 1 MB")
    # Rows of punctuation are at home here, so no text is too untidy. A comment may name any encoding.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    if not matches:
        raise ValueError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")
    # Its own ranking is for prose: it takes a line of dots for UTF-16, and may put "cafÃ©" above "café".
    return str(max(matches, key=lambda match: (_likeness_to_toml(str(match)), match.encoding == "utf_8")))


def _likeness_to_toml(text: str) -> int:
    return text.count("=") + text.count("\n") - text.count("\0")


def parse_toml(text: str, path: Path | None = None) -> dict[str, Any]:
    origin = f"{path}: " if path else ""
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    # The parser's time and memory grow with the square of a key's length.
    bare = _TEXT_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    if key := _LONG_KEY.search(bare):
        line = bare.count("\n", 0, key.start()) + 1
        raise ValueError(f"{origin}line {line}: a dotted key is over the limit of {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text.lstrip("\ufeff").rstrip("\x1a"))
    except (ValueError, RecursionError) as error:
        where = str(error).replace("at end of document", f"at line {len(text.splitlines())}, the last")
        raise ValueError(f"{origin}not valid TOML: {where}") from None


class Lines(list[str]):
    """A list that is written with one item on each line."""


def write_keys(table: Mapping[str, Any]) -> list[str]:
    """The lines for a table's keys. One whose value is None is left out."""
    return [f"{key} = {_long_value(value)}" for key, value in table.items() if value is not None]


def _long_value(value: Any) -> str:
    if isinstance(value, Lines):
        lines = [f"{write_value(item)}," for item in value]
    elif len(short := write_value(value)) <= _WIDTH or not isinstance(value, list):
        return short
    else:
        items = [f"{write_value(item)}," for item in value]
        across = max(1, _WIDTH // (max(map(len, items)) + 1))
        lines = [" ".join(items[first : first + across]) for first in range(0, len(items), across)]
    return "\n  ".join(["[", *lines]) + "\n]"


def write_value(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(write_value, value))}]"
    if isinstance(value, Mapping):
        keys = (key if key.isascii() and key.isidentifier() else write_value(key) for key in value)
        return "{ " + ", ".join(map("{} = {}".format, keys, map(write_value, value.values()))) + " }"
    if isinstance(value, float):
        return repr(value)
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
