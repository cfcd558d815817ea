"""The value network's weights in torch, for its optimiser. Kernels work out their gradient."""

import functools
from collections.abc import Mapping

import numpy as np
import torch
from torch import nn

from agents.value.learning import LOSSES, write_gradients
from agents.value.network import HIDDEN_BIAS, INPUTS, PART_BIAS
from agents.value.weights import Encoder, as_matrix
from tilecore.jit import Array, Engine
from tilecore.jit.simd import WIDTH, aligned
from tilecore.parallel import ParallelFor

_INITIAL_SPREAD = 0.05
_INPUT_SHARE = 0.3  # An input that is seldom marked keeps most of its first noise.
_SHARDS = 4  # It is fixed, so that the sums are in one order on any number of threads.


def first_weights(encoder: Encoder, seed: int) -> dict[str, Array]:
    network = np.random.default_rng(seed).normal(0, _INITIAL_SPREAD, encoder.shape).astype(np.float32)
    network[[HIDDEN_BIAS, PART_BIAS]] = 0
    network[INPUTS:] *= _INPUT_SHARE
    return {"network": network, "chance": np.zeros(WIDTH, np.float32)}


class ValueModel(nn.Module):
    def __init__(self, weights: Mapping[str, Array], threads: int | None) -> None:
        super().__init__()
        self._matrix = as_matrix(weights)
        rows = torch.from_numpy(self._matrix)
        self.weights = nn.Parameter(rows[:-1])
        self.chance = nn.Parameter(rows[-1]) if "chance" in weights else None
        self._gradients = aligned(np.zeros((_SHARDS, *rows.shape), np.float32))
        self._parallel = ParallelFor(threads)

    def arrays(self) -> dict[str, Array]:
        """The weights as a checkpoint names them. They may change with the model."""
        tensors = {"network": self.weights, "chance": self.chance}
        return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items() if tensor is not None}

    def matrix(self) -> Array:
        """The weights as the kernels take them. On the CPU the parameters lie in it, so nothing is copied."""
        return self._matrix if self.weights.is_cpu else as_matrix(self.arrays())

    def backward(self, engine: Engine, rulebooks: Array, positions: Array, steps: Array, chosen: Array) -> Array:
        """Set the gradient of the chosen positions' mean loss, and return the sums of their `LOSSES`, by shard."""
        network, losses = self.matrix(), np.zeros(_SHARDS, LOSSES)
        transposed = aligned(network[:HIDDEN_BIAS].reshape(-1, WIDTH, WIDTH).transpose(0, 2, 1))
        arguments = (rulebooks, network, transposed, positions, steps, chosen, self._gradients, losses)
        self._parallel.run(functools.partial(engine[write_gradients], *arguments), _SHARDS)
        gradient = torch.from_numpy(self._gradients).sum(dim=0).div_(max(1, len(chosen))).to(self.weights.device)
        self.weights.grad = gradient[:-1]
        if self.chance is not None:
            self.chance.grad = gradient[-1]
        return losses
