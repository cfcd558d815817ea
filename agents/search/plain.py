"""The guide of plain UCT: no opinion of any move, and random rollouts."""

from agents.search.tree import write_result
from tilecore.hooks import legal
from tilecore.jit import Array, Struct, kernel
from tilecore.playing import play_randomly


@kernel
def guess(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    count = legal(rules, state, actions)
    values[:count] = 0
    return count


@kernel
def evaluate(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    play_randomly(rules, state, rng, streams)
    write_result(rules, search, state, values)
