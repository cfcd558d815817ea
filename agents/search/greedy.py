"""The guide that needs no training: greedy's worth for priors, and greedy rollouts."""

from agents.search.tree import write_result
from tilecore.jit import Array, Struct, kernel
from tilecore.playing import play_greedily, rate_actions


@kernel
def guess(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count = rate_actions(rules, state, actions, values)
    for index in range(count):
        values[index] *= search.worth_weight
    return count


@kernel
def evaluate(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    play_greedily(rules, state, rng, streams)
    write_result(rules, search, state, values)
