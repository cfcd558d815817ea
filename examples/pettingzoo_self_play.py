"""Four agents at one table, through PettingZoo."""

import piecemaker_env

env = piecemaker_env.pettingzoo_env(players=4)
env.reset(seed=0)
for agent in env.agent_iter():
    observation, reward, terminated, _, info = env.last()
    if terminated:
        print(f"{agent}: score {info['scores'][info['seat']]}, reward {reward:.2f}")
    env.step(None if terminated else env.action_space(agent).sample(observation["action_mask"]))
