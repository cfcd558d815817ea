"""`python -m benchmarks strength`: the ladder of the built-in bots, for each game."""

import tempfile
from collections.abc import Sequence
from typing import Any

from benchmarks.measuring import show
from experiments import tournament
from experiments.games import BUILT_IN

LADDER = ("random", "greedy", "mcts", "ppo", "champion:version=1", "champion")


def _ladder(game: str, bots: Sequence[str], games: int, seed: int) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder:
        results = tournament.run(tournament.Settings(game, tuple(bots), games=games, seed=seed, out=folder, quiet=True))
    rows: list[dict[str, Any]] = [
        {
            "bot": standing.bot,
            "elo": standing.elo._asdict(),
            "win_share": standing.win_share._asdict(),
            "mean_score": standing.mean_score,
            "ms_a_move": 1000 * (standing.move_seconds or 0),
        }
        for standing in results.standings
    ]
    cells = (
        "{bot}",
        "{elo[value]:.0f} ({elo[low]:.0f} to {elo[high]:.0f})",
        "{win_share[value]:.1%}",
        "{mean_score:.1f}",
        "{ms_a_move:.3f}",
    )
    show(
        f"{game}: {games:,} games for each pair, with 95% intervals",
        ("bot", "Elo", "wins", "mean score", "ms a move"),
        [[cell.format(**row) for cell in cells] for row in rows],
    )
    return rows


def run(bots: Sequence[str], games: int, seed: int) -> dict[str, Any]:
    return {game: _ladder(game, bots, games, seed) for game in BUILT_IN}
