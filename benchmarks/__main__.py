"""`python -m benchmarks [speed|strength]`"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from benchmarks import speed, strength
from benchmarks.measuring import machine
from experiments import cli
from experiments.cli import setting
from tilecore.formats.files import write_atomically
from tilecore.formats.schema import Between


@dataclass(frozen=True)
class Settings:
    """Measure speed beside other toolkits, or the strength of the built-in bots. Run nothing else meanwhile."""

    suite: Literal["speed", "strength"] = setting("what to measure", "speed", nargs="?")
    json: Path | None = setting("also write the results to this file", None, metavar="FILE")
    games: Annotated[int, Between(2, 1_000_000)] = setting("games in each match", 200)
    bots: tuple[str, ...] = setting("for strength: the bots' specs", strength.LADDER, metavar="BOT")
    seed: Annotated[int, Between(0)] = setting("for strength: fixes the deals", 2026)
    rounds: Annotated[int, Between(1, 1000)] = setting("for speed: how often each workload is timed", 9)
    seconds: Annotated[float, Between(0, 60, exclude_low=True)] = setting("for speed: the length of one timing", 0.2)

    def __post_init__(self) -> None:
        cli.check_settings(self)


def run(settings: Settings) -> None:
    if settings.json and (settings.json.is_dir() or not settings.json.parent.is_dir()):
        raise ValueError(f"--json {settings.json} must be a file in a folder that exists")
    results: dict[str, Any] = {"machine": machine()}
    print(", ".join(f"{key}: {value}" for key, value in results["machine"].items()))
    if settings.suite == "strength":
        results["ladders"] = strength.run(settings.bots, settings.games, settings.seed)
    else:
        results.update(speed.run(settings.rounds, settings.seconds, settings.games))
    if settings.json:
        write_atomically(settings.json, json.dumps(results, indent=2).encode() + b"\n")


if __name__ == "__main__":
    cli.main("python -m benchmarks", Settings, run)
