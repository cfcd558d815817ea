"""Measuring an agent against a yardstick: new deals, each played from every seat."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agents import Agent
from experiments.folders import text_cell
from experiments.stats.intervals import Estimate, Share
from tilecore import Game
from tilecore.envs.batch import Batch
from tilecore.envs.stepping import AWAITING, NEVER
from tilecore.formats.files import write_atomically
from tilecore.jit import Array
from tilecore.positions import win_shares

EVALUATION_FILE, MEASUREMENTS_FILE, PROGRESS_FILE = "evaluation.csv", "measurements.csv", "progress.csv"
_DEALS_AT_ONCE = 512


@dataclass(frozen=True)
class Evaluation:
    """A share of the wins with its 95% interval, for which the games of one deal are one sample."""

    games: int
    win_rate: float
    low: float
    high: float
    mean_score: float

    def __str__(self) -> str:
        return f"{self.win_rate:.1%} ({self.low:.1%} to {self.high:.1%})"


def _play(agent: Agent, game: Game, opponent: Any, seat: int, seeds: range) -> Array:
    """The agent's share of the win and its score in each game."""
    batch = Batch(game, len(seeds), NEVER, opponent=opponent, seat=seat, on_illegal="raise")
    batch.reset(seeds)
    while (batch.envs["stage"] == AWAITING).any():
        batch.step(agent.act_batch(batch.positions()))
    ends = batch.positions()
    return np.stack([win_shares(ends)[:, seat], ends.scores()[:, seat]], axis=1)


def evaluate(agent: Agent, game: Game, opponent: Any, games: int, seed: int) -> Evaluation:
    seeds = range(seed, seed - (-games // game.players))
    parts = [seeds[start : start + _DEALS_AT_ONCE] for start in range(0, len(seeds), _DEALS_AT_ONCE)]
    by_seat = [
        np.concatenate([_play(agent, game, opponent, seat, part) for part in parts]) for seat in range(game.players)
    ]
    shares, scores = np.mean(by_seat, axis=0).T
    share = share_of_deals(shares)
    return Evaluation(len(seeds) * game.players, share.value, share.low, share.high, float(scores.mean()))


def evaluation_rows(steps: int, against: dict[str, Evaluation]) -> list[dict[str, Any]]:
    rows = []
    for opponent, result in against.items():
        names = ("win_rate", "win_rate_low", "win_rate_high", "mean_score")
        figures = (f"{figure:.6g}" for figure in (result.win_rate, result.low, result.high, result.mean_score))
        counts = {"steps": steps, "opponent": text_cell(opponent), "games": result.games}
        rows.append({**counts, **dict(zip(names, figures, strict=True))})
    return rows


def read_rows(path: Path) -> list[dict[str, str]]:
    """One of a run's tables, which may be absent."""
    text = path.read_bytes().decode("utf-8-sig", "replace") if path.exists() else ""
    try:
        return list(csv.DictReader(io.StringIO(text, newline="")))
    except csv.Error as error:
        raise ValueError(f"{path} is damaged: {error}") from None


def write_rows(path: Path, rows: list[dict[str, Any]]) -> None:
    text = io.StringIO()
    table = csv.DictWriter(text, list({**rows[-1], **rows[0]}), lineterminator="\n")
    table.writeheader()
    table.writerows(rows)
    write_atomically(path, text.getvalue().encode())


def share_of_deals(shares: Array) -> Estimate:
    """From each deal's mean share of the win."""
    tally = Share()
    for share in shares.tolist():
        tally.add(share, 1)
    return tally.estimate()
