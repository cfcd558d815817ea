"""Users' networks."""

import torch
from gymnasium.spaces import flatdim
from torch import nn


class Net(nn.Module):
    """With all that makes a resume hard: a lazy layer, running statistics and dropout."""

    def __init__(self, game, observation_space, width="8"):
        super().__init__()
        self.body = nn.Sequential(nn.LazyLinear(int(width)), nn.BatchNorm1d(int(width)), nn.ReLU(), nn.Dropout(0.1))
        self.logits, self.values = nn.Linear(int(width), game.num_actions), nn.Linear(int(width), game.players)

    def forward(self, observation):
        if isinstance(observation, dict):
            observation = torch.cat([observation[name].flatten(1) for name in sorted(observation)], dim=1)
        hidden = self.body(observation)
        return self.logits(hidden), self.values(hidden)


class Extreme(Net):
    def forward(self, observation):
        logits, values = super().forward(observation)
        return logits * 1e6, values


class OneValue(Net):
    def forward(self, observation):
        logits, values = super().forward(observation)
        return logits, values[:, 0]


class NotANumber(Net):
    def forward(self, observation):
        logits, values = super().forward(observation)
        return logits * torch.nan, values


class NoArguments(nn.Module):
    def __init__(self):
        super().__init__()


class NoModule:
    def __init__(self, game, observation_space):
        self.size = flatdim(observation_space)
