"""The value network as an evaluator: it judges a move by the position that the move leads to."""

import numpy as np

from agents.search.evaluators import Evaluator, write_result
from agents.search.tree import keep_best
from agents.value.network import HIDDEN_BIAS, SUMMARIES, rivalry, seat_value, summarise, summarise_all, write_values
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import load
from tilecore.jit.stack import assign, clone, local_array
from tilecore.kernels.chance import deal
from tilecore.kernels.hooks import ACTION, CHANCE, MAX_ACTIONS, MAX_PLAYERS, OVER, is_opening, legal, play, worths
from tilecore.kernels.policies import rate_actions


@kernel
def judge(rules: Struct, search: Struct, network: Array, state: Struct, values: Array) -> None:
    """Each seat's value of a position: the network's, or the result if the game is over."""
    if state.player == OVER:
        write_result(rules, search, state, values)
    else:
        write_values(rules, network, state, values)


@kernel
def _follow_up(rules: Struct, search: Struct, network: Array, state: Struct, width: int) -> int:
    """The best way to complete an opening, among the `width` that greedy likes best.

    The last legal way is always among them: there a game lists setting the piece aside, which greedy cannot judge.
    """
    actions, values = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    count = legal(rules, state, actions)
    if count > width:
        worths(rules, state, actions[:count], values)
        values[count - 1] = np.inf
        count = keep_best(actions, values, count, width)
    if count == 1:
        return actions[0]
    mover, summaries = state.player, local_array(SUMMARIES, np.float32)
    best, best_value, rivals, is_seen = actions[0], -np.inf, load(network, HIDDEN_BIAS), False
    for index in range(count):
        after = clone(state)
        play(rules, after, actions[index])
        if after.player == OVER:
            write_result(rules, search, after, values)
            value = values[mover]
        else:
            if is_seen:  # The follow-ups differ little in what they leave the others, so look at that once.
                summarise(rules, network, after, mover, summaries)
            else:
                summarise_all(rules, network, after, summaries)
                rivals, is_seen = rivalry(rules, network, summaries, mover), True
            value = seat_value(network, summaries, mover, rivals)
        if value > best_value:
            best, best_value = actions[index], value
    return best


@kernel
def play_whole(rules: Struct, search: Struct, network: Array, state: Struct, action: int, follow_ups: int) -> int:
    """Play an action, complete it if it is an opening, and return the number of decisions."""
    play(rules, state, action)
    if not is_opening(rules, action):
        return 1
    play(rules, state, _follow_up(rules, search, network, state, follow_ups))
    return 2


@kernel
def play_best(rules: Struct, search: Struct, network: Array, state: Struct, best_values: Array) -> int:
    """Play the network's choice, write each seat's value of it, and return the number of decisions."""
    actions, values = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    count = legal(rules, state, actions)
    if count > search.rollout_width:
        count = keep_best(actions, values, rate_actions(rules, state, actions, values), search.rollout_width)
    before, mover, decisions = clone(state), state.player, 0
    for index in range(count):
        after = clone(before)
        played = play_whole(rules, search, network, after, actions[index], search.follow_ups)
        judge(rules, search, network, after, values)
        if index == 0 or values[mover] > best_values[mover]:
            assign(state, after)
            decisions = played
            for seat in range(rules.players):
                best_values[seat] = values[seat]
    return decisions


@kernel
def _prior(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count, seats = legal(rules, state, actions), local_array(MAX_PLAYERS, np.float32)
    follow_ups = MAX_ACTIONS if search.node_count <= 1 else search.follow_ups  # At the root, all of them.
    for index in range(count):
        after = clone(state)
        play_whole(rules, search, network, after, actions[index], follow_ups)
        judge(rules, search, network, after, seats)
        values[index] = seats[state.player]
    return count


@kernel
def _short_rollout(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    turns = 0
    while state.player != OVER and turns < search.horizon:
        if state.player == CHANCE:
            play(rules, state, deal(rules, state, streams))
        else:
            play_best(rules, search, network, state, values)
            turns += 1
    judge(rules, search, network, state, values)


VALUE_NETWORK = Evaluator(_prior, _short_rollout)
