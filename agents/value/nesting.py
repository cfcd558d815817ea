"""A turn within a rollout that is itself chosen by rollouts: nested search (Cazenave, 2009).

Plain rollouts show what a move is worth against the network alone, however many there are. A rival who searches
avoids the network's mistakes, and so does the mover at its next turn.
"""

import numpy as np

from agents.search.tree import keep_best
from agents.value.evaluator import conclude, play_ahead, play_whole, shortlist
from agents.value.network import SUMMARIES, copy_summaries
from agents.value.opinions import OPINION
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clone, local_array, local_record
from tilecore.kernels.chance import shuffle
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS, MAX_PILES
from tilecore.kernels.rng import RNG


@kernel
def _list_candidates(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array) -> int:
    """The network's best few actions, less those far behind."""
    values, summaries, best = local_array(MAX_ACTIONS, np.float32), local_array(SUMMARIES, np.float32), -np.inf
    count = shortlist(rules, search, state, search.nested_shortlist, actions)
    for index in range(count):
        bar = best - search.nested_window
        values[index] = play_whole(
            rules, search, network, clone(state), actions[index], search.follow_ups, bar, summaries
        )
        best = max(best, values[index])
    count = keep_best(actions, values, count, search.nested_width)
    while count > 1 and values[count - 1] < best - search.nested_window:
        count -= 1
    return count


@kernel
def _value_ahead(rules: Struct, search: Struct, network: Array, start: Struct, seed: int, seat: int) -> float:
    """After a short rollout, whose draws depend on the seed alone."""
    state, summaries, streams = clone(start), local_array(SUMMARIES, np.float32), local_array(MAX_PILES, RNG)
    shuffle(streams, seed)
    play_ahead(rules, search, network, state, streams, summaries)
    opinion = local_record(OPINION)
    conclude(rules, search, network, state, summaries, opinion.values, opinion.chances)
    return opinion.values[seat]


@kernel
def play_nested(rules: Struct, search: Struct, network: Array, state: Struct, summaries: Array, seed: int) -> None:
    """As `play_best` does, but one rollout of each candidate counts as much as the network's value of it.

    Those rollouts have their own draws, so that nobody foresees the ones that will follow.
    """
    actions, before, tried = local_array(MAX_ACTIONS, ACTION), clone(state), local_array(SUMMARIES, np.float32)
    count, best = _list_candidates(rules, search, network, before, actions), -np.inf
    for index in range(count):
        after = clone(before)
        score = play_whole(rules, search, network, after, actions[index], search.follow_ups, -np.inf, tried)
        if count > 1:
            score += _value_ahead(rules, search, network, after, seed, before.player)
        if index == 0 or score > best:
            assign(state, after)
            copy_summaries(rules, summaries, tried)
            best = score
