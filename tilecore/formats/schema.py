"""The one validator, for component files, positions, records, settings, and the options of games and bots.

A schema is a type annotation, and a table is a dataclass. `Annotated` adds limits, and functions that take the value
and return it tidied. Such a function, or a table's `__post_init__`, refuses by raising a `ValueError`.
"""

import contextlib
import dataclasses
import enum
import functools
import json
import math
import types
import typing
from collections.abc import Mapping, Sequence, Set
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, NoReturn, TypeVar

import numpy as np

from tilecore.checks import as_integer, as_number, brief, suggestion
from tilecore.options import plain

Table = TypeVar("Table")
_type_hints: Any = functools.cache(typing.get_type_hints)
_COLLECTIONS: dict[Any, Any] = {
    tuple: tuple, Sequence: tuple, list: list, set: set, frozenset: frozenset, Set: frozenset
}  # fmt: skip


@dataclasses.dataclass(frozen=True)
class Between:
    """The limits of a number, as in `Annotated[int, Between(1, 9)]`. Both are allowed, unless `exclude_low` is set."""

    low: float
    high: float = math.inf
    exclude_low: bool = False

    def __contains__(self, number: float) -> bool:
        return self.low <= number <= self.high and not (self.exclude_low and number == self.low)

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"above {self.low:,}" if self.exclude_low else f"of {self.low:,} or more"
        return ("above {:,} and at most {:,}" if self.exclude_low else "from {:,} to {:,}").format(self.low, self.high)


@dataclasses.dataclass(frozen=True)
class AtMost:
    """The limit on a list's length, as in `Annotated[list[Card], AtMost(50)]`."""

    length: int


class _Place(NamedTuple):
    """Where a value came from, which decides how strictly it is read and how it is refused."""

    source: Literal["python", "text", "file"]
    name: str = ""
    table: str = ""

    @property
    def path(self) -> str:
        return f"{self.table}.{self.name}" if self.table else self.name

    def item(self, index: object, part: str = "value") -> "_Place":
        name = f"{self.name}[{brief(index)}]" if self.source == "file" else f"each {part} of {self.name}"
        return _Place(self.source, name, self.table)

    def fail(self, problem: object) -> NoReturn:
        raise ValueError(f"{self.path}: {problem}" if self.path else str(problem)) from None

    def refuse(self, value: Any, problem: object) -> NoReturn:
        if self.source != "file":
            raise ValueError(f"{self.name} {problem}, not {brief(value)}") from None
        _Place("file", self.table).fail(f"{self.name} = {brief(value)}: {problem}")


def validate(name: str, value: Any, kind: Any, *, is_text: bool = False) -> Any:
    """An argument in the type `kind`, however it was handed over or stored. `is_text` reads `"3"` as a number."""
    return _check(_Place("text" if is_text else "python", name), value, kind)


def read_table(schema: type[Table], table: Mapping[str, Any], origin: str = "") -> Table:
    """What a file holds, as the dataclass `schema`. Case does not matter in keys, and `6.0` is no integer."""
    try:
        return _check_table(_Place("file"), table, schema)
    except ValueError as error:
        _Place("file", origin).fail(error)


def as_table(value: Any) -> Any:
    """The inverse of `read_table`. Keys that have their default are left out."""
    if isinstance(value, list | tuple):
        return list(map(as_table, value))
    if isinstance(value, Mapping):
        return {str(plain(key)): as_table(item) for key, item in value.items()}
    if not dataclasses.is_dataclass(value):
        return plain(value)
    fields = (field for field in dataclasses.fields(value) if getattr(value, field.name) != field.default)
    return {field.name: as_table(getattr(value, field.name)) for field in fields}


def field_types(schema: Any) -> dict[str, Any]:
    """Each field of a dataclass, with its annotation."""
    hints = _type_hints(schema, include_extras=True)
    return {field.name: hints[field.name] for field in dataclasses.fields(schema)}


def _check(place: _Place, value: Any, kind: Any) -> Any:
    """A type that is not known here takes any value."""
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if origin is Annotated:
        return _check_annotated(place, value, arguments[0], arguments[1:])
    if origin in (typing.Union, types.UnionType):
        return _check_union(place, value, arguments)
    if origin is Literal:
        return _check_choice(place, value, arguments)
    if origin in (int, float):
        return _check_number(place, value, origin, None)
    if origin in (bool, str, Path, types.NoneType):
        return _check_scalar(place, value, origin)
    if origin in _COLLECTIONS:
        return _COLLECTIONS[origin](_check_items(place, value, kind))
    if origin in (dict, Mapping):
        return _check_mapping(place, value, *(arguments or (Any, Any)))
    if place.source == "file" and dataclasses.is_dataclass(kind):
        return _check_table(place, value, kind)
    if isinstance(kind, type) and issubclass(kind, enum.Enum):
        named = (member for member in kind if isinstance(value, str) and value in (member.name, str(member)))
        return next(named, None) or _check_choice(place, value, list(kind))
    if isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_make"):
        fields = tuple(typing.get_type_hints(kind).get(field, Any) for field in kind._fields)  # type: ignore[attr-defined]
        return kind._make(_check_items(place, value, types.GenericAlias(tuple, fields)))
    return value.item() if isinstance(value, np.generic) else value


def _check_annotated(place: _Place, value: Any, kind: Any, rules: Sequence[Any]) -> Any:
    limits = None
    for rule in rules:
        if isinstance(rule, AtMost) and isinstance(value, list | tuple) and len(value) > rule.length:
            place.fail(f"has {len(value):,} entries; the limit is {rule.length:,}")
        if isinstance(rule, Between):
            limits = rule
    if limits and kind not in (int, float):
        raise TypeError(f"{place.path}: Between is for an int or a float, not for {kind}")
    checked = _check_number(place, value, kind, limits) if limits else _check(place, value, kind)
    try:
        for tidy in filter(callable, rules):
            checked = tidy(checked)
    except ValueError as error:
        if isinstance(value, list) and value and isinstance(value[0], Mapping):  # Too long to show.
            place.fail(error)
        place.refuse(value, error)
    return checked


def _check_union(place: _Place, value: Any, kinds: Sequence[Any]) -> Any:
    errors = []
    for kind in sorted(kinds, key=lambda kind: kind is not type(value)):
        try:
            return _check(place, value, kind)
        except ValueError as error:
            errors.append(error)
    raise errors[0]


def _check_choice(place: _Place, value: Any, choices: Sequence[Any]) -> Any:
    given = plain(value) if (number := as_number(value)) is None else number
    typed = value.strip().lower() if place.source != "python" and isinstance(value, str) else None
    for choice in sorted(choices, key=lambda choice: plain(choice) != given):
        if plain(choice) == given or str(plain(choice)).lower() == typed:
            return choice
    place.refuse(value, f"must be one of {', '.join(str(plain(choice)) for choice in choices)}")


def _check_number(place: _Place, value: Any, kind: type, limits: Between | None) -> Any:
    with contextlib.suppress(OverflowError, ValueError):
        read = as_integer if kind is int and place.source == "file" else as_number
        number = read(float(value) if place.source == "text" else value)
        is_of_kind = number is not None and (number % 1 == 0 if kind is int else not math.isnan(number))
        if number is not None and is_of_kind and (limits is None or number in limits):
            return kind(number)
    place.refuse(value, f"must be {'an integer' if kind is int else 'a number'} {limits or ''}".strip())


def _check_scalar(place: _Place, value: Any, kind: type) -> Any:
    if kind is types.NoneType:
        return None if value is None else place.refuse(value, "must be None")
    if kind is not bool:
        wanted = "text in quotes" if place.source == "file" else "text"
        return kind(text) if isinstance(text := plain(value), str) else place.refuse(value, f"must be {wanted}")
    if place.source == "python":
        return bool(value) if plain(value) in (0, 1, [0], [1]) else place.refuse(value, "must be True or False")
    if place.source == "text":
        return _check_choice(place, value, (True, False))
    return value if isinstance(value, bool) else place.refuse(value, "must be true or false")


def _check_items(place: _Place, value: Any, kind: Any) -> list[Any]:
    items = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(items, list | tuple | range | Set):
        place.refuse(value, "must be a list of values")
    kinds = typing.get_args(kind) or (Any, ...)
    if kinds[0] is str and len(kinds) == 1 and set(map(type, items)) <= {str}:  # A record's moves, at speed.
        return list(items)
    if typing.get_origin(kind) is not tuple or ... in kinds or len(kinds) == 1:  # People write tuple[int] for any size.
        kinds = kinds[:1] * len(items)
    if len(items) != len(kinds):
        place.refuse(value, f"must be {len(kinds)} values")
    return [_check(place.item(index), item, kinds[index]) for index, item in enumerate(items)]


def _check_mapping(place: _Place, value: Any, key_kind: Any, item_kind: Any) -> dict[Any, Any]:
    def check_key(key: Any) -> Any:
        try:
            return _check(place.item(key, "key"), key, key_kind)
        except ValueError:
            with contextlib.suppress(TypeError, json.JSONDecodeError):  # JSON's keys are text.
                return _check(place.item(key, "key"), json.loads(key), key_kind)
            raise

    if not isinstance(value, Mapping):
        place.refuse(value, "must be a table of keys and values" if place.source == "file" else "must be a dict")
    return {check_key(key): _check(place.item(key), item, item_kind) for key, item in value.items()}


def _check_table(place: _Place, table: Any, schema: Any) -> Any:
    if not isinstance(table, Mapping):
        place.refuse(table, "must be a table of keys and values")
    kinds, values = field_types(schema), {}
    for written, value in table.items():
        key = str(written).strip().lower()
        if key not in kinds:
            place.fail(f"unknown key {brief(written)} (= {brief(value)}); {suggestion(key, kinds)}")
        if key in values:
            place.fail(f"the key {key!r} is given twice")
        values[key] = _check(_Place("file", key, place.path), value, kinds[key])
    for field in dataclasses.fields(schema):
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            place.fail(f"the key {field.name!r} is missing")
    try:
        return schema(**values)
    except ValueError as error:
        place.fail(error)
