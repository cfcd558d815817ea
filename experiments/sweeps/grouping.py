"""Grouping runs by their settings, and naming each group by those that differ."""

import dataclasses
import hashlib
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from agents.algorithms import ALGORITHMS, algorithm_of
from experiments.games import BUILT_IN
from experiments.sweeps.runs import Run
from experiments.training.settings import SELF, Settings
from tilecore.game import option_types
from tilecore.options import plain

NOT_OF_THE_METHOD = (
    "seed", "out", "resume", "checkpoint_seconds", "threads", "device", "eval_games", "eval_against", "eval_every",
)  # fmt: skip
"""Runs that differ only in these are seeds of one setting."""
_DEFAULTS = {field.name: field.default for field in dataclasses.fields(Settings) if field.name != "options"}


@dataclass(frozen=True)
class Group:
    name: str
    values: dict[str, str]
    """The game, its options and the settings, as text."""
    rules: dict[str, str]
    """The game and its options alone."""
    runs: list[Run]


def group_runs(runs: Sequence[Run], varied: Collection[str]) -> list[Group]:
    """In the order in which they first appear. What a sweep has `varied` is in the names even if only one is left."""
    members: dict[str, list[Run]] = {}
    for run in runs:
        members.setdefault(identity(run.config), []).append(run)
    configs = [same[0].config for same in members.values()]
    return [
        Group(name, _values(config), _rules(config), same)
        for name, config, same in zip(_names(configs, varied), configs, members.values(), strict=True)
    ]


def identity(config: Mapping[str, Any]) -> str:
    """The same for all the seeds of a setting, and for no other run."""
    return json.dumps(_values(config), sort_keys=True)


def _names(configs: Sequence[Mapping[str, Any]], varied: Collection[str]) -> list[str]:
    """A setting that differs only because it follows each algorithm's default is left out."""
    tables = list(map(_values, configs))
    usual = [_texts({**_defaults(config), "algo": None, "network": None}) for config in configs]

    def differs(key: str) -> bool:
        values = [table.get(key) for table in tables]
        return len(set(values)) > 1 and values != [defaults.get(key) for defaults in usual]

    keys = [key for key in dict.fromkeys(key for table in tables for key in table) if key in varied or differs(key)]
    if len({table["game"] for table in tables}) > 1:  # Nor does an option that other games lack tell much.
        keys = [key for key in keys if key in _DEFAULTS or len({table[key] for table in tables if key in table}) > 1]
    names = [", ".join(f"{key}={table[key]}" for key in keys if key in table) for table in tables]
    names = [name or ("default" if keys else tables[0]["game"]) for name in names]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def _values(config: Mapping[str, Any]) -> dict[str, str]:
    """A key that the configuration lacks is newer than the run, which had its default."""
    defaults = _defaults(config)
    values = {key: config.get(key, defaults[key]) for key in _DEFAULTS if key not in NOT_OF_THE_METHOD}
    return _rules(config) | _texts(values)


def _defaults(config: Mapping[str, Any]) -> dict[str, Any]:
    algo = str(config.get("algo", _DEFAULTS["algo"]))
    algorithm = algorithm_of(algo, config.get("network")) if algo in ALGORITHMS else None
    opponent = SELF if algorithm and algorithm.is_self_play else "greedy"
    return {**_DEFAULTS, "game": None, "opponent": opponent, **(algorithm.defaults if algorithm else {})}


def _rules(config: Mapping[str, Any]) -> dict[str, str]:
    game = BUILT_IN.get(config["game"])
    options = {name: getattr(game, name, None) for name in option_types(game)} if game else {}
    options |= config.get("options", {})
    if isinstance(components := options.get("components"), dict):
        digest = hashlib.sha256(json.dumps(components, sort_keys=True, default=str).encode()).hexdigest()
        options["components"] = f"{components.get('name', 'own')} ({digest[:6]})"
    own = {f"option {name}" if name in _DEFAULTS else name: value for name, value in options.items()}
    return _texts({"game": config["game"], **own})


def _texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {key: as_word(value) for key, value in values.items() if value is not None}


def as_word(value: Any) -> str:
    """A setting's value as one would type it, so that 1, 1.0 and "1" are the same."""
    value = plain(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, separators=(",", ":"), default=str)
