"""The value network in torch, for training. Its sparse first layer runs in the kernels, both ways."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.value.learning import add_gradient, summarise_batch
from agents.value.network import HIDDEN_BIAS, OTHERS, OUTPUT, OWN, PART_BIAS, network_shape
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.jit.simd import WIDTH

_INITIAL_SPREAD = 0.05


class _Summaries(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weights: Tensor, game: Game, positions: Array, chosen: Array) -> Tensor:
        context.arguments = (compiled(game).rulebook, weights.detach().cpu().numpy(), positions, chosen)
        context.engine = compiled(game).engine
        summaries = np.empty((len(chosen), game.players * WIDTH), np.float32)
        compiled(game).engine[summarise_batch](*context.arguments, summaries)
        return torch.from_numpy(summaries).to(weights.device)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor, None, None, None]:
        _, network, _, _ = context.arguments
        gradient = torch.zeros(network.shape)
        context.engine[add_gradient](*context.arguments, upstream[0].cpu().contiguous().numpy(), gradient.numpy())
        return gradient.to(upstream[0].device), None, None, None


class ValueModel(nn.Module):
    """Computes what `network.write_values` does."""

    def __init__(self, game: Game, seed: int) -> None:
        super().__init__()
        self._game = game
        weights = torch.randn(network_shape(game), generator=torch.Generator().manual_seed(seed)) * _INITIAL_SPREAD
        weights[[HIDDEN_BIAS, PART_BIAS]] = 0
        self.weights = nn.Parameter(weights)

    def forward(self, positions: Array, chosen: Array) -> Tensor:
        """Each seat's value, `(chosen, seats)`."""
        players, head = self._game.players, self.weights[:PART_BIAS]
        own = _Summaries.apply(self.weights, self._game, positions, chosen).view(len(chosen), players, WIDTH)
        others = (own.sum(dim=1, keepdim=True) - own) / (players - 1)
        hidden = own @ head[OWN : OWN + WIDTH] + others @ head[OTHERS : OTHERS + WIDTH] + head[HIDDEN_BIAS]
        return hidden.relu() @ head[OUTPUT]
