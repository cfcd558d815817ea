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
def _total_odds(rules: Struct, state: Struct, weights: Array) -> int:
    total = 0
    for outcome in range(odds(rules, state, weights)):
        total += weights[outcome]
    if total <= 0:
        raise ValueError("chance is to move, and `odds` gives no outcome a weight: run tilecore.check_game")
    return total


@kernel
def _outcome_of(weights: Array, ticket: int) -> int:
    outcome = 0
    while ticket >= weights[np.uint64(outcome)]:
        ticket -= weights[np.uint64(outcome)]
        outcome += 1
    return outcome


@kernel
def sample_outcome(rules: Struct, state: Struct, rng: Struct) -> int:
    weights = local_array(MAX_OUTCOMES, np.int32)
    return _outcome_of(weights, below(rng, _total_odds(rules, state, weights)))


@kernel
def outcome_at(rules: Struct, state: Struct, point: float) -> int:
    """The outcome at which the chances, added up in order, pass `point`, which is from 0 to 1."""
    weights = local_array(MAX_OUTCOMES, np.int32)
    total = _total_odds(rules, state, weights)
    return _outcome_of(weights, min(int(point * total), total - 1))


@kernel
def deal(rules: Struct, state: Struct, streams: Array) -> int:
    """The next outcome of a shuffle."""
    return sample_outcome(rules, state, streams[pile(rules, state)])


@kernel
def move_code(rules: Struct, state: Struct, move: int) -> int:
    """A move's number in a game's history: an action is itself, and outcomes come after all actions."""
    return MAX_ACTIONS + pile(rules, state) * MAX_OUTCOMES + move if state.player == CHANCE else move
