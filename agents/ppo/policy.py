"""The policy for `MaskablePPO`: one small network scores each legal action by where it leads.

Only legal actions are computed and stored. Their features travel as `rows`, `(legal actions, features)`,
in the order of the mask's true entries.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.buffers import MaskableDictRolloutBuffer, MaskableDictRolloutBufferSamples
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from agents.ppo.scoring import CHANGE_SCALE
from tilecore.jit import Array
from tilecore.jit.simd import WIDTH as HIDDEN


class Actor(nn.Module):
    """`scoring` has this network as kernels."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.position = nn.Linear(features, HIDDEN)
        self.change = nn.Linear(features, HIDDEN, bias=False)
        self.hidden = nn.Linear(HIDDEN, HIDDEN)
        self.score = nn.Linear(HIDDEN, 1, bias=False)

    def forward(self, position: Tensor, change: Tensor, owners: Tensor) -> Tensor:
        first = torch.addmm(self.position(position).index_select(0, owners), change, self.change.weight.T)
        return self.score(self.hidden(first.relu_()).relu_()).squeeze(1)


class ActionScoringPolicy(MaskableMultiInputActorCriticPolicy):
    """For environments made with `observation="actions"`. It reads the mask from the observation."""

    def _build(self, lr_schedule: Schedule) -> None:
        features = self.observation_space["position"].shape[0]  # type: ignore[index]
        self.actor = Actor(features)
        self.critic = nn.Sequential(
            nn.Linear(2 * features, 2 * HIDDEN),
            nn.ReLU(),
            nn.Linear(2 * HIDDEN, HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )
        self.optimizer = torch.optim.Adam(self.parameters(), lr=lr_schedule(1), eps=1e-5, fused=True)

    def _assess(self, seen: Any) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Each position's value and log-probabilities, and the position and number of each legal action."""
        position, mask = seen["position"], seen["mask"]
        owners, actions = mask.nonzero(as_tuple=True)
        rows = seen["rows"] if "rows" in seen else seen["actions"][owners, actions]
        change = (rows - position.index_select(0, owners)) * CHANGE_SCALE
        scores = self.actor(position, change, owners)
        # No Categorical is built from these, so no rounding error can fail its Simplex check.
        logits = torch.full(mask.shape, -torch.inf, device=self.device).index_put((owners, actions), scores)
        favourites = actions == logits.argmax(dim=1)[owners]
        best_change = torch.zeros_like(position).index_copy(0, owners[favourites], change[favourites])
        return self.critic(torch.cat([position, best_change], dim=1)), logits.log_softmax(dim=1), owners, actions

    def forward(self, obs: Any, deterministic: bool = False, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        values, log_probs, owners, actions = self._assess(obs)
        draws = log_probs.detach().clone()
        if not deterministic:  # The Gumbel-max trick, which can never pick an action at minus infinity.
            noise = torch.empty(len(actions), device=self.device).exponential_().clamp_min(1e-30)
            draws[owners, actions] -= noise.log()
        chosen = draws.argmax(dim=1)
        return chosen, values, log_probs.gather(1, chosen[:, None]).squeeze(1)

    def evaluate_actions(self, obs: Any, actions: Tensor, action_masks: Any = None) -> tuple[Tensor, Tensor, Tensor]:
        values, log_probs, owners, legal = self._assess(obs)
        of_legal = log_probs[owners, legal]
        entropy = torch.zeros(len(values), device=self.device).index_add(0, owners, -of_legal.exp() * of_legal)
        return values, log_probs.gather(1, actions[:, None]).squeeze(1), entropy

    def predict_values(self, obs: Any) -> Tensor:
        return self._assess(obs)[0]

    def _predict(self, observation: Any, deterministic: bool = False, action_masks: Any = None) -> Tensor:
        return self.forward(observation, deterministic)[0]


class LegalRowsBuffer(MaskableDictRolloutBuffer):
    """Keeps the features of legal actions only, which are about a tenth of all."""

    def __init__(self, steps: int, space: spaces.Dict, *arguments: Any, **keywords: Any) -> None:
        super().__init__(steps, spaces.Dict(position=space["position"]), *arguments, **keywords)

    def reset(self) -> None:
        super().reset()
        self.rows: list[Array] = []

    def add(self, seen: Any, *rest: Any, action_masks: Any = None) -> None:  # type: ignore[override]
        self.rows.append(seen["actions"][action_masks])
        super().add(seen, *rest, action_masks=action_masks)

    def get(self, batch_size: int | None = None) -> Generator[MaskableDictRolloutBufferSamples, None, None]:  # type: ignore[override]
        def flat(steps: Array) -> Array:
            return steps.reshape(self.buffer_size * self.n_envs, -1)

        self.rows = [np.concatenate(self.rows)]
        masks = flat(self.action_masks).astype(bool)
        counts = masks.sum(axis=1)
        starts = counts.cumsum() - counts
        order = np.random.permutation(len(counts))
        for chosen in np.array_split(order, max(1, len(order) // (batch_size or len(order)))):
            sizes = counts[chosen]
            rows = np.arange(sizes.sum()) + np.repeat(starts[chosen] - (sizes.cumsum() - sizes), sizes)
            seen = {
                "position": flat(self.observations["position"])[chosen],
                "mask": masks[chosen],
                "rows": self.rows[0].take(rows, axis=0),
            }
            tensors = {name: self.to_torch(part, copy=False) for name, part in seen.items()}
            columns = (self.actions, self.values, self.log_probs, self.advantages, self.returns)
            actions, values, log_probs, advantages, returns = (
                self.to_torch(flat(column)[chosen, 0]) for column in columns
            )
            yield MaskableDictRolloutBufferSamples(
                tensors, actions, values, log_probs, advantages, returns, tensors["mask"]
            )
