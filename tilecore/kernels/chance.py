"""Chance's moves: shuffles, and draws by their odds."""

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import local_array
from tilecore.kernels.hooks import CHANCE, MAX_ACTIONS, MAX_OUTCOMES, MAX_PILES, odds, pile
from tilecore.kernels.rng import below, seed_stream


@kernel
def shuffle(streams: Array, seed: int) -> None:
    """Give each pile a stream of its own, so that its n-th draw depends on the seed alone."""
    for number in range(MAX_PILES):
        seed_stream(streams[number], seed, number)


@kernel
def sample_outcome(rules: Struct, state: Struct, rng: Struct) -> int:
    weights = local_array(MAX_OUTCOMES, np.int32)
    count = odds(rules, state, weights)
    total = 0
    for outcome in range(count):
        total += weights[outcome]
    if total <= 0:
        raise ValueError("chance is to move, and `odds` gives no outcome a weight: run tilecore.check_game")
    ticket = below(rng, total)
    outcome = 0
    while ticket >= weights[outcome]:
        ticket -= weights[outcome]
        outcome += 1
    return outcome


@kernel
def deal(rules: Struct, state: Struct, streams: Array) -> int:
    """The next outcome of a shuffle."""
    return sample_outcome(rules, state, streams[pile(rules, state)])


@kernel
def move_code(rules: Struct, state: Struct, move: int) -> int:
    """A move's number in a game's history: an action is itself, and outcomes come after all actions."""
    return MAX_ACTIONS + pile(rules, state) * MAX_OUTCOMES + move if state.player == CHANCE else move
