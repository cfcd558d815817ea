"""The PPO policy, as the kernels run it.

    first  = relu(POSITION_BIAS + position · position.weight + change · change.weight)
    logit  = relu(HIDDEN_BIAS + first · hidden.weight) · SCORE

`change` is how an action alters the position's features. The weights are one matrix of `WIDTH` columns: the rows
named below, then `features` rows of `position.weight`, then as many of `change.weight`.
"""

from collections.abc import Mapping

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import WIDTH, Vector, add_scaled, aligned, dot, load, store, where_positive, zeros
from tilecore.jit.stack import clear, local_array
from tilecore.kernels.encoding import write_action_features, write_features
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS, legal

CHANGE_SCALE = 3.0  # One move changes the features little, and moves are told apart by that change.
HIDDEN = 0
HIDDEN_BIAS, POSITION_BIAS, SCORE, POSITION = range(WIDTH, WIDTH + 4)
_ORDER = ("hidden.weight", "hidden.bias", "position.bias", "score.weight", "position.weight", "change.weight")


def actor_shapes(features: int) -> dict[str, tuple[int, ...]]:
    """The tensors of a checkpoint."""
    return {
        "position.weight": (WIDTH, features),
        "position.bias": (WIDTH,),
        "change.weight": (WIDTH, features),
        "hidden.weight": (WIDTH, WIDTH),
        "hidden.bias": (WIDTH,),
        "score.weight": (1, WIDTH),
    }


def as_matrix(weights: Mapping[str, Array]) -> Array:
    return aligned(np.concatenate([weights[name].reshape(WIDTH, -1).T for name in _ORDER]))


@kernel
def add_layer(total: Vector, network: Array, first_row: int, values: Array) -> Vector:
    """`total + values · network[first_row:]`, for an even or odd number of values."""
    even, odd = total, zeros()  # Two sums, since each addition must wait for the one before.
    for index in range(0, len(values) - 1, 2):
        even = add_scaled(even, values[np.uint64(index)], load(network, first_row + index))
        odd = add_scaled(odd, values[np.uint64(index + 1)], load(network, first_row + index + 1))
    if len(values) % 2:
        even = add_scaled(even, values[len(values) - 1], load(network, first_row + len(values) - 1))
    return add_scaled(even, 1.0, odd)


@kernel
def position_layer(network: Array, position: Array) -> Vector:
    return add_layer(load(network, POSITION_BIAS), network, POSITION, position)


@kernel
def logit(network: Array, by_position: Vector, change: Array) -> float:
    units, first = local_array(WIDTH, np.float32), add_layer(by_position, network, POSITION + len(change), change)
    store(units, 0, where_positive(first, first))
    second = add_layer(load(network, HIDDEN_BIAS), network, HIDDEN, units)
    return dot(where_positive(second, second), load(network, SCORE))


@kernel
def write_change(rules: Struct, state: Struct, action: int, position: Array, change: Array) -> None:
    clear(change)
    write_action_features(rules, state, action, change)
    for index in range(len(change)):
        change[index] = (change[index] - position[index]) * np.float32(CHANGE_SCALE)


@kernel
def write_logits(
    rulebook: Array, rows: Array, network: Array, scratch: Array, logits: Array, first: int, stop: int
) -> int:
    """Each row has a mover. `scratch` is `(n, 2, features)`. Of `logits`, `(n, actions)`, it writes the legal ones."""
    rules, actions = rulebook[0], local_array(MAX_ACTIONS, ACTION)
    for row in range(first, stop):
        state, position, change = rows[row], scratch[first, 0], scratch[first, 1]
        clear(position)
        write_features(rules, state, state.player, position)
        by_position = position_layer(network, position)
        for index in range(legal(rules, state, actions)):
            write_change(rules, state, actions[index], position, change)
            logits[row, actions[index]] = logit(network, by_position, change)
    return 0
