"""TD(λ) learning of afterstate values with your own network, against greedy: td_afterstates.py GAME MINUTES"""

import sys
import time

import numpy as np
import torch
from torch import nn

import agents
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import CHANCE, Positions

name, minutes = sys.argv[1:] or ("maori", "0.02")
torch.set_num_threads(1)  # The engine uses the other cores.
game, rng = {"maori": Maori, "piecemaker": PieceMaker}[name](), np.random.default_rng(0)
network = nn.Sequential(nn.LazyLinear(96), nn.ELU(), nn.Linear(96, 32), nn.ELU(), nn.Linear(32, 1), nn.Flatten(0))
greedy, optimizer, seats = agents.make("greedy", seed=0), torch.optim.Adam(network.parameters()), np.arange(32) % 2


def take_turns(games: Positions) -> tuple[torch.Tensor, np.ndarray, np.ndarray]:
    """Move to each game's best afterstate. Return its inputs and value, and the result if the game then ends."""
    games[games.is_over] = game.new()
    reply(games)
    after, parent, _ = games.successors(whole=True)
    seen = after.observation("relative_planes", seat=seats[parent])
    inputs = torch.from_numpy(4 * np.hstack([part for part in seen.values() if part.ndim == 2]) - 1)  # No planes.
    values = network(inputs).detach().numpy()
    best = np.lexsort((-values, parent))[np.searchsorted(parent, np.arange(len(games)))]
    games[:] = after[best]
    reply(games)
    return inputs[best], values[best], (games.scores() @ [1, -1]) * (1 - 2 * seats) / 20


def reply(games: Positions) -> None:
    while (rows := (games.player == CHANCE) | (games.player == 1 - seats)).any():
        (waiting := games[rows]).play(greedy.act_batch(waiting))
        waiting.deal(rng)
        games[rows] = waiting


games, began, examples = game.positions(32), time.monotonic(), []
while (left := 1 - (time.monotonic() - began) / (60 * float(minutes))) > 0:
    turns = [(*take_turns(games), games.is_over) for _ in range(64)]
    following, optimizer.param_groups[0]["lr"] = turns.pop()[1], 2e-3 * left
    for inputs, values, margins, is_over in reversed(turns):
        following = 0.5 * values + 0.5 * (targets := np.where(is_over, margins, following))
        examples = [*examples[-500:], torch.column_stack([inputs, torch.from_numpy(targets).float()])]
    for batch in (rows := torch.cat(examples))[torch.randint(len(rows), (32, 256))]:
        optimizer.zero_grad()
        nn.functional.mse_loss(network(batch[:, :-1]), batch[:, -1]).backward()
        optimizer.step()

games, shares = game.positions(32), []
while len(shares) < (1000 if sys.argv[1:] else 32):
    take_turns(games)
    shares += [*(games.rewards()[range(32), seats][games.is_over] + 1) / 2]
print(f"wins in {len(shares):,} new games: {np.mean(shares):.1%} ± {1.96 * np.std(shares) / len(shares) ** 0.5:.1%}")
