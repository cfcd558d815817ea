"""`Run`: what a run's folder says, read for a comparison."""

import dataclasses
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from agents.shipped import SHIPPED, Versions
from agents.specs import pinned, unpinned
from experiments import dependencies, folders
from experiments.training.evaluation import EVALUATION_FILE, MEASUREMENTS_FILE, PROGRESS_FILE, read_rows
from tilecore.checks import brief

SWEEP = "sweep"
_MOST_LOGGED_GAMES = 120


class Measurement(NamedTuple):
    steps: float
    win_rate: float
    games: float


@dataclass(frozen=True)
class Run:
    folder: Path
    config: dict[str, Any]
    steps: float
    """How far it has got."""
    curves: dict[str, list[Measurement]]
    """By opponent, in order of steps."""
    final: dict[str, Measurement]
    """By opponent. It is empty until the run has finished."""

    @property
    def seed(self) -> str:
        return str(self.config.get("seed", 0))

    @classmethod
    def read(cls, folder: Path) -> "Run":
        config = folders.read_config(folder, "train")
        if not isinstance(config.get("game"), str) or not isinstance(config.get("options", {}), dict):
            raise ValueError(f"{folder / folders.CONFIG} is damaged: it does not give a game and its options")
        log = _rows(folder / PROGRESS_FILE)
        steps = max((_number(row.get("steps")) or 0 for row in log), default=0)
        # A run with no table of measurements has them in its log, against one opponent.
        games = min(_number(config.get("eval_games")) or math.inf, _MOST_LOGGED_GAMES)
        logged = [{**row, "opponent": str(config.get("yardstick", "greedy")), "games": str(games)} for row in log]
        curves: dict[str, dict[float, Measurement]] = {}
        for opponent, point in _measurements(_rows(folder / MEASUREMENTS_FILE) or logged):
            curves.setdefault(opponent, {})[point.steps] = point
        # A final measurement is out of date once the run has gone on, or has been given a larger budget.
        least = max(steps, _number(config.get("steps")) or 0)
        final = {name: last for name, last in _measurements(_rows(folder / EVALUATION_FILE)) if last.steps >= least}
        steps = max([steps, *(last.steps for last in final.values())])
        return cls(folder, config, steps, {name: sorted(curve.values()) for name, curve in curves.items()}, final)


def read_runs(paths: Iterable[Path]) -> list[Run]:
    """A sweep's folder stands for its runs. Its files are passed over, so that `sweep/*` will do too."""
    found: dict[Path, Path] = {}
    for path in paths:
        if path.is_file() and command_of(path.parent) == SWEEP:
            continue
        if not path.is_dir():
            raise ValueError(f"{path} is not a folder: name the folders that `train` or `sweep` wrote")
        for folder in _runs_of_sweep(path) if command_of(path) == SWEEP else [path]:
            found.setdefault(folder.resolve(), folder)
    return _with_versions_apart([Run.read(folder) for folder in found.values()])


def _with_versions_apart(runs: list[Run]) -> list[Run]:
    """Where one name stood for several versions of a shipped bot, each run's specs say which."""
    met = [_versions_met(run) for run in runs]
    mixed = {name for name in SHIPPED if len({versions[name] for versions in met if name in versions}) > 1}
    return [
        _with_pinned_specs(run, {name: versions[name] for name in mixed & versions.keys()})
        for run, versions in zip(runs, met, strict=True)
    ]


def _versions_met(run: Run) -> Versions:
    versions = dependencies.saved_versions(run.folder, run.config)
    return {name: versions[name] for name in unpinned([str(run.config.get("opponent")), *run.curves, *run.final])}


def _with_pinned_specs(run: Run, versions: Versions) -> Run:
    opponent = run.config.get("opponent")
    return dataclasses.replace(
        run,
        config=run.config | ({"opponent": pinned(opponent, versions)} if isinstance(opponent, str) else {}),
        curves={pinned(spec, versions): curve for spec, curve in run.curves.items()},
        final={pinned(spec, versions): last for spec, last in run.final.items()},
    )


def command_of(folder: Path) -> str | None:
    """Which of the commands that write a comparison wrote this folder, if one did."""
    for command in (SWEEP, "compare"):
        try:
            folders.read_config(folder, command)
        except ValueError:
            continue
        return command
    return None


def _runs_of_sweep(folder: Path) -> list[Path]:
    names = folders.read_config(folder, SWEEP).get("runs")
    if not isinstance(names, list):
        raise ValueError(f"{folder / folders.CONFIG} is damaged: it does not list its runs")
    return [folder / str(name) for name in names if (folder / str(name) / folders.CONFIG).exists()]


def _rows(path: Path) -> list[dict[str, str]]:
    rows = read_rows(path)
    whole = [row for row in rows if None not in row.values()]  # A kill can tear the last row.
    for name in ["steps"] if path.name == PROGRESS_FILE else [*Measurement._fields, "opponent"]:
        if rows and name not in rows[0]:
            raise ValueError(f"{path} is damaged: it has no column called {name}")
        for cell in (row.get(name) for row in whole if name != "opponent"):
            if cell and _number(cell) is None:
                raise ValueError(f"{path} is damaged: {brief(cell)} in the column {name} is not a plain number")
    return whole


def _number(cell: Any) -> float | None:
    try:
        return value if math.isfinite(value := float(cell)) and value >= 0 else None
    except (TypeError, ValueError, OverflowError):
        return None


def _measurements(rows: Iterable[dict[str, str]]) -> Iterator[tuple[str, Measurement]]:
    for row in rows:
        steps, win_rate, games = (_number(row.get(name)) for name in Measurement._fields)
        if steps is not None and win_rate is not None and win_rate <= 1 and (opponent := row.get("opponent")):
            yield opponent, Measurement(steps, win_rate, games or 0)
