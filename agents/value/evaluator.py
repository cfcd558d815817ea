"""The value network as an evaluator: it judges a move by the position that the move leads to."""

import numpy as np

from agents.search.evaluators import Evaluator, write_result
from agents.search.tree import keep_best
from agents.value.network import (
    SUMMARIES,
    copy_summaries,
    rivalry,
    seat_value,
    summarise,
    summarise_all,
    write_outputs,
    write_values,
)
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import zeros
from tilecore.jit.stack import assign, clone, local_array
from tilecore.kernels.chance import deal
from tilecore.kernels.hooks import (
    ACTION,
    CHANCE,
    MAX_ACTIONS,
    MAX_PLAYERS,
    OVER,
    guesses,
    is_opening,
    legal,
    play,
    worths,
)
from tilecore.kernels.policies import rate_actions
from tilecore.kernels.results import write_win_shares

_FIRST_LOOK = 2  # The likeliest way to complete an opening, and setting the piece aside.
_ROUGHNESS = 1 / 3  # How far off a value that is not exact may be, as a share of the slack.


@kernel
def judge(rules: Struct, search: Struct, network: Array, state: Struct, values: Array) -> None:
    """Each seat's value of a position: the network's, or the result if the game is over."""
    if state.player == OVER:
        write_result(rules, search, state, values)
    else:
        write_values(rules, network, state, values)


@kernel
def conclude(
    rules: Struct, search: Struct, network: Array, state: Struct, summaries: Array, values: Array, chances: Array
) -> None:
    """Like `judge`, from the position's summaries, and with each seat's chance of winning too."""
    if state.player == OVER:
        write_result(rules, search, state, values)
        write_win_shares(rules, state, chances)
    else:
        write_outputs(rules, network, summaries, local_array(SUMMARIES, np.float32), values, chances)


@kernel
def predict(rules: Struct, search: Struct, network: Array, state: Struct, values: Array, chances: Array) -> None:
    summaries = local_array(SUMMARIES, np.float32)
    if state.player != OVER:
        summarise_all(rules, network, state, summaries)
    conclude(rules, search, network, state, summaries, values, chances)


@kernel
def _is_pruning(search: Struct) -> bool:
    """The tree search is not, and must choose as it always has."""
    return search.slack < np.inf


@kernel
def shortlist(rules: Struct, search: Struct, state: Struct, width: int, actions: Array) -> int:
    """The `width` actions that the game's guesses, or else greedy, like best. A good one first lets more be pruned."""
    values, count = local_array(MAX_ACTIONS, np.float32), legal(rules, state, actions)
    if not (count > 1 and _is_pruning(search) and guesses(rules, state, actions[:count], values)):
        if count <= width:
            return count
        rate_actions(rules, state, actions, values)
        if _is_pruning(search) and not is_opening(rules, actions[count - 1]):
            values[count - 1] = np.inf  # As below.
    return keep_best(actions, values, count, width)


@kernel
def _list_follow_ups(rules: Struct, search: Struct, state: Struct, width: int, actions: Array) -> int:
    """The `width` ways to complete an opening that greedy likes best, or about half as many by the game's guesses.

    Greedy's include the last legal way: there a game lists setting the piece aside, which greedy cannot judge.
    """
    values, count = local_array(MAX_ACTIONS, np.float32), legal(rules, state, actions)
    if count > _FIRST_LOOK and _is_pruning(search) and guesses(rules, state, actions[:count], values):
        return keep_best(actions, values, count, 1 + width // 2)
    if count > width or (count > _FIRST_LOOK and _is_pruning(search)):
        worths(rules, state, actions[:count], values)
        values[count - 1] = np.inf
        count = keep_best(actions, values, count, width)
        if _is_pruning(search):  # The others' view is taken from the first, so it should be a likely one.
            actions[0], actions[1] = actions[1], actions[0]
    return count


@kernel
def _result(rules: Struct, search: Struct, state: Struct, seat: int) -> float:
    values = local_array(MAX_PLAYERS, np.float32)
    write_result(rules, search, state, values)
    return values[seat]


@kernel
def rate_follow_ups(
    rules: Struct,
    search: Struct,
    network: Array,
    state: Struct,
    width: int,
    bar: float,
    actions: Array,
    values: Array,
    best_summaries: Array,
) -> int:
    """Write ways to complete an opening and the mover's value of each, and return their number.

    It gives up if the first are all below `bar`. Only the first value is exact.
    """
    mover, summaries = state.player, local_array(SUMMARIES, np.float32)
    count, best, rivals, is_seen = _list_follow_ups(rules, search, state, width, actions), -np.inf, zeros(), False
    for index in range(count):
        if index == _FIRST_LOOK and best < bar:
            return index
        after = clone(state)
        play(rules, after, actions[index])
        if after.player == OVER:
            values[index] = _result(rules, search, after, mover)
        else:
            if is_seen:  # The follow-ups differ little in what they leave the others, so look at that once.
                summarise(rules, network, after, mover, summaries)
            else:
                summarise_all(rules, network, after, summaries)
                rivals, is_seen = rivalry(rules, network, summaries, mover), True
            values[index] = seat_value(network, summaries, mover, rivals)
        if values[index] > best:
            best = values[index]
            copy_summaries(rules, best_summaries, summaries)
    return count


@kernel
def play_whole(
    rules: Struct,
    search: Struct,
    network: Array,
    state: Struct,
    action: int,
    follow_ups: int,
    to_beat: float,
    summaries: Array,
) -> float:
    """Play an action, complete it if it is an opening, summarise where it leads, and return the mover's value.

    Both are only rough for a move that has no hope of beating the value `to_beat`.
    """
    mover, actions, values = state.player, local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    play(rules, state, action)
    if is_opening(rules, action):
        bar, best = to_beat - search.slack, 0
        for index in range(
            1, rate_follow_ups(rules, search, network, state, follow_ups, bar, actions, values, summaries)
        ):
            best = index if values[index] > values[best] else best
        play(rules, state, actions[best])
        if best == 0 or search.private_follow_ups or values[best] < to_beat - search.slack * _ROUGHNESS:
            return values[best]
    if state.player == OVER:
        return _result(rules, search, state, mover)
    for seat in range(rules.players):
        if seat != mover or not is_opening(rules, action):
            summarise(rules, network, state, seat, summaries)
    return seat_value(network, summaries, mover, rivalry(rules, network, summaries, mover))


@kernel
def play_best(rules: Struct, search: Struct, network: Array, state: Struct, summaries: Array) -> int:
    """Play the network's choice as `play_whole` does, and return its first action."""
    actions, before, best, best_value = local_array(MAX_ACTIONS, ACTION), clone(state), 0, -np.inf
    tried = local_array(SUMMARIES, np.float32)
    for index in range(shortlist(rules, search, before, search.rollout_width, actions)):
        after = clone(before)
        value = play_whole(rules, search, network, after, actions[index], search.follow_ups, best_value, tried)
        if index == 0 or value > best_value:
            assign(state, after)
            copy_summaries(rules, summaries, tried)
            best, best_value = actions[index], value
    return best


@kernel
def play_ahead(rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, summaries: Array) -> None:
    """Play the network's choices for the horizon's turns."""
    turns = 0
    while state.player != OVER and turns < search.horizon:
        if state.player == CHANCE:
            play(rules, state, deal(rules, state, streams))
        else:
            play_best(rules, search, network, state, summaries)
            turns += 1


@kernel
def _prior(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count, summaries = legal(rules, state, actions), local_array(SUMMARIES, np.float32)
    follow_ups = MAX_ACTIONS if search.node_count <= 1 else search.follow_ups  # At the root, all of them.
    for index in range(count):
        values[index] = play_whole(rules, search, network, clone(state), actions[index], follow_ups, -np.inf, summaries)
    return count


@kernel
def _short_rollout(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    play_ahead(rules, search, network, state, streams, local_array(SUMMARIES, np.float32))
    judge(rules, search, network, state, values)


VALUE_NETWORK = Evaluator(_prior, _short_rollout)
