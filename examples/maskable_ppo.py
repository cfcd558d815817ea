"""Stable-Baselines3's MaskablePPO on the plain Gymnasium environment."""

import gymnasium
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

env = gymnasium.make("maori_env:Maori-v0", opponent="random", reward="shaped")
model = MaskablePPO("MlpPolicy", env, gamma=1.0, n_steps=512, seed=0).learn(1024)  # Raise this to learn more.
margin, _ = evaluate_policy(model, model.get_env(), n_eval_episodes=10)
print(f"mean margin over random: {margin:.1f}")
