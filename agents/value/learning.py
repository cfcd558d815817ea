"""The kernels that train the value network: self-play, and the gradient of its loss.

Games may differ in their options and components, so `rulebooks`, `starts` and `searches` have a record for each
*setup*, and `setups` gives each game's. A *target* is what the network should say of a position.
"""

import numpy as np

from agents.layers import add_to_row, scaled
from agents.value.evaluator import conclude, play_best, play_whole
from agents.value.network import (
    HIDDEN_BIAS,
    INPUTS,
    OTHERS,
    OUTPUT,
    OWN,
    PART_BIAS,
    SUMMARIES,
    add_layer,
    chance_row,
    part_sum,
    sum_of_others,
    write_inputs,
    write_outputs,
)
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import WIDTH, Vector, add_scaled, load, store, where_positive, zeros
from tilecore.jit.stack import assign, clear, local_array, local_record
from tilecore.kernels.chance import sample_outcome
from tilecore.kernels.hooks import CHANCE, MAX_PLAYERS, OVER, is_opening, play
from tilecore.kernels.policies import random_action
from tilecore.kernels.rng import RNG, seed_stream, uniform
from tilecore.kernels.sparse import MAX_PARTS, SPARSE_INPUTS

STEP = np.dtype(
    [
        ("values", np.float32, MAX_PLAYERS),
        ("chances", np.float32, MAX_PLAYERS),
        ("setup", np.int32),
        ("is_random", np.bool_),
        ("has_target", np.bool_),
    ],
    align=True,
)
"""What goes with the position after one move: the network's opinion of it, which then becomes its target."""
LOSSES = np.dtype([("value", np.float64), ("chance", np.float64)])

_CHANCE_WEIGHT = 0.1  # Of the chances' cross-entropy, beside half the square of a value's error.
_LARGEST_ERROR = 0.6  # In the varied setups, which follow the first. One odd set must not drown the others.
_PART_SUMS = MAX_PLAYERS * MAX_PARTS * WIDTH


@kernel
def deal_on(rules: Struct, start: Struct, state: Struct, rng: Struct) -> None:
    """Replace a finished game, and play chance's moves. They may end the game."""
    if state.player == OVER:
        assign(state, start)
    while state.player == CHANCE:
        play(rules, state, sample_outcome(rules, state, rng))


@kernel
def play_at_random(rules: Struct, search: Struct, network: Array, state: Struct, rng: Struct, summaries: Array) -> int:
    """As `play_best` does. Only the first action is random: the network completes it."""
    action = random_action(rules, state, rng)
    play_whole(rules, search, network, state, action, search.follow_ups, -np.inf, summaries)
    return action


@kernel
def _write_targets(players: int, positions: Array, steps: Array, decay: float) -> None:
    """Turn one game's opinions into TD(λ) returns. A random move says nothing of the position before it."""
    following = local_record(STEP)
    for move in range(len(steps) - 1, -1, -1):
        step = steps[move]
        step.has_target = move + 1 < len(steps) and positions[move].player != OVER and not steps[move + 1].is_random
        for seat in range(players):
            value, chance = step.values[seat], step.chances[seat]
            if step.has_target:
                step.values[seat], step.chances[seat] = following.values[seat], following.chances[seat]
            following.values[seat] = value + decay * (step.values[seat] - value)
            following.chances[seat] = chance + decay * (step.chances[seat] - chance)


@kernel
def self_play(
    rulebooks: Array,
    starts: Array,
    searches: Array,
    setups: Array,
    network: Array,
    games: Array,
    positions: Array,
    steps: Array,
    exploration: float,
    decay: float,
    seed: int,
    first: int,
    stop: int,
) -> int:
    """Fill `positions` and `steps`, both `(games, moves)`, and return the number of decisions.

    An opening and its completion are one move and two decisions. An end that chance brings about counts as a move.
    """
    rng, summaries, decisions = local_record(RNG), local_array(SUMMARIES, np.float32), 0
    for game in range(first, stop):
        state, rules, search = games[game], rulebooks[setups[game]], searches[setups[game]]
        seed_stream(rng, seed, game)
        for move in range(positions.shape[1]):
            step = steps[game, move]
            deal_on(rules, starts[setups[game]], state, rng)
            step.setup, step.is_random = setups[game], state.player != OVER and uniform(rng) < exploration
            if step.is_random:
                decisions += 1 + is_opening(rules, play_at_random(rules, search, network, state, rng, summaries))
            elif state.player != OVER:
                decisions += 1 + is_opening(rules, play_best(rules, search, network, state, summaries))
            conclude(rules, search, network, state, summaries, step.values, step.chances)
            assign(positions[game, move], state)
        _write_targets(rules.players, positions[game], steps[game], decay)
    return decisions


@kernel
def _add_to_layer(gradient: Array, first_row: int, units: Array, scale: float, upstream: Vector) -> None:
    for unit in range(WIDTH):
        add_to_row(gradient, first_row + unit, scale * units[unit], upstream)


@kernel
def _summarise_parts(network: Array, sparse: Struct, part_sums: Array) -> Vector:
    """As `summarise` does, keeping each part's sum for the way back."""
    summary, first = zeros(), 0
    for part in range(sparse.parts):
        total = part_sum(network, sparse, first, sparse.part_ends[part])
        store(part_sums, part, total)
        summary, first = add_scaled(summary, 1.0, where_positive(total, total)), sparse.part_ends[part]
    return summary


@kernel
def _add_to_inputs(gradient: Array, sparse: Struct, part_sums: Array, upstream: Vector) -> None:
    first = 0
    for part in range(sparse.parts):
        passed = where_positive(load(part_sums, part), upstream)
        add_to_row(gradient, PART_BIAS, 1.0, passed)
        for mark in range(first, sparse.part_ends[part]):
            add_to_row(gradient, INPUTS + sparse.inputs[mark], sparse.values[mark], passed)
        first = sparse.part_ends[part]


@kernel
def _add_gradient(
    rules: Struct, network: Array, transposed: Array, state: Struct, target: Struct, gradient: Array, losses: Struct
) -> None:
    """Of one position's loss, which is a mean over its seats."""
    sparse, part_sums = local_array(MAX_PLAYERS, SPARSE_INPUTS), local_array(_PART_SUMS, np.float32)
    summaries, hidden = local_array(SUMMARIES, np.float32), local_array(SUMMARIES, np.float32)
    said, others, upstream = local_record(STEP), local_array(WIDTH, np.float32), local_array(SUMMARIES, np.float32)
    share, mean = 1 / rules.players, 1 / (rules.players - 1)
    for seat in range(rules.players):
        write_inputs(rules, network, state, seat, sparse[seat])
        store(summaries, seat, _summarise_parts(network, sparse[seat], part_sums[seat * MAX_PARTS * WIDTH :]))
    write_outputs(rules, network, summaries, hidden, said.values, said.chances)

    for seat in range(rules.players):
        error = said.values[seat] - target.values[seat]
        losses.value += share * error * error
        losses.chance -= target.chances[seat] * np.log(max(said.chances[seat], 1e-9))
        by_value = share * (min(max(error, -_LARGEST_ERROR), _LARGEST_ERROR) if target.setup else error)
        by_chance = share * _CHANCE_WEIGHT * (said.chances[seat] - target.chances[seat])
        add_to_row(gradient, OUTPUT, by_value, load(hidden, seat))
        add_to_row(gradient, chance_row(network), by_chance, load(hidden, seat))
        by_hidden = add_scaled(scaled(by_value, load(network, OUTPUT)), by_chance, load(network, chance_row(network)))
        by_hidden = where_positive(load(hidden, seat), by_hidden)
        store(upstream, seat, by_hidden)
        store(others, 0, sum_of_others(rules, summaries, seat))
        add_to_row(gradient, HIDDEN_BIAS, 1.0, by_hidden)
        _add_to_layer(gradient, OWN, summaries[seat * WIDTH :], 1.0, by_hidden)
        _add_to_layer(gradient, OTHERS, others, mean, by_hidden)

    for seat in range(rules.players):
        store(others, 0, sum_of_others(rules, upstream, seat))
        by_summary = add_layer(
            add_layer(zeros(), transposed, OWN, upstream, seat, 1.0), transposed, OTHERS, others, 0, mean
        )
        _add_to_inputs(gradient, sparse[seat], part_sums[seat * MAX_PARTS * WIDTH :], by_summary)


@kernel
def write_gradients(
    rulebooks: Array,
    network: Array,
    transposed: Array,
    positions: Array,
    steps: Array,
    chosen: Array,
    gradients: Array,
    losses: Array,
    first: int,
    stop: int,
) -> int:
    """The chosen positions are dealt out to shards, and each has a sum in `gradients` and one in `losses`.

    `transposed` is the rows `OWN` and `OTHERS`, each square transposed.
    """
    for shard in range(first, stop):
        clear(gradients[shard])
        for index in range(shard, len(chosen), len(gradients)):
            state, step = positions[chosen[index]], steps[chosen[index]]
            _add_gradient(rulebooks[step.setup], network, transposed, state, step, gradients[shard], losses[shard])
    return 0
