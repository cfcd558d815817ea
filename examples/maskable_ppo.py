"""Stock MaskablePPO with a plain MLP, on raw observations: maskable_ppo.py GAME MINUTES"""

import sys
import time

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize

import maori_env
import piecemaker_env
from experiments import tournament

name, minutes = sys.argv[1:] or ("maori", "0.02")
torch.set_num_threads(1)
torch.distributions.Distribution.set_default_validate_args(False)  # Its checks are slow, and fail on rounding errors.
games = {"maori": maori_env, "piecemaker": piecemaker_env}[name].sb3_env(version=1, num_envs=256, threads=1)
games.reset()  # The first call compiles the engine, so the clock starts after it.
began = time.monotonic()


def time_left() -> float:
    return max(0.0, 1 - (time.monotonic() - began) / (60 * float(minutes)))


model = MaskablePPO(
    "MlpPolicy",
    VecNormalize(games, norm_obs=False, gamma=0.9),  # Rewards are points, which are large for a value network.
    learning_rate=lambda _: 2e-3 * time_left(),
    n_steps=16,
    batch_size=512,
    n_epochs=1,
    gamma=0.9,  # The shaped reward pays for a move at once, so a short horizon loses little and cuts the noise.
    gae_lambda=0.6,
    ent_coef=0.01,
    policy_kwargs={"net_arch": {"pi": [128], "vf": [64]}, "activation_fn": torch.nn.ReLU},
    seed=0,
)
model.learn(np.inf, callback=lambda *_: time_left() > 0).save(f"{name}.zip")
print(f"trained for {model.num_timesteps:,} steps")
bots = (f"sb3:{name}.zip:observation=relative", "greedy")
tournament.run(tournament.Settings(name, bots, games=1000 if sys.argv[1:] else 4, workers=1))
