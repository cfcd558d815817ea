"""`python -m benchmarks [speed|strength]`"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from benchmarks import speed, strength
from benchmarks.measuring import machine
from experiments import cli
from experiments.cli import setting
from tilecore.checks import check_integer
from tilecore.formats.files import write_atomically


@dataclass(frozen=True)
class Settings:
    """Measure speed beside other toolkits, or the strength of the built-in bots. Run nothing else meanwhile."""

    suite: Literal["speed", "strength"] = setting("what to measure", "speed", nargs="?")
    json: Path | None = setting("also write the results to this file", None, metavar="FILE")
    games: int = setting("games in each match", 200)
    bots: tuple[str, ...] = setting("for strength: the bots' specs", strength.LADDER, metavar="BOT")
    seed: int = setting("for strength: fixes the deals", 2026)
    rounds: int = setting("for speed: how often each workload is timed", 9)
    seconds: float = setting("for speed: the length of one timing", 0.2)


def run(settings: Settings) -> None:
    check_integer("--rounds", settings.rounds, 1, 1000)
    check_integer("--games", settings.games, 2, 1_000_000)
    if not 0 < settings.seconds <= 60:
        raise ValueError(f"--seconds must be above 0 and at most 60, not {settings.seconds}")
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
