"""The settings of a training run, which are also its command line."""

import dataclasses
import math
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, InitVar, dataclass
from pathlib import Path
from typing import Any, Literal, Self

from agents.algorithms import ALGORITHMS
from agents.specs import as_text
from experiments.cli import GAME_HELP, game_options, setting, store_plain_numbers
from tilecore import Game
from tilecore.checks import check_choice, check_integer, check_number, check_seed
from tilecore.compiled import compiled
from tilecore.envs.batch import MAX_ENVS
from tilecore.formats.commands import flag
from tilecore.parallel import MAX_THREADS

SELF = "self"
MAX_STEPS = 10**12
MAX_STEPS_AN_UPDATE = 262_144


def _by_algorithm(name: str, help: str) -> Any:
    defaults = ", ".join(f"{row.defaults[name]} for {algo}" for algo, row in ALGORITHMS.items())
    return setting(f"{help} (default: {defaults})", None)


class _NotingArguments:
    """Notes which fields the caller named, which their values cannot tell: a default may be given too."""

    _named: tuple[str, ...]

    def __new__(cls, *arguments: Any, **keywords: Any) -> Self:
        self = super().__new__(cls)
        positional = [field.name for field in dataclasses.fields(cls)[: len(arguments)]]  # type: ignore[arg-type]
        object.__setattr__(self, "_named", (*positional, *keywords))
        return self


@dataclass(frozen=True)
class Settings(_NotingArguments):
    """Train an agent, and measure it on new deals."""

    game: str = setting(GAME_HELP)
    options: Mapping[str, Any] = game_options()
    algo: str = setting("a policy by PPO, or a value network for search by self-play", "ppo", choices=ALGORITHMS)
    steps: int | None = _by_algorithm("steps", "decisions to train on")
    minutes: float | None = setting("train for this long instead", None)
    opponent: str | None = setting("for ppo: a bot's spec, or self (default: greedy, or random without one)", None)
    seed: int = setting("fixes the whole run", 0)
    out: str | Path | None = setting("the folder to write (default: a new one under runs/)", None)
    resume: bool = setting("go on with the run in --out", False)
    checkpoint_seconds: float = setting("time between checkpoints", 15.0)
    eval_games: int = setting("games against each yardstick at the end", 1000)
    num_envs: int = setting("games played side by side", 256)
    rollout_steps: int = setting("steps in each game between updates", 32)
    epochs: int | None = _by_algorithm("epochs", "passes over each update's steps")
    batch_size: int | None = _by_algorithm("batch_size", "steps in a gradient step")
    learning_rate: float | None = _by_algorithm("learning_rate", "at the start; it falls to 0")
    trace_decay: float = setting("lambda, of GAE or TD", 0.7)
    exploration: float | None = _by_algorithm("exploration", "the entropy bonus, or the share of random moves")
    reward: Literal["shaped", "margin", "win"] = setting("for ppo: the environment's reward", "shaped")
    device: str = setting("where torch trains the network", "cpu")
    threads: int | None = setting("threads that play games (default: all cores)", None)
    _: KW_ONLY
    _absent: InitVar[tuple[str, ...]] = ()
    """The fields that were not given. `dataclasses.replace` names every field, but it passes this on too."""

    def __post_init__(self, _absent: tuple[str, ...]) -> None:
        store_plain_numbers(self)
        if isinstance(self.opponent, os.PathLike):
            spec = as_text(self.opponent)
            object.__setattr__(self, "opponent", f"./{SELF}" if spec == SELF else spec)
        named = set(vars(self).pop("_named")).difference(_absent)
        absent = [
            field.name
            for field in dataclasses.fields(self)
            if (value := getattr(self, field.name)) is None or (field.name not in named and value == field.default)
        ]
        object.__setattr__(self, "_absent", tuple(absent))

    def completed(self, game: Game) -> "Settings":
        """These settings, checked, with every default filled in."""
        if self.steps is not None and self.minutes is not None:
            raise ValueError("give --steps or --minutes, not both")
        algorithm = ALGORITHMS[check_choice("--algo", self.algo, ALGORITHMS)]
        if algorithm.is_self_play and self.opponent not in (None, SELF):
            raise ValueError(f"--algo {self.algo} learns by self-play, and takes no --opponent")
        defaults = {
            **algorithm.defaults,
            "opponent": SELF if algorithm.is_self_play else yardsticks(game)[0],
        }
        if self.minutes is not None:
            del defaults["steps"]
        filled = dataclasses.replace(
            self, **{key: value for key, value in defaults.items() if getattr(self, key) is None}
        )
        _check(filled)
        return filled


def values_of(settings: Settings) -> dict[str, Any]:
    return {field.name: getattr(settings, field.name) for field in dataclasses.fields(settings)}


def given_values(settings: Settings) -> dict[str, Any]:
    """Those that the caller named."""
    return {name: value for name, value in values_of(settings).items() if name not in vars(settings)["_absent"]}


def _check(settings: Settings) -> None:
    check_seed(settings.seed)
    most_integers = {
        "steps": MAX_STEPS, "eval_games": 1_000_000, "num_envs": MAX_ENVS, "rollout_steps": MAX_STEPS_AN_UPDATE,
        "epochs": 100, "batch_size": MAX_STEPS_AN_UPDATE, "threads": MAX_THREADS,
    }  # fmt: skip
    most_numbers = {
        "minutes": 1_000_000,
        "checkpoint_seconds": math.inf,
        "learning_rate": 1,
        "trace_decay": 1,
        "exploration": 1,
    }
    for name, value in values_of(settings).items():
        if value is None and getattr(Settings, name, None) is None:
            continue
        if name in most_integers:
            check_integer(flag(name), value, 2 if name == "batch_size" else 1, most_integers[name])
        if name in most_numbers:
            check_number(flag(name), value, 0, most_numbers[name])
    if settings.minutes == 0:
        raise ValueError("--minutes must be more than 0")
    check_integer(
        "--num-envs times --rollout-steps", settings.num_envs * settings.rollout_steps, 2, MAX_STEPS_AN_UPDATE
    )


def yardsticks(game: Game) -> list[str]:
    """The fixed bots that can play a game, the stronger first."""
    return ["greedy", "random"] if compiled(game).supplies("worths") else ["random"]
