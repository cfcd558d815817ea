"""The PPO policy that scores each legal action: `agent` plays it, and `policy` trains it."""
