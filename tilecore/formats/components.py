"""Component files: reading TOML that people edit, and the checks that every game's format uses."""

import hashlib
import json
import math
import os
import re
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeAlias

from tilecore.checks import as_integer, brief, suggestion

MAX_FILE_BYTES = 1_000_000
MAX_KINDS = 128
MAX_COUNT = 1000
MAX_KEY_PARTS = 16
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
_TEXT_OR_COMMENT = re.compile(
    r"""(?s:"{3}(?:\\.|(?!"{3}).)*+"{0,5}|'{3}(?:(?!'{3}).)*+'{0,5})|"(?:\\.|[^"\n])*+"?|'[^'\n]*+'?|#.*"""
)
_LONG_KEY = re.compile(rf"(?:\.[^.,=\n]*+){{{MAX_KEY_PARTS}}}")
_REQUIRED: Any = object()


@dataclass(frozen=True)
class Components:
    """A checked set. `data` is its canonical form, which is itself a valid set."""

    data: dict[str, Any]
    sha256: str
    is_standard: bool

    @property
    def name(self) -> str:
        return self.data["name"]


ComponentSource: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Components | None


class Entry:
    """One table of a component file, which knows where it stands and so can say what is wrong."""

    def __init__(self, table: object, keys: Collection[str], origin: str, path: str = "") -> None:
        self._origin, self._path = origin, path
        self._table: dict[str, Any] = {}
        if not isinstance(table, Mapping):
            self.fail(f"must be a table of keys and values, not {brief(table)}")
        for written, value in table.items():
            key = str(written).strip().lower()
            if key not in keys:
                self.fail(f"unknown key {brief(written)} (= {brief(value)}); {suggestion(key, keys)}")
            if key in self._table:
                self.fail(f"the key {key!r} is given twice")
            self._table[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self._table

    def fail(self, problem: str) -> NoReturn:
        raise ValueError(": ".join(filter(None, [self._origin, self._path, problem])))

    def refuse(self, key: str, problem: str) -> NoReturn:
        self.fail(f"{key} = {brief(self._table.get(key))}: {problem}")

    def _value(self, key: str, kind: type, described: str, default: Any = _REQUIRED) -> Any:
        if key not in self._table:
            if default is _REQUIRED:
                self.fail(f"the key {key!r} is missing")
            return default
        if not isinstance(self._table[key], kind):
            self.refuse(key, f"must be {described}")
        return self._table[key]

    def integer(self, key: str, low: int, high: int, default: int = _REQUIRED) -> int:
        value = as_integer(self._value(key, object, "", default))
        if value is None or not low <= value <= high:
            self.refuse(key, f"must be an integer from {low} to {high:,}")
        return value

    def flag(self, key: str) -> bool:
        return self._value(key, bool, "true or false", False)

    def text(self, key: str, default: str = _REQUIRED) -> str:
        return self._value(key, str, "text in quotes", default).strip()

    def rows(self, key: str, characters: str, longest: int) -> list[str]:
        """A rectangle of characters, in upper case."""
        written = self._value(key, list, "a list of rows in quotes")
        if not all(isinstance(row, str) for row in written):
            self.refuse(key, "must be a list of rows in quotes")
        rows = [row.strip().upper() for row in written]
        if not any(rows):
            self.refuse(key, "has no cells")
        if len({len(row) for row in rows}) > 1:
            self.refuse(key, "the rows must be of equal length")
        if strangers := sorted(set("".join(rows)) - set(characters)):
            self.refuse(key, f"{strangers[0]!r} is not one of {characters}")
        if max(len(rows), len(rows[0])) > longest:
            self.refuse(key, f"is too large: the limit is {longest}×{longest}")
        return rows

    def table(self, key: str, keys: Collection[str]) -> "Entry":
        return Entry(self._value(key, Mapping, "a table", {}), keys, self._origin, self._child(key))

    def tables(self, key: str, keys: Collection[str], most: int) -> list["Entry"]:
        tables = self._value(key, list, "a list of tables")
        if len(tables) > most:
            self.fail(f"{key} has {len(tables):,} entries; the limit is {most:,}")
        return [Entry(table, keys, self._origin, f"{self._child(key)}[{index}]") for index, table in enumerate(tables)]

    def check_total(self, what: str, kinds: list[dict[str, Any]]) -> None:
        if (total := total_count(kinds)) > MAX_COUNT:
            self.fail(f"there are {total:,} {what}; the limit is {MAX_COUNT:,}")

    def _child(self, key: str) -> str:
        return f"{self._path}.{key}" if self._path else key


def total_count(kinds: list[dict[str, Any]]) -> int:
    return sum(kind["count"] for kind in kinds)


def _read_text(path: Path) -> str:
    import charset_normalizer  # Here, since the standard sets load without it.

    try:
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except (OSError, ValueError) as error:
        raise ValueError(f"{path}: cannot read the component file: {getattr(error, 'strerror', error)}") from None
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"{path}: the limit for a component file is 1 MB")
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


def _parse_toml(text: str, path: Path) -> dict[str, Any]:
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\N{NO-BREAK SPACE}", " ")
    # The parser's time and memory grow with the square of a key's length.
    bare = _TEXT_OR_COMMENT.sub(lambda found: "\n" * found[0].count("\n"), text)
    if key := _LONG_KEY.search(bare):
        line = bare.count("\n", 0, key.start()) + 1
        raise ValueError(f"{path}: line {line}: a dotted key is over the limit of {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text.lstrip("\ufeff").rstrip("\x1a"))
    except (ValueError, RecursionError) as error:
        where = str(error).replace("at end of document", f"at line {len(text.splitlines())}, the last")
        raise ValueError(f"{path}: not valid TOML: {where}") from None


class ComponentFormat:
    """One game's kind of component file. `parse` checks it and gives the canonical form of its keys."""

    def __init__(
        self, game: str, keys: Collection[str], parse: Callable[[Entry], dict[str, Any]], standard: Path
    ) -> None:
        self._game, self._keys, self._parse = game, ("game", "name", *keys), parse
        data, sha256 = self._check(_parse_toml(standard.read_text(encoding="utf-8"), standard), str(standard))
        self._standard = Components(data, sha256, is_standard=True)

    def load(self, source: ComponentSource) -> Components:
        if source is None:
            return self._standard
        if isinstance(source, Components):
            source = source.data
        if isinstance(source, Mapping):
            data, sha256 = self._check(source, "components")
        elif isinstance(source, str | os.PathLike):
            data, sha256 = self._check(_parse_toml(_read_text(Path(source)), Path(source)), os.fspath(source))
        else:
            raise ValueError(f"components must be the path of a component file, not {brief(source)}")
        return Components(data, sha256, is_standard=sha256 == self._standard.sha256)

    def _check(self, table: Mapping[str, Any], origin: str) -> tuple[dict[str, Any], str]:
        # Another game's file has unknown keys too, but its game is the cause.
        header = Entry({key: value for key, value in table.items() if str(key).lower() == "game"}, self._keys, origin)
        if header.text("game", self._game).lower() != self._game:
            header.refuse("game", f"this is not a set for {self._game}")
        entry = Entry(table, self._keys, origin)
        content = {"game": entry.text("game").lower(), **self._parse(entry)}
        sha256 = hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
        return {"name": entry.text("name", "unnamed"), **content}, sha256
