"""Evaluators: a first opinion of each move, and the value of a leaf. These two need no training.

`network` is a value network's weights, `(rows, WIDTH)`, and is empty for an evaluator that has none.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from tilecore.jit import Array, Struct, hook, kernel
from tilecore.jit.stack import local_array
from tilecore.kernels.hooks import MAX_PLAYERS, legal
from tilecore.kernels.policies import rate_actions
from tilecore.kernels.results import NOBODY, margin, win_reward, winning_seats, write_scores
from tilecore.kernels.rollouts import play_greedily, play_randomly


@hook
def prior(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    """Write the legal actions and a first opinion of each, both `(MAX_ACTIONS,)`, and return their number."""
    raise NotImplementedError


@hook
def evaluate(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    """Write the values, `(players,)`, of a leaf. Its state may be played on."""
    raise NotImplementedError


class Evaluator(NamedTuple):
    """The kernels for the two hooks above."""

    prior: Callable[..., int]
    evaluate: Callable[..., None]


@kernel
def write_result(rules: Struct, search: Struct, state: Struct, values: Array) -> None:
    """The values, `(players,)`, of a finished game."""
    scores = local_array(MAX_PLAYERS, np.int64)
    write_scores(rules, state, scores)
    winners = winning_seats(rules, state, scores, NOBODY)
    for seat in range(rules.players):
        values[seat] = search.win_weight * win_reward(rules.players, winners, seat)
        if search.point_weight:
            values[seat] += search.point_weight * margin(rules.players, scores, seat)


@kernel
def _no_prior(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count = legal(rules, state, actions)
    values[:count] = 0
    return count


@kernel
def _random_rollout(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    play_randomly(rules, state, rng, streams)
    write_result(rules, search, state, values)


@kernel
def _greedy_prior(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count = rate_actions(rules, state, actions, values)
    for index in range(count):
        values[index] *= search.worth_weight
    return count


@kernel
def _greedy_rollout(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    play_greedily(rules, state, rng, streams)
    write_result(rules, search, state, values)


RANDOM_ROLLOUTS = Evaluator(_no_prior, _random_rollout)
GREEDY_ROLLOUTS = Evaluator(_greedy_prior, _greedy_rollout)
