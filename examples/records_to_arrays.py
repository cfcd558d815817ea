"""Records as arrays for imitation learning: what the winners saw, and what they played."""

import sys

import numpy as np

import tilecore
from experiments import tournament

if len(sys.argv) > 1:
    path = sys.argv[1]
else:
    settings = tournament.Settings("maori", ("greedy", "random"), games=20, workers=1, quiet=True)
    path = str(tournament.run(settings).folder / "games.jsonl")

examples = [
    (state.observation(state.player), state.action_mask(), state.game.parse_action(move))
    for record in tilecore.read_records(path)
    for state, move in zip(record.states(), record.moves, strict=False)
    if state.player in record.winners
]
observations, masks, actions = map(np.array, zip(*examples, strict=True))
np.savez_compressed("imitation.npz", observations=observations, masks=masks, actions=actions)
print(f"imitation.npz: observations {observations.shape}, masks {masks.shape}, actions {actions.shape}")
