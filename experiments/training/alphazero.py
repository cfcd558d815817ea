"""AlphaZero by self-play, for any game, with chance and any number of seats. It uses only the public interface.

The policy learns Gumbel's improved policy, and each seat's value learns the TD(λ) return of the search's values.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

import agents
from tilecore import Positions

VALUE_WEIGHT = 4.0  # TD errors are small beside the policy's loss.
# Each search sharpens the policy that it was given. Unless targets are softened, it soon has no doubts left to search.
TARGET_POWER = 0.6


class Examples(NamedTuple):
    positions: list[Positions]
    """One for each move. The others are by move and then by game."""
    policies: np.ndarray
    returns: np.ndarray
    """By seat."""
    finished_games: int


@dataclass
class AlphaZero:
    network: torch.nn.Module
    optimizer: torch.optim.Optimizer
    observation: str = "relative"
    sims: int = 16
    trace_decay: float = 0.7
    random_moves: float = 0.03
    gamma: float = 0.95
    device: Any = "cpu"

    def evaluate(self, positions: Positions) -> tuple[torch.Tensor, np.ndarray]:
        """The network has the mover's value first, and `Search` takes them by seat."""
        with torch.no_grad():
            logits, values = self.network(self._tensors(positions.observation(self.observation)))
        return logits, _rolled(values.cpu().numpy(), -positions.player)

    def self_play(self, games: Positions, moves: int, rng: np.random.Generator) -> Examples:
        """Play on in `games`, in place. A game that ends starts again."""
        search = agents.Search(self.evaluate, self.sims, seed=int(rng.integers(2**32)))
        positions, policies, steps = [], [], []
        typical_margin = games.game.setup().typical_margin
        for _ in range(moves):
            _deal(games, rng)
            result = search.run(games, explore=True)
            positions.append(games[:])
            policies.append(result.policy)
            is_random = rng.random(len(games)) < self.random_moves
            any_legal = (games.action_mask() * (1 + rng.random(result.policy.shape))).argmax(axis=1)
            games.play(np.where(is_random, any_legal, result.action))
            games.deal(rng)
            lead = np.tanh(_margins(games.scores()) / typical_margin, dtype=np.float32)
            steps.append((result.value, is_random[:, None], games.is_over[:, None], games.rewards(), lead))

        returns = [steps[-1][0]]
        for value, is_random, is_over, reward, lead in reversed(steps):
            # What follows a random move says nothing of the position before it.
            future = np.where(is_random, value, value + self.trace_decay * (returns[-1] - value))
            # The discount is the chance that the game goes on. Otherwise it counts as ending with the scores so far.
            returns.append(np.where(is_over & ~is_random, reward, lead + self.gamma * (future - lead)))
        finished = sum(int(is_over.sum()) for _, _, is_over, _, _ in steps)
        return Examples(positions, np.concatenate(policies), np.concatenate(returns[:0:-1]), finished)

    def learn(self, played: list[Examples], epochs: int, batch_size: int, rng: np.random.Generator) -> dict[str, float]:
        positions = _joined([part for examples in played for part in examples.positions])
        policies = np.concatenate([examples.policies for examples in played]) ** TARGET_POWER
        policies /= policies.sum(axis=1, keepdims=True)
        returns = _rolled(np.concatenate([examples.returns for examples in played]), positions.player)
        losses = []
        self.network.train()
        for _ in range(epochs):
            for rows in np.array_split(rng.permutation(len(positions)), max(1, len(positions) // batch_size)):
                batch = positions[rows]
                logits, values = self.network(self._tensors(batch.observation(self.observation)))
                log_probs = torch.where(self._tensors(batch.action_mask()), logits, -1e30).log_softmax(dim=1)
                policy_loss = -(self._tensors(policies[rows]) * log_probs).sum(dim=1).mean()
                value_loss = torch.nn.functional.mse_loss(values, self._tensors(returns[rows]))
                self.optimizer.zero_grad()
                (policy_loss + VALUE_WEIGHT * value_loss).backward()
                self.optimizer.step()
                losses.append((policy_loss.item(), value_loss.item()))
        self.network.eval()
        return dict(zip(("policy_loss", "value_loss"), np.mean(losses, axis=0).tolist(), strict=True))

    def _tensors(self, arrays: Any) -> Any:
        if isinstance(arrays, dict):
            return {name: self._tensors(part) for name, part in arrays.items()}
        return torch.from_numpy(np.ascontiguousarray(arrays)).to(self.device)


def _deal(games: Positions, rng: np.random.Generator) -> None:
    """Give every row a player to move."""
    while (games.player < 0).any():
        games[games.is_over] = games.game.new()
        games.deal(rng)


def _margins(scores: np.ndarray) -> np.ndarray:
    """Each seat's score less the best of the others'."""
    second, best = np.split(np.sort(scores, axis=1)[:, -2:], 2, axis=1)
    return scores - np.where(scores == best, second, best)


def _rolled(values: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Each row, turned so that it begins at its own index in `first`."""
    return np.take_along_axis(values, (np.arange(values.shape[1]) + first[:, None]) % values.shape[1], axis=1)


def _joined(parts: list[Positions]) -> Positions:
    whole, start = parts[0].game.positions(sum(map(len, parts))), 0
    for part in parts:
        whole[start : start + len(part)] = part
        start += len(part)
    return whole
