"""Your own algorithm on the batch: here, evolving a linear policy over each action's features."""

import gymnasium
import numpy as np

GAMES, ELITE = 128, 16
envs = gymnasium.make_vec("maori_env:Maori-v0", GAMES, observation="actions", reward="margin")
rng = np.random.default_rng(0)
mean = np.zeros(envs.single_observation_space["position"].shape, np.float32)

for generation in range(5):
    weights = mean + rng.standard_normal((GAMES, len(mean)), np.float32)  # One policy for each game.
    observation, info = envs.reset(seed=generation * GAMES)
    margins, playing = np.zeros(GAMES), np.ones(GAMES, bool)
    while playing.any():
        scores = np.einsum("gaf,gf->ga", observation["actions"], weights)
        actions = np.where(info["action_mask"], scores, -np.inf).argmax(axis=1)
        observation, rewards, terminated, _, info = envs.step(actions)
        margins += rewards * playing
        playing &= ~terminated
    mean = weights[margins.argsort()[-ELITE:]].mean(axis=0)
    print(f"generation {generation}: mean margin over greedy {margins.mean():.1f}")
