"""The PPO policy that scores each legal action: `agent` plays it, and `policy` learns from a `rollout`."""
