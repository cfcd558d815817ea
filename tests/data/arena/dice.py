"""A user's own game, with no greedy: each seat in turn rolls a die, and scores either face."""

import numpy as np

from tilecore import CHANCE, OVER, Game, Setup, kernel

POSITION = np.dtype([("player", np.int64), ("turn", np.int64), ("roll", np.int64), ("points", np.int64, 5)])


@kernel
def legal(rules, state, actions):
    actions[0], actions[1] = 0, 1
    return 2


@kernel
def odds(rules, state, weights):
    weights[:6] = 1
    return 6


@kernel
def play(rules, state, move):
    if state.player == CHANCE:
        state.roll, state.player = move + 1, state.turn % rules.players
    else:
        state.points[state.player] += 7 - state.roll if move else state.roll
        state.turn += 1
        state.player = OVER if state.turn == 2 * rules.players else CHANCE


@kernel
def score(rules, state, seat):
    return state.points[seat]


@kernel
def observe(rules, state, seat, out):
    out[0] = state.roll / 6


class Dice(Game):
    players: int = 2
    kernels = (legal, odds, play, score, observe)

    def setup(self):
        start = np.zeros(1, POSITION)
        start["player"] = CHANCE
        return Setup(
            start=start,
            action_names=["top", "bottom"],
            outcome_names=[[f"roll {face}" for face in range(1, 7)]],
            observation={"roll": (1,)},
            max_margin=12,
        )
