"""An offline RL data set from a bot's play, in which no game is repeated: offline_data.py BOT GAMES"""

import hashlib
import sys

import numpy as np

import agents
from maori_env import Maori
from tilecore import Game

Table = dict[str, np.ndarray]  # A row for each decision. Its rewards, one for each seat, are paid after the action.
COLUMNS = ("observations", "masks", "actions", "seats", "rewards", "episode_ends")
EXPLORATION = 0.05  # The share of random moves. With none, a deterministic bot plays one game for each deal.
BATCH = 256


def play(game: Game, bot: agents.Agent, rng: np.random.Generator) -> list[Table]:
    """A batch of whole games, with the bot in every seat."""
    positions, steps = game.positions(BATCH), []
    random = agents.make("random", seed=int(rng.integers(2**32)))
    positions.deal(rng)
    while not positions.is_over.all():
        observations, masks, seats = positions.observation("relative"), positions.action_mask(), positions.player
        actions = np.where(rng.random(BATCH) < EXPLORATION, random.act_batch(positions), bot.act_batch(positions))
        positions.play(actions)
        positions.deal(rng)  # Before the rewards are read, since chance may make the last move.
        steps.append((observations, masks, actions, seats, positions.rewards(), positions.is_over))
    grid = dict(zip(COLUMNS, map(np.stack, zip(*steps, strict=True)), strict=True))  # (steps, games, ...)
    return [{name: grid[name][grid["seats"][:, row] >= 0, row] for name in COLUMNS} for row in range(BATCH)]


def collect(game: Game, bot: agents.Agent, games: int, seed: int = 0) -> Table:
    """Games are kept under a hash of what was seen and done, so a repeat is dropped and another is played."""
    rng, episodes = np.random.default_rng(seed), {}
    while (found := len(episodes)) < games:
        for episode in play(game, bot, rng):
            key = hashlib.sha256(episode["observations"].tobytes() + episode["actions"].tobytes()).digest()
            episodes.setdefault(key, episode)
        if len(episodes) == found:
            raise ValueError(f"only {found} different games came up: ask for fewer, or raise EXPLORATION")
    kept = list(episodes.values())[:games]
    ids = np.repeat(np.arange(games), [len(episode["actions"]) for episode in kept])
    return {"episode_ids": ids, **{name: np.concatenate([episode[name] for episode in kept]) for name in COLUMNS}}


if __name__ == "__main__":
    spec, count = sys.argv[1:] or ("greedy", "50")
    data = collect(Maori(), agents.make(spec, seed=0), int(count))
    np.savez_compressed("offline_data.npz", **data)
    print(f"wrote {len(data['actions']):,} decisions from {count} games to offline_data.npz")
