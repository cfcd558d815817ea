"""Four turns, each after a toss. Seat 0 may grab a point at first, but then seat 1's `wait` earns five."""

import numpy as np

from tilecore import CHANCE, OVER, Game, Setup, kernel

POSITION = np.dtype([("player", np.int64), ("turn", np.int64), ("points", np.int64, 2)])
GRAB, WAIT = 0, 1


@kernel
def legal(rules, state, actions):
    actions[0], actions[1] = GRAB, WAIT
    return 2


@kernel
def odds(rules, state, weights):
    weights[:2] = 1
    return 2


@kernel
def play(rules, state, move):
    if state.player == CHANCE:
        state.player = state.turn % 2
        return
    if state.turn == 0 and move == GRAB:
        state.points[0] = 1
    if state.turn == 1 and move == WAIT:
        state.points[1] = 5 * state.points[0]
    state.turn += 1
    state.player = OVER if state.turn == 4 else CHANCE


@kernel
def score(rules, state, seat):
    return state.points[seat]


@kernel
def observe(rules, state, seat, out):
    out[0] = state.turn / 4


class Trap(Game):
    players: int = 2
    kernels = (legal, odds, play, score, observe)

    def setup(self):
        start = np.zeros(1, POSITION)
        start["player"] = CHANCE
        return Setup(
            start=start,
            action_names=["grab", "wait"],
            outcome_names=[["heads", "tails"]],
            observation={"turn": (1,)},
            max_margin=5,
        )
