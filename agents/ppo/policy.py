"""The policy for `MaskablePPO`: one small network scores each legal action by where it leads.

Torch holds the weights, and finds the loss and Adam's step. The networks run in kernels, both ways.
"""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents.layers import as_rows
from agents.ppo.centring import Centring
from agents.ppo.critic import FIRST_UNITS
from agents.ppo.rollout import Minibatch, Weights
from agents.ppo.scoring import ORDER
from tilecore.jit import Array
from tilecore.jit.simd import WIDTH


def _as_weights(*matrices: Tensor) -> Weights:
    return Weights(*(matrix.detach().cpu().numpy() for matrix in matrices))


class _Assessment(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, steps: Minibatch, actor: Tensor, critic: Tensor) -> Tensor:
        context.steps, context.weights = steps, _as_weights(actor, critic)
        return torch.from_numpy(steps.assess(context.weights)).to(actor.device)

    @staticmethod
    def backward(context: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        gradients = context.steps.gradients(context.weights, upstream[0].cpu().contiguous().numpy())
        return None, *(torch.from_numpy(gradient).to(upstream[0].device) for gradient in gradients)


class ActionScoringPolicy(MaskableActorCriticPolicy):
    """It learns from a `Rollout`, which also chooses its actions. So it reads no observation."""

    def __init__(self, *arguments: Any, features: int, **keywords: Any) -> None:
        self._features = features
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        self.actor = nn.ModuleDict(
            {
                "position": nn.Linear(self._features, WIDTH),
                "change": nn.Linear(self._features, WIDTH, bias=False),
                "hidden": nn.Linear(WIDTH, WIDTH),
                "score": nn.Linear(WIDTH, 1, bias=False),
            }
        )
        self.critic = nn.Sequential(
            nn.Linear(2 * self._features, FIRST_UNITS),
            nn.ReLU(),
            nn.Linear(FIRST_UNITS, WIDTH),
            nn.ReLU(),
            nn.Linear(WIDTH, 1),
        )
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)
        self._centring = Centring(self.optimizer)

    def weights(self) -> Weights:
        return _as_weights(*self._matrices())

    @torch.no_grad()
    def centre_on(self, sample: Array) -> None:
        """Take each layer's mean input from these steps, `(n, 2, features)`: a position and a change each."""
        actor: Any = self.actor
        critic: Any = self.critic
        seen = torch.from_numpy(sample).to(self.device)
        position, change = seen.unbind(1)
        inputs = {
            actor.position: position,
            actor.hidden: (actor.position(position) + actor.change(change)).relu(),
            critic[0]: seen.flatten(1),
            critic[2]: critic[:2](seen.flatten(1)),
        }
        self._centring.means = {layer: values.mean(dim=0) for layer, values in inputs.items()}

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        """`obs` is a `Minibatch`, which knows the actions and the masks too."""
        return _Assessment.apply(obs, *self._matrices()).unbind()

    def _matrices(self) -> tuple[Tensor, Tensor]:
        """In the layouts of `scoring` and `critic`."""
        layers: Any = self.critic
        first, _, hidden, _, value = layers
        actor = [self.actor.get_parameter(name) for name in ORDER]
        critic = [hidden.weight, hidden.bias, value.weight, value.bias.expand(WIDTH), first.bias, first.weight]
        return torch.cat(list(map(as_rows, actor))), torch.cat(list(map(as_rows, critic)))
