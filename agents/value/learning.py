"""The kernels that train the value network: self-play, and the first layer with its gradient."""

from agents.value.evaluator import judge, play_best, play_whole
from agents.value.network import INPUTS, PART_BIAS, part_sum, summarise_all, write_inputs
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import add_scaled, load, store, where_positive
from tilecore.jit.stack import assign, local_record
from tilecore.kernels.chance import sample_outcome
from tilecore.kernels.hooks import CHANCE, OVER, play
from tilecore.kernels.policies import random_action
from tilecore.kernels.rng import RNG, below, seed_stream
from tilecore.kernels.sparse import SPARSE_INPUTS

_FINEST_ODDS = 1 << 20


@kernel
def _deal_on(rules: Struct, start: Struct, state: Struct, rng: Struct) -> None:
    """Replace a finished game, and play chance's moves. They may end the game."""
    if state.player == OVER:
        assign(state, start)
    while state.player == CHANCE:
        play(rules, state, sample_outcome(rules, state, rng))


@kernel
def self_play(
    rulebook: Array,
    start: Array,
    searches: Array,
    network: Array,
    games: Array,
    positions: Array,
    values: Array,
    explored: Array,
    exploration: float,
    seed: int,
    first: int,
    stop: int,
) -> int:
    """Play some moves in each game, and return the number of decisions.

    Each move leaves its position in `positions`, `(games, moves)`, the network's opinion of it in
    `values`, `(games, moves, seats)`, and in `explored` whether it was drawn at random. An end that
    chance brings about counts as a move.
    """
    rules, search, rng, decisions = rulebook[0], searches[0], local_record(RNG), 0
    for game in range(first, stop):
        state = games[game]
        seed_stream(rng, seed, game)
        for move in range(positions.shape[1]):
            _deal_on(rules, start[0], state, rng)
            is_random = state.player != OVER and below(rng, _FINEST_ODDS) < exploration * _FINEST_ODDS
            if is_random:
                decisions += play_whole(
                    rules, search, network, state, random_action(rules, state, rng), search.follow_ups
                )
            if is_random or state.player == OVER:
                judge(rules, search, network, state, values[game, move])
            else:
                decisions += play_best(rules, search, network, state, values[game, move])
            explored[game, move] = is_random
            assign(positions[game, move], state)
    return decisions


@kernel
def summarise_batch(rulebook: Array, network: Array, positions: Array, chosen: Array, summaries: Array) -> None:
    """Write the summaries, `(chosen, seats * WIDTH)`."""
    for row in range(len(chosen)):
        summarise_all(rulebook[0], network, positions[chosen[row]], summaries[row])


@kernel
def add_gradient(
    rulebook: Array, network: Array, positions: Array, chosen: Array, upstream: Array, gradient: Array
) -> None:
    """The backward pass of `summarise_batch`."""
    rules, sparse = rulebook[0], local_record(SPARSE_INPUTS)
    for row in range(len(chosen)):
        for seat in range(rules.players):
            write_inputs(rules, network, positions[chosen[row]], seat, sparse)
            first = 0
            for part in range(sparse.parts):
                stop = sparse.part_ends[part]
                passed = where_positive(part_sum(network, sparse, first, stop), load(upstream[row], seat))
                store(gradient, PART_BIAS, add_scaled(load(gradient, PART_BIAS), 1.0, passed))
                for mark in range(first, stop):
                    target = INPUTS + sparse.inputs[mark]
                    store(gradient, target, add_scaled(load(gradient, target), sparse.values[mark], passed))
                first = stop
