"""When a run is measured, and against whom."""

import math
from typing import Any

import agents
from experiments.training.evaluation import Evaluation, evaluate
from experiments.training.settings import opponents_to_measure
from experiments.training.trainer import Stream, Trainer
from tilecore.kernels.rng import kernel_seed

CURVE_GAMES = 200
_SPACING = 1.3  # Most of the rise is early, so each point is this many times as far along as the last.


def is_due(settings: Any, before: int, steps: int) -> bool:
    """Whether an update that began at `before` has passed one of the steps that the settings fix."""
    if settings.eval_every:
        return steps // settings.eval_every > before // settings.eval_every
    update, updates = settings.num_envs * settings.rollout_steps, 1.0
    while math.ceil(updates) * update <= before:
        updates *= _SPACING
    return math.ceil(updates) * update <= steps


class Measurer:
    """Its bots are not the trainer's, so measuring never changes what is learned."""

    def __init__(self, trainer: Trainer) -> None:
        self._trainer = trainer
        self._bots = {spec: agents.make(spec) for spec in opponents_to_measure(trainer.settings, trainer.game)}
        for bot in self._bots.values():
            bot.check(trainer.game)

    def measure(self, games: int, stream: Stream) -> dict[str, Evaluation]:
        trainer, results = self._trainer, {}
        agent, seed = trainer.agent(trainer.weights()), kernel_seed(trainer.settings.seed, stream)
        for spec, bot in self._bots.items():
            agent.reset(0)
            results[spec] = evaluate(agent, trainer.game, bot, games, seed)
        return results
