"""`Plan`: a sweep's settings, checked, in the form that travels to its workers."""

import contextlib
import dataclasses
import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import agents
from agents.shipped import Versions
from agents.specs import parse
from experiments import dependencies
from experiments.arena.event import Move, Work
from experiments.arena.workers.bundle import ROOT
from experiments.games import checked_game, game_class
from experiments.sweeps.grouping import as_word, identity
from experiments.training.settings import Settings, bots_of, origins_of, users_networks, values_of
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.game import option_types
from tilecore.options import plain

MAX_SETTINGS = 100
FREE_TO_CHANGE = ("checkpoint_seconds", "device", "threads")
"""On resuming. Any other change would leave runs that are not those of one sweep."""
_LONGEST_LABEL = 48
_SPEC_FIELDS = ("opponent", "eval_against", "network", "from_")


@dataclass(frozen=True)
class Setting:
    """One way to train, for any seed."""

    label: str
    """What its runs' folders begin with."""
    given: dict[str, Any]
    """Keywords for `train.Settings`, but for the game and the seed."""
    complete: dict[str, Any]
    """All that decides its runs, with the defaults filled in."""
    bots: tuple[str, ...]
    networks: tuple[str, ...]
    """The user's own, if it has one, which is named as a bot is."""
    origins: tuple[str, ...]
    """The agent of `--from`, if there is one."""
    runs_users_python: bool
    depends_on: dependencies.Hashes

    @property
    def specs(self) -> tuple[str, ...]:
        return (*self.bots, *self.networks, *self.origins)


@dataclass(frozen=True, kw_only=True)
class Plan(Work):
    settings: tuple[Setting, ...]
    """Its `given` values name files where they are now, and all else is as it was at home."""
    typed: tuple[str, ...]
    """The game and the specs as the user gave them."""
    versions: Versions
    root: str = ROOT
    """On a cluster, the folder that stands for the root of the user's machine."""

    @classmethod
    def of(cls, name: str, given: Mapping[str, Any], variations: Mapping[str, Sequence[Any]]) -> Self:
        if (count := math.prod(map(len, variations.values()))) > MAX_SETTINGS:
            raise ValueError(f"--vary gives {count:,} settings, and the limit is {MAX_SETTINGS}")
        for varied in variations.keys() & {*given, *given.get("options", ())}:
            raise ValueError(f"{varied} is varied, so it cannot be given a value as well")
        games: dict[str, Game] = {}
        settings: dict[str, Setting] = {}
        for place, values in enumerate(itertools.product(*variations.values()), 1):
            own = dict(zip(variations, values, strict=True))
            with _naming(own):
                setting = _setting(name, _merged(name, given, own), _label(f"{place:0{len(str(count))}}", own), games)
                if settings.setdefault(identity(setting.complete), setting) is not setting:
                    raise ValueError("it is the same as an earlier setting")
        specs = list(dict.fromkeys(spec for setting in settings.values() for spec in setting.specs))
        game = next(iter(games.values()))
        versions = dependencies.versions_in_use(game, specs)
        return cls.describe(
            name, game, specs, settings=tuple(settings.values()), typed=(name, *specs), versions=versions
        )

    def moved(self, move_spec: Move, move_option: Move) -> Self:
        plan = super().moved(move_spec, move_option)
        places = dict(zip(self.specs, plan.specs, strict=True))

        def move(name: str, value: Any) -> Any:
            if name == "options":
                return {key: move_option(item) if isinstance(item, str) else item for key, item in value.items()}
            if name not in _SPEC_FIELDS:
                return value
            return [move(name, item) for item in value] if isinstance(value, list) else places.get(value, value)

        settings = tuple(
            dataclasses.replace(setting, given={name: move(name, value) for name, value in setting.given.items()})
            for setting in self.settings
        )
        arguments = move("options", plain(self.arguments))
        return dataclasses.replace(plan, arguments=arguments, settings=settings, root=move_option(self.root))


@contextlib.contextmanager
def _naming(own: Mapping[str, Any]) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not own:
            raise
        raise ValueError(f"{', '.join(f'{key}={as_word(value)}' for key, value in own.items())}: {error}") from error


def _merged(game: str, given: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    options = {name: value for name, value in own.items() if name in option_types(game_class(game))}
    fields = {name: value for name, value in own.items() if name not in options}
    return {**given, **fields, "options": {**given.get("options", {}), **options}}


def _label(number: str, own: Mapping[str, Any]) -> str:
    """The number keeps labels apart, and the words are only for the reader."""
    words = re.findall(r"[A-Za-z0-9_.]+", " ".join(f"{name} {as_word(value)}" for name, value in own.items()))
    return "-".join([number, *words])[:_LONGEST_LABEL].rstrip("-")


def _setting(name: str, given: dict[str, Any], label: str, games: dict[str, Game]) -> Setting:
    """Mistakes are caught here, before any run has begun. `games` saves checking a user's game again."""
    if (key := as_word(given["options"])) not in games:
        games[key] = checked_game(name, given["options"])
    game, settings = games[key], Settings(name, **given)
    completed = settings.completed(game)
    tidied, values = plain(values_of(settings)), plain(values_of(completed))
    values["options"] = plain(compiled(game).arguments())
    bots, networks, origins = bots_of(completed, game), users_networks(completed), origins_of(completed)
    specs = [*bots, *networks, *origins]
    depends_on = dependencies.of_data(game, specs) | dependencies.of_code(name, specs)
    for spec in bots:
        if (parsed := parse(spec)).kind in ("built_in", "checkpoint") and not parsed.runs_users_python:
            agents.make(spec).check(game)
    complete = {key: value for key, value in values.items() if key not in (*FREE_TO_CHANGE, "seed", "out", "resume")}
    is_users = any(parse(spec).runs_users_python for spec in (*bots, *networks))
    return Setting(label, {key: tidied[key] for key in given}, complete, bots, networks, origins, is_users, depends_on)
