"""The settings of a training run, which are also its command line."""

import dataclasses
import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, InitVar, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from agents.algorithms import ALGORITHMS
from agents.specs import as_text
from experiments.cli import GAME_HELP, check_settings, game_options, setting
from tilecore import Game
from tilecore.checks import check_choice, check_integer
from tilecore.compiled import compiled
from tilecore.envs.batch import MAX_ENVS
from tilecore.formats.schema import Between
from tilecore.parallel import MAX_THREADS

SELF = "self"
MAX_STEPS = 10**12
MAX_STEPS_AN_UPDATE = 262_144
Fraction = Annotated[float, Between(0, 1)]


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
    steps: Annotated[int, Between(1, MAX_STEPS)] | None = _by_algorithm("steps", "decisions to train on")
    minutes: Annotated[float, Between(0, 1_000_000, exclude_low=True)] | None = setting(
        "train for this long instead", None
    )
    opponent: str | None = setting("for ppo: a bot's spec, or self (default: greedy, or random without one)", None)
    seed: Annotated[int, Between(0)] = setting("fixes the whole run", 0)
    out: str | Path | None = setting("the folder to write (default: a new one under runs/)", None)
    resume: bool = setting("go on with the run in --out", False)
    checkpoint_seconds: Annotated[float, Between(0)] = setting("time between checkpoints", 15.0)
    eval_games: Annotated[int, Between(1, 1_000_000)] = setting("games against each yardstick at the end", 1000)
    num_envs: Annotated[int, Between(1, MAX_ENVS)] = setting("games played side by side", 256)
    rollout_steps: Annotated[int, Between(1, MAX_STEPS_AN_UPDATE)] = setting("steps in each game between updates", 32)
    epochs: Annotated[int, Between(1, 100)] | None = _by_algorithm("epochs", "passes over each update's steps")
    batch_size: Annotated[int, Between(2, MAX_STEPS_AN_UPDATE)] | None = _by_algorithm(
        "batch_size", "steps in a gradient step"
    )
    learning_rate: Fraction | None = _by_algorithm("learning_rate", "at the start; it falls to 0")
    trace_decay: Fraction = setting("lambda, of GAE or TD", 0.7)
    exploration: Fraction | None = _by_algorithm("exploration", "the entropy bonus, or the share of random moves")
    reward: Literal["shaped", "margin", "win"] = setting("for ppo: the environment's reward", "shaped")
    device: str = setting("where torch trains the network", "cpu")
    threads: Annotated[int, Between(1, MAX_THREADS)] | None = setting(
        "threads that play games (default: all cores)", None
    )
    _: KW_ONLY
    _absent: InitVar[tuple[str, ...]] = ()
    """The fields that were not given. `dataclasses.replace` names every field, but it passes this on too."""

    def __post_init__(self, _absent: tuple[str, ...]) -> None:
        check_settings(self)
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
        check_integer("--num-envs times --rollout-steps", self.num_envs * self.rollout_steps, 2, MAX_STEPS_AN_UPDATE)
        missing: dict[str, Any] = {key: value for key, value in defaults.items() if getattr(self, key) is None}
        return dataclasses.replace(self, **missing)


def values_of(settings: Settings) -> dict[str, Any]:
    return {field.name: getattr(settings, field.name) for field in dataclasses.fields(settings)}


def given_values(settings: Settings) -> dict[str, Any]:
    """Those that the caller named."""
    return {name: value for name, value in values_of(settings).items() if name not in vars(settings)["_absent"]}


def yardsticks(game: Game) -> list[str]:
    """The fixed bots that can play a game, the stronger first."""
    return ["greedy", "random"] if compiled(game).supplies("worths") else ["random"]
