"""Any network as a policy for `MaskablePPO`."""

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from agents.networks.model import Model

_IMPOSSIBLE = -1e30  # Finite, so that an illegal action adds 0 to the entropy, and not NaN.


class NetworkPolicy(MaskableActorCriticPolicy):
    """It builds no `Categorical`, so no rounding error can fail that one's Simplex check."""

    def __init__(self, *arguments: Any, model: Model, **keywords: Any) -> None:
        keywords.update(features_extractor_class=BaseFeaturesExtractor, features_extractor_kwargs={"features_dim": 1})
        super().__init__(*arguments, **keywords)
        self.model = model
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-5, fused=True)

    def _build(self, lr_schedule: Schedule) -> None:
        """The network is built already."""

    def _assess(self, observation: Any, masks: Any) -> tuple[Tensor, Tensor]:
        logits, values = self.model(observation)
        legal = torch.as_tensor(masks, device=logits.device).bool()
        return values[:, :1], torch.where(legal, logits, _IMPOSSIBLE).log_softmax(dim=1)

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        values, log_probs = self._assess(obs, action_masks)
        rows, actions = torch.as_tensor(action_masks, device=values.device).nonzero(as_tuple=True)
        noise = torch.empty(len(actions), device=values.device).exponential_().clamp_min(1e-30).log()
        draws = torch.full_like(log_probs, -torch.inf).index_put((rows, actions), log_probs[rows, actions] - noise)
        chosen = draws.argmax(dim=1)  # The Gumbel-max trick.
        return chosen, values, log_probs.gather(1, chosen[:, None]).squeeze(1)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        values, log_probs = self._assess(obs, action_masks)
        entropy = -(log_probs.clamp_min(-80).exp() * log_probs * action_masks).sum(dim=1)
        return values, log_probs.gather(1, actions[:, None]).squeeze(1), entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self.model(obs)[1][:, :1]
