"""`python -m benchmarks [speed|strength|champion|training]`"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from benchmarks import speed, training
from benchmarks.measuring import LONG_TURN, machine
from benchmarks.processes.client import TRAINERS
from benchmarks.strength import champion, ladder
from experiments import cli
from experiments.cli import setting
from experiments.games import BUILT_IN
from tilecore.checks import check_choice, check_seed
from tilecore.formats.files import write_atomically
from tilecore.formats.schema import Between

MATCH_GAMES, FINAL_GAMES = 200, 2000


@dataclass(frozen=True)
class Settings:
    """Measure speed beside other toolkits, the built-in bots' strength, or training. Run nothing else meanwhile."""

    suite: Literal["speed", "strength", "champion", "training"] = setting("what to measure", "speed", nargs="?")
    json: Path | None = setting("also write the results to this file", None, metavar="FILE")
    games: Annotated[int, Between(2, 1_000_000)] | None = setting(
        f"games in each match (default: {MATCH_GAMES}, or {FINAL_GAMES:,} at the end of a training run)", None
    )
    bots: tuple[str, ...] = setting("for strength: the bots' specs", ladder.LADDER, metavar="BOT")
    seed: Annotated[int, Between(0)] = setting("for strength and champion: fixes the deals", 2026)
    rounds: Annotated[int, Between(1, 1000)] = setting("how often each workload is timed", 9)
    seconds: Annotated[float, Between(0, 60, exclude_low=True)] = setting("the length of one timing", 0.2)
    rows: tuple[str, ...] = setting(
        f"the groups of rows (default: all): of speed, {' '.join(speed.GROUPS)}; "
        f"of champion, {' '.join(champion.GROUPS)}",
        (),
        metavar="GROUP",
    )
    on: tuple[str, ...] = setting(
        "for champion, training and speed's ratios: the games", tuple(BUILT_IN), metavar="GAME"
    )
    algos: tuple[str, ...] = setting("for training: the trainers", tuple(TRAINERS), metavar="ALGO")
    seeds: tuple[int, ...] = setting("for training: a run with each", (0, 1, 2), metavar="SEED")
    steps: Annotated[int, Between(1)] | None = setting("for training: a budget other than train's default", None)
    keep: Path | None = setting("for training: keep the runs in this folder", None, metavar="DIR")

    def __post_init__(self) -> None:
        cli.check_settings(self)
        groups = champion.GROUPS if self.suite == "champion" else speed.GROUPS
        object.__setattr__(self, "rows", self.rows or groups)
        for name, choices in (("rows", groups), ("on", BUILT_IN), ("algos", TRAINERS)):
            chosen = (check_choice(f"--{name}", value, choices) for value in getattr(self, name))
            object.__setattr__(self, name, tuple(dict.fromkeys(chosen)))
        object.__setattr__(self, "seeds", tuple(dict.fromkeys(map(check_seed, self.seeds))))


def run(settings: Settings) -> None:
    if settings.json and (settings.json.is_dir() or not settings.json.parent.is_dir()):
        raise ValueError(f"--json {settings.json} must be a file in a folder that exists")
    results: dict[str, Any] = {"machine": machine()}
    print(", ".join(f"{key}: {value}" for key, value in results["machine"].items()))
    if settings.suite == "strength":
        results["ladders"] = ladder.run(settings.bots, settings.games or MATCH_GAMES, settings.seed)
    elif settings.suite == "champion":
        results.update(champion.run(settings.rows, settings.on, settings.games, settings.seed))
    elif settings.suite == "training":
        results["training"] = training.run(
            settings.on,
            settings.algos,
            settings.seeds,
            steps=settings.steps,
            eval_games=settings.games or FINAL_GAMES,
            keep=settings.keep,
            rounds=settings.rounds,
            seconds=LONG_TURN * settings.seconds,
        )
    else:
        games = settings.games or MATCH_GAMES
        results.update(speed.run(settings.rows, settings.on, settings.rounds, settings.seconds, games))
    if settings.json:
        write_atomically(settings.json, json.dumps(results, indent=2).encode() + b"\n")


if __name__ == "__main__":
    cli.main("python -m benchmarks", Settings, run)
