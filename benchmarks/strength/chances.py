"""Whether the champion wins as often as `assess` says that it will."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

import agents
from agents.assessing import assessor
from tilecore import Game
from tilecore.jit import Array
from tilecore.parallel import available_cores
from tilecore.positions import win_shares

PLAYER, ASSESSOR = "champion:sims=0", "champion:sims=16"
BINS = 10
_ASKED = 0.06  # The share of the decisions that are assessed.


def gaps(stated: Array, happened: Array) -> Array:
    """In each bin of the stated chances that has any, how far their mean is from the mean share of the win."""
    bins = np.minimum(stated * BINS, BINS - 1).astype(int)
    counts = np.bincount(bins)
    return np.abs(np.bincount(bins, stated - happened))[counts > 0] / counts[counts > 0]


def calibration(game: Game, games: int, seed: int) -> dict[str, Any]:
    """A statement is one seat's chance after the move that was played."""
    rng, bot, judge = np.random.default_rng(seed), agents.make(PLAYER, seed), assessor(ASSESSOR, game)
    positions, asked = game.positions(games), []
    positions.deal(rng)
    while not positions.is_over.all():
        actions = bot.act_batch(positions)
        for row in np.flatnonzero(~positions.is_over & (rng.random(games) < _ASKED)).tolist():
            asked.append((row, positions[row], actions[row]))
        positions.play(actions)
        positions.deal(rng)

    def chances_after(number: int) -> Array:
        _, state, action = asked[number]
        prospects = judge.prospects(state, action, number)
        return prospects.chances[prospects.actions == action][0]

    with ThreadPoolExecutor(available_cores()) as threads:
        stated = np.concatenate(list(threads.map(chances_after, range(len(asked)))))
    shares = win_shares(positions)
    found = gaps(stated, shares[[row for row, _, _ in asked]].ravel())
    return {"games": games, "statements": len(stated), "mean_gap": found.mean(), "largest_gap": found.max()}
