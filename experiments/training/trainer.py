"""What the training loop asks of an algorithm."""

import contextlib
from collections.abc import Iterator
from enum import IntEnum
from typing import Any

import numpy as np
import torch

from agents.algorithms import ALGORITHMS, algorithm_of
from agents.base import BatchAgent
from agents.checkpoints import Checkpoint
from agents.networks.agent import encoder_of
from agents.networks.choice import NetworkSpec
from experiments.training.settings import Settings
from tilecore import Game
from tilecore.checks import check_choice
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.kernels.rng import kernel_seed


class Stream(IntEnum):
    """Each purpose has its own seed, derived from the run's."""

    NETWORK, DEALS, OPPONENT, ORDER, MONITORING, EVALUATION, SETUPS = range(7)


class Trainer:
    """An algorithm. Between two updates, `snapshot` holds all that decides what happens next."""

    network: torch.nn.Module
    optimizer: torch.optim.Optimizer

    def __init__(self, game: Game, settings: Settings) -> None:
        self.game = game
        self.settings: Any = settings  # Completed, so nothing that a trainer reads is None.
        self.algorithm = algorithm_of(settings.algo, settings.network)
        self.steps = self.games = self.updates = 0
        try:
            self.device = torch.zeros(1, device=settings.device).device
            torch.zeros(1, device=self.device).item()
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(f"--device {settings.device} cannot be used: {str(error).splitlines()[0]}") from None

    @staticmethod
    def bytes_needed(game: Game, settings: Any) -> int:
        """Roughly, at the peak of an update."""
        return 2 * settings.num_envs * settings.rollout_steps * compiled(game).start.itemsize

    def compile(self) -> None:
        """Load any kernels that `update` needs and that are not yet loaded."""

    def update(self, learning_rate: float) -> dict[str, float]:
        """Play, learn from it, and return the figures to log. A loss's name ends in `_loss`."""
        raise NotImplementedError

    def weights(self) -> dict[str, Array]:
        """What the agent needs to play."""
        raise NotImplementedError

    def notes(self) -> dict[str, str]:
        """What else the agent needs, as text."""
        return {}

    def checkpoint(self, weights: dict[str, Array], **notes: str) -> Checkpoint:
        return Checkpoint.of(self.game, self.settings.algo, self.steps, weights, **self.notes(), **notes)

    def agent(self, weights: dict[str, Array]) -> BatchAgent:
        """The agent with these weights and no search."""
        options = {"sims": "0"} if self.algorithm.searches else {}
        if self.settings.network:
            options["network"] = NetworkSpec.parse(self.settings.network).name
        return self.algorithm.load(self.checkpoint(weights), options, 0)

    def games_in_play(self) -> dict[str, Array]:
        """The arrays, other than the network's, that `update` changes. `restore` writes into them."""
        raise NotImplementedError

    def origin_of_nan(self) -> str | None:
        """What of the game's gave the last update a value that is not finite, if anything did."""
        raise NotImplementedError

    def check_finite(self, losses: dict[str, float]) -> None:
        """Stop before a network that is no longer numbers can replace a checkpoint."""
        moments = [tensor for state in self.optimizer.state.values() for tensor in state.values()]
        tensors = [
            *self.network.parameters(),
            *moments,
            torch.tensor([losses[name] for name in losses if "loss" in name]),
        ]
        if not all(tensor.isfinite().all() for tensor in tensors):
            origin = self.origin_of_nan() or "the network's own training: try a lower --learning-rate"
            raise ValueError(
                f"NaN or infinity arose by step {self.steps:,}, in {origin}. Any earlier checkpoint is kept"
            )

    def seed(self, stream: Stream) -> int:
        """A seed for this update alone. So no generator has a state that a checkpoint could lose."""
        return kernel_seed(self.settings.seed, stream, self.updates)

    def snapshot(self) -> dict[str, Array]:
        tensors = {f"network.{name}": tensor for name, tensor in self.network.state_dict().items()}
        for index, moments in self.optimizer.state_dict()["state"].items():
            tensors.update({f"optimizer.{index}.{name}": tensor for name, tensor in moments.items()})
        return {
            **{name: tensor.cpu().numpy() for name, tensor in tensors.items()},
            **dict(_fields("play", self.games_in_play())),
            "counts": np.array([self.steps, self.games, self.updates]),
        }

    def begin_from(self, checkpoint: Checkpoint) -> None:
        """Take the weights of an agent of the same kind, which may have been trained under other options."""
        encoder = self.algorithm.encoder
        if (
            algorithm_of(check_choice("--algo", checkpoint.algo, ALGORITHMS), checkpoint.notes.get("network")).encoder
            != encoder
        ):
            raise ValueError(
                f"--from: {checkpoint.origin} has another kind of network. "
                "Leave out --algo, --network and --observation, and they follow it"
            )
        checkpoint.check(self.game, encoder or encoder_of(self.settings.observation), any_options=True)
        self.load_weights(checkpoint)

    def load_weights(self, checkpoint: Checkpoint) -> None:
        """The other way from `weights`."""
        raise NotImplementedError

    def resume(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint of a `snapshot`."""
        self.restore(checkpoint.tensors)

    def restore(self, snapshot: dict[str, Array]) -> None:
        self.steps, self.games, self.updates = snapshot["counts"].tolist()
        for name, field in _fields("play", self.games_in_play()):
            if field.size and (name in snapshot or "agent_rngs" not in name):  # Older runs kept moves, and not these.
                field[...] = snapshot[name].reshape(field.shape)
        self.network.load_state_dict(
            {name: torch.tensor(snapshot[f"network.{name}"]) for name in self.network.state_dict()}
        )
        moments: dict[int, dict[str, torch.Tensor]] = {}
        for key, array in snapshot.items():
            if key.startswith("optimizer."):
                _, index, name = key.split(".")
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
        self.optimizer.load_state_dict({**self.optimizer.state_dict(), "state": moments})


@contextlib.contextmanager
def enough_memory(needed: int, settings: Any) -> Iterator[None]:
    """Refuse too large a batch before it starts."""
    try:
        np.empty(needed, np.uint8)  # Asks the system for it, and touches none.
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "allocate" not in str(error):  # Torch has no MemoryError.
            raise
        raise ValueError(
            f"--num-envs {settings.num_envs:,} with --rollout-steps {settings.rollout_steps:,} needs about "
            f"{needed / 1e9:.1f} GB of memory, which is more than there is: lower them, or --batch-size"
        ) from error


def _fields(prefix: str, arrays: dict[str, Array]) -> Iterator[tuple[str, Array]]:
    """Views of the arrays, with records taken apart by name, so that a saved run does not depend on their layout."""
    for name, array in arrays.items():
        if array.dtype.names:
            yield from _fields(f"{prefix}.{name}", {field: array[field] for field in array.dtype.names})
        else:
            yield f"{prefix}.{name}", array
