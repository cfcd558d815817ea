"""Adam for layers whose inputs are far from 0 on average, as features and the outputs of ReLUs are.

There, every step of the weights shifts all of a unit's sums alike, until most units are always on or always off. The
actor is then nearly linear, and the position cannot change which action it prefers. So a step is taken as if a layer
were `weight · (input - mean) + bias`, and the mean is then folded back into the bias. Nothing more has to be saved.
"""

from typing import Any

import torch
from torch import Tensor


class Centring:
    """Hooks into an optimiser. `means` has the mean input of each layer that is to be centred."""

    def __init__(self, optimizer: torch.optim.Optimizer) -> None:
        self.means: dict[Any, Tensor] = {}
        optimizer.register_step_pre_hook(self._before_step)
        optimizer.register_step_post_hook(self._after_step)

    @torch.no_grad()
    def _shift_biases(self, sign: int) -> None:
        """Add `sign * weight · mean` to each."""
        for layer, mean in self.means.items():
            layer.bias.addmv_(layer.weight, mean, alpha=sign)

    def _before_step(self, *_: Any) -> None:
        self._shift_biases(1)
        for layer, mean in self.means.items():
            layer.weight.grad.addr_(layer.bias.grad, mean, alpha=-1)

    def _after_step(self, *_: Any) -> None:
        self._shift_biases(-1)
