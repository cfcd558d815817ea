"""TD(λ) learning of afterstate values by self-play, with your own network: td_afterstates.py GAME MINUTES"""

import sys
import time

import numpy as np
import torch
from torch import nn

import agents
from maori_env import Maori
from piecemaker_env import PieceMaker
from tilecore import Positions

name, minutes = sys.argv[1:] or ("maori", "0.02")
torch.set_num_threads(1)  # The engine uses the other cores.
game, rng = {"maori": Maori, "piecemaker": PieceMaker}[name](), np.random.default_rng(0)
network = nn.Sequential(nn.LazyLinear(64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1), nn.Flatten(0))


def margin(positions: Positions) -> np.ndarray:
    return (positions.scores() @ [1, -1]) / 20


def best_afterstates(positions: Positions) -> tuple:
    """For each row: the best afterstate, the action that begins the way there, its inputs, and its value."""
    after, parent, actions = positions.successors(whole=True)
    seen = after.observation("relative_planes", seat=(mover := positions.player[parent]))
    inputs = torch.from_numpy(np.hstack([part for part in seen.values() if part.ndim == 2]))  # All but the planes.
    values = np.where(after.is_over, margin(after) * (1 - 2 * mover), network(inputs).detach().numpy())
    best = np.lexsort((-values, parent))[np.searchsorted(parent, np.arange(len(positions)))]
    return after[best], actions[best, 0], inputs[best], values[best]


optimizer, positions, began = torch.optim.Adam(network.parameters()), game.positions(64), time.monotonic()
while (left := 1 - (time.monotonic() - began) / (60 * float(minutes))) > 0:
    steps = []
    for _ in range(32):
        positions[positions.is_over] = game.new()
        positions.deal(rng)
        sign = 1 - 2 * positions.player  # It turns the mover's value into seat 0's, and back.
        positions, _, inputs, values = best_afterstates(positions)
        positions.deal(rng)
        steps.append((inputs, np.where(positions.is_over, margin(positions), values * sign), sign, positions.is_over))
    following, optimizer.param_groups[0]["lr"] = steps.pop()[1], 3e-3 * left
    for inputs, values, sign, is_over in reversed(steps):
        following = 0.3 * values + 0.7 * (target := np.where(is_over, values, following))
        optimizer.zero_grad()
        nn.functional.mse_loss(network(inputs), torch.from_numpy(target * sign).float()).backward()
        optimizer.step()

positions, seats, greedy = game.positions(1000), np.arange(1000) % 2, agents.make("greedy", seed=0)
while not positions.is_over.all():
    positions.deal(rng)
    actions, ours = greedy.act_batch(positions), positions.player == seats
    actions[ours] = best_afterstates(positions[ours])[1]
    positions.play(actions)
shares = (positions.rewards()[np.arange(1000), seats] + 1) / 2
print(f"wins against greedy in 1,000 new games: {shares.mean():.1%} ± {1.96 * shares.std() / 1000**0.5:.1%}")
