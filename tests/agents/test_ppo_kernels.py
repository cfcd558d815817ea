"""The default PPO's kernels, against the same networks in plain torch on the `actions` observation."""

import copy

import numpy as np
import pytest
import torch

from agents.ppo.centring import Centring
from experiments.training.loop import one_torch_thread
from experiments.training.ppo import PpoTrainer
from experiments.training.settings import Settings
from maori_env import Maori
from tilecore.envs.batch import Batch
from tilecore.parallel import using_threads

GAME = Maori()


def trainer_with(sharpness=1, **settings):
    trainer = PpoTrainer(GAME, Settings("maori", **{"num_envs": 8, "rollout_steps": 12, **settings}).completed(GAME))
    trainer.model.policy.actor.score.weight.data *= sharpness
    return trainer


def collect(trainer, monkeypatch):
    """The rollout as one minibatch in the order of play, and each step's positions."""
    model, batch, met = trainer.model, trainer.model.env.batch, []

    def step(actions):
        met.append(batch.positions())
        return Batch.step(batch, actions)

    monkeypatch.setattr(batch, "step", step)
    monkeypatch.setattr(np.random, "permutation", np.arange)
    model.rollout_buffer.collect(batch, model.policy.weights(), 0.05, np.random.default_rng(0))
    return next(model.rollout_buffer.get()), met


def in_torch(policy, met):
    """The values, the masked log-probabilities, and the logits."""
    parts = [positions.observation("actions") for positions in met]
    position, actions, mask = (torch.tensor(np.concatenate([part[key] for part in parts])) for key in parts[0])
    actor, change = policy.actor, 3 * (actions - position[:, None])
    first = actor.position(position)[:, None] + actor.change(change)
    logits = actor.score(actor.hidden(first.relu()).relu()).squeeze(2).masked_fill(mask == 0, -torch.inf)
    highest, likeliest = logits.max(dim=1, keepdim=True)
    values = policy.critic(torch.cat([position, change[range(len(change)), likeliest[:, 0]]], dim=1)).squeeze(1)
    return values, logits.masked_fill(logits < highest + np.log(1e-4), -1e30).log_softmax(dim=1), logits


@pytest.mark.parametrize("sharpness", [1, 200])
def test_the_kernels_give_the_outputs_and_gradients_that_torch_does(sharpness, monkeypatch):
    trainer = trainer_with(sharpness)
    policy, (steps, met) = trainer.model.policy, collect(trainer, monkeypatch)
    values, log_probs, logits = in_torch(policy, met)
    assert (logits.isfinite() & (log_probs < -1e20)).any() == (sharpness > 1)
    expected = torch.stack([values, log_probs[range(96), steps.actions], -(log_probs.exp() * log_probs).sum(dim=1)])
    found = torch.stack(policy.evaluate_actions(steps.observations, steps.actions))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    assert torch.equal(found[0], steps.old_values) and torch.equal(found[1], steps.old_log_prob)

    slopes = torch.randn(found.shape, generator=torch.Generator().manual_seed(0))
    gradients = (torch.autograd.grad(outputs, list(policy.parameters()), slopes) for outputs in (found, expected))
    for ours, torchs in zip(*gradients, strict=True):
        assert (ours - torchs).norm() < 1e-3 * torchs.norm()

    played = np.concatenate([trainer.agent(trainer.weights()).logits(positions) for positions in met])
    torch.testing.assert_close(torch.tensor(played), logits, atol=1e-4, rtol=1e-4)


def test_actions_are_drawn_with_their_probabilities(monkeypatch):
    trainer = trainer_with(40, num_envs=64, rollout_steps=16)
    steps, met = collect(trainer, monkeypatch)
    probs = in_torch(trainer.model.policy, met)[1].detach().exp()
    chosen = probs[range(len(probs)), steps.actions]
    expected = (probs**2).sum(dim=1)
    spread = ((probs**3).sum(dim=1) - expected**2).sum().sqrt()
    assert chosen.min() > 0 and abs((chosen - expected).sum()) < 4 * spread


def test_the_policy_is_sound_with_extreme_logits():
    trainer = trainer_with(1e12, batch_size=32)
    trainer.check_finite(trainer.update(1e-3))
    assert not trainer.model.env.batch.envs["illegal"].any()


def test_an_update_is_the_same_on_any_number_of_threads():
    def weights_after(threads):
        with one_torch_thread(), using_threads(threads):
            trainer = trainer_with(num_envs=64, rollout_steps=16, batch_size=512, threads=threads)
            trainer.update(1e-3)
        return {name: array.tobytes() for name, array in trainer.snapshot().items()}

    assert weights_after(1) == weights_after(3)


def test_a_centred_step_is_adams_step_for_a_layer_of_centred_inputs():
    torch.manual_seed(0)
    inputs, targets = torch.randn(32, 5) + 4, torch.randn(32, 3)
    mean, plain = inputs.mean(dim=0), torch.nn.Linear(5, 3)
    centred = copy.deepcopy(plain)
    centred.bias.data += centred.weight.data @ mean
    optimizers = [torch.optim.Adam(layer.parameters(), 0.1) for layer in (plain, centred)]
    Centring(optimizers[0]).means = {plain: mean}
    for layer, seen, optimizer in zip((plain, centred), (inputs, inputs - mean), optimizers, strict=True):
        for _ in range(3):
            optimizer.zero_grad()
            (layer(seen) - targets).square().mean().backward()
            optimizer.step()
    torch.testing.assert_close(plain(inputs), centred(inputs - mean), atol=1e-4, rtol=0)
