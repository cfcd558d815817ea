"""The one table of training algorithms. To add one, write a `Trainer` and give it a row here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agents.base import BatchAgent
from agents.checkpoints import Checkpoint
from agents.ppo.agent import PpoAgent
from agents.value.agent import ValueAgent
from tilecore.checks import brief


@dataclass(frozen=True, kw_only=True)
class Algorithm:
    trainer: str
    """As `module:Class`. It is imported only to train, since it needs torch."""
    load: Callable[[Checkpoint, Mapping[str, str], int | None], BatchAgent]
    """Makes the agent, from its checkpoint, the options in its spec, and a seed."""
    defaults: Mapping[str, Any]
    """For the settings of `train` that are not given."""
    encoder: str
    """The game's kernel that its network reads."""
    is_self_play: bool = False
    """Whether it plays every seat, and so takes no opponent."""
    searches: bool = False
    """Whether its agent searches unless it is given `sims=0`."""


ALGORITHMS = {
    "ppo": Algorithm(
        trainer="experiments.training.ppo:PpoTrainer",
        load=PpoAgent,
        defaults={"steps": 2_500_000, "epochs": 1, "batch_size": 1024, "learning_rate": 3e-3, "exploration": 0.01},
        encoder="features",
    ),
    "mcts": Algorithm(
        trainer="experiments.training.value:ValueTrainer",
        load=ValueAgent,
        defaults={"steps": 10_000_000, "epochs": 2, "batch_size": 512, "learning_rate": 2e-3, "exploration": 0.03},
        encoder="inputs",
        is_self_play=True,
        searches=True,
    ),
}


def trained_agent(checkpoint: Checkpoint, options: Mapping[str, str], seed: int | None) -> BatchAgent:
    if checkpoint.algo not in ALGORITHMS:
        raise ValueError(f"{checkpoint.origin} was trained by {brief(checkpoint.algo)}, which this Tilelab lacks")
    return ALGORITHMS[checkpoint.algo].load(checkpoint, options, seed)
