"""`Model`: any network, with the observation that it reads and checks on what it returns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.choice import NetworkSpec
from tilecore import Game, Positions
from tilecore.checks import brief
from tilecore.jit import Array
from tilecore.observations import observer_of

_ROWS_AT_ONCE = 4096


class Model(nn.Module):
    def __init__(self, game: Game, spec: NetworkSpec, observation: str, seed: int = 0, device: Any = "cpu") -> None:
        super().__init__()
        self.game, self.spec, self.observation, self.device = game, spec, observation, device
        network, space = spec.load(), observer_of(game, observation).space()
        if not issubclass(network, nn.Module):
            raise ValueError(f"the network {spec.name} must be a subclass of torch.nn.Module")
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            try:
                self.network = network(game, space, **spec.options).to(device)
            except Exception as error:
                raise ValueError(
                    f"the network {spec.name} failed to start, as Class(game, observation_space, **options): "
                    f"{type(error).__name__}: {error}"
                ) from error
            (first := game.positions(3)).deal(np.random.default_rng(0))
            self.eval().predict(first)  # Lazy layers get their sizes, and mistakes show at once.

    def forward(self, observation: Any) -> tuple[Tensor, Tensor]:
        answer = self.network(observation)
        count = len(observation if isinstance(observation, Tensor) else next(iter(observation.values())))
        wanted = [(count, self.game.num_actions), (count, self.game.players)]
        parts = answer if isinstance(answer, tuple | list) else [answer]
        found = [tuple(part.shape) if isinstance(part, Tensor) else type(part).__name__ for part in parts]
        if found != wanted:
            raise ValueError(
                f"the network {self.spec.name} must return (logits, values) as tensors in the shapes "
                f"{wanted[0]} and {wanted[1]}, not {', '.join(map(str, found))}"
            )
        return parts[0], parts[1]

    def predict(self, positions: Positions) -> tuple[Array, Array]:
        """Logits, and values with the mover's first."""
        answers = []
        for first in range(0, len(positions), _ROWS_AT_ONCE):
            part = positions if len(positions) <= _ROWS_AT_ONCE else positions[first : first + _ROWS_AT_ONCE]
            with torch.no_grad():
                answers.append(
                    [out.float().cpu().numpy() for out in self(self._tensors(part.observation(self.observation)))]
                )
        logits, values = map(np.concatenate, zip(*answers, strict=True))
        return logits, values

    def weights(self) -> dict[str, Array]:
        weights = {}
        for name, tensor in self.network.state_dict().items():
            if not isinstance(tensor, Tensor) or tensor.dtype == torch.bfloat16:
                raise ValueError(f"a checkpoint holds only tensors that NumPy can, and not {self.spec.name}'s {name}")
            weights[name] = tensor.cpu().numpy().copy()
        return weights

    def load(self, weights: Mapping[str, Array], origin: str) -> None:
        try:
            self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
        except RuntimeError as error:
            problem = " ".join(str(error).split()[:60])
            raise ValueError(f"{origin} was not trained with {brief(self.spec.name)} as it is now: {problem}") from None

    def _tensors(self, seen: Any) -> Any:
        if isinstance(seen, dict):
            return {name: self._tensors(part) for name, part in seen.items()}
        return torch.from_numpy(np.ascontiguousarray(seen)).to(self.device)
