"""The one table of training algorithms. To add one, write a `Trainer` and give it a row here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from agents.base import BatchAgent
from agents.checkpoints import Checkpoint
from agents.networks.agent import NetworkAgent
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
    """For the settings of `train` that are not given. It takes `gamma`, `sims` and the like only if they are here."""
    encoder: str | None = None
    """The game's kernel that its network reads, unless `--observation` chooses that."""
    is_self_play: bool = False
    """Whether it plays every seat, and so takes no opponent."""
    searches: bool = False
    """Whether its agent is meant to search, which it does not with `sims=0`."""
    with_network: "Algorithm | None" = None
    """What it becomes with `--network` or `--observation`."""


ALGORITHMS = {
    "ppo": Algorithm(
        trainer="experiments.training.ppo:PpoTrainer",
        load=PpoAgent,
        defaults={
            "steps": 3_800_000,
            "epochs": 1,
            "batch_size": 2048,
            "learning_rate": 8e-3,
            "trace_decay": 0.88,
            "exploration": 0.09,
            "final_exploration": 0.005,
            "gamma": 1.0,
        },
        encoder="features",
        with_network=Algorithm(
            trainer="experiments.training.networks:NetworkPpoTrainer",
            load=NetworkAgent,
            defaults={
                "steps": 5_000_000,
                "epochs": 1,
                "batch_size": 512,
                "learning_rate": 2e-3,
                "trace_decay": 0.7,
                "exploration": 0.02,
                "final_exploration": None,
                "gamma": 0.9,
                "network": "mlp",
            },
        ),
    ),
    "mcts": Algorithm(
        trainer="experiments.training.value:ValueTrainer",
        load=ValueAgent,
        defaults={
            "steps": 10_000_000,
            "epochs": 1,
            "batch_size": 1024,
            "learning_rate": 3e-3,
            "trace_decay": 0.7,
            "exploration": 0.03,
            "varied": 0.0,
            "contenders": 1,
        },
        encoder="inputs",
        is_self_play=True,
        searches=True,
    ),
    "alphazero": Algorithm(
        trainer="experiments.training.networks:AlphaZeroTrainer",
        load=NetworkAgent,
        defaults={
            "steps": 2_000_000,
            "epochs": 2,
            "batch_size": 256,
            "learning_rate": 2e-3,
            "trace_decay": 0.7,
            "exploration": 0.03,
            "sims": 12,
            "gamma": 0.95,
            "network": "mlp",
        },
        is_self_play=True,
        searches=True,
    ),
}


def algorithm_of(algo: str, network: object) -> Algorithm:
    row = ALGORITHMS[algo]
    return row.with_network if network and row.with_network else row


def trained_agent(checkpoint: Checkpoint, options: Mapping[str, str], seed: int | None) -> BatchAgent:
    if checkpoint.algo not in ALGORITHMS:
        raise ValueError(f"{checkpoint.origin} was trained by {brief(checkpoint.algo)}, which this Tilelab lacks")
    return algorithm_of(checkpoint.algo, checkpoint.notes.get("network")).load(checkpoint, options, seed)
