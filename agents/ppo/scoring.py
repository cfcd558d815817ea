"""The PPO policy's actor, as the kernels run it.

    first  = relu(POSITION_BIAS + position · position.weight + change · change.weight)
    logit  = relu(HIDDEN_BIAS + first · hidden.weight) · SCORE

`change` is how an action alters the position's features. The weights are one matrix of `WIDTH` columns: the rows
named below, then `features` rows of `position.weight`, then as many of `change.weight`.
"""

from collections.abc import Mapping

import numpy as np

from agents.layers import (
    add_hidden_gradient,
    add_layer,
    add_layer_gradient,
    add_output_gradient,
    add_to_row,
    as_rows,
    relu,
    scaled,
)
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import WIDTH, Vector, add_scaled, aligned, dot, load, store
from tilecore.jit.stack import clear, local_array
from tilecore.kernels.encoding import write_action_features, write_features
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS, legal

CHANGE_SCALE = 3.0  # One move changes the features little, and moves are told apart by that change.
HIDDEN = 0
HIDDEN_BIAS, POSITION_BIAS, SCORE, POSITION = range(WIDTH, WIDTH + 4)
ORDER = ("hidden.weight", "hidden.bias", "position.bias", "score.weight", "position.weight", "change.weight")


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
    return aligned(np.concatenate([as_rows(weights[name]) for name in ORDER]))


@kernel
def features_of(network: Array) -> int:
    return (len(network) - POSITION) // 2


@kernel
def write_position(rules: Struct, state: Struct, features: int, position: Array) -> None:
    clear(position)
    write_features(rules, state, state.player, position[:features])


@kernel
def write_change(rules: Struct, state: Struct, action: int, features: int, position: Array, change: Array) -> None:
    clear(change)
    write_action_features(rules, state, action, change[:features])
    for part in range(len(change) // WIDTH):
        store(change, part, scaled(CHANGE_SCALE, add_scaled(load(change, part), -1.0, load(position, part))))


@kernel
def position_layer(network: Array, position: Array) -> Vector:
    return add_layer(load(network, POSITION_BIAS), network, POSITION, position)


@kernel
def second_layer(network: Array, by_position: Vector, change: Array, first: Array) -> Vector:
    """Write the first layer too."""
    store(first, 0, relu(add_layer(by_position, network, POSITION + features_of(network), change)))
    return relu(add_layer(load(network, HIDDEN_BIAS), network, HIDDEN, first))


@kernel
def logit(network: Array, by_position: Vector, change: Array) -> float:
    first = local_array(WIDTH, np.float32)
    return dot(second_layer(network, by_position, change, first), load(network, SCORE))


@kernel
def add_logit_gradient(network: Array, by_position: Vector, change: Array, slope: float, gradient: Array) -> Vector:
    """`slope` is the loss's, by the logit. Return its slopes by `by_position`."""
    first = local_array(WIDTH, np.float32)
    second = second_layer(network, by_position, change, first)
    by_second = add_output_gradient(gradient, network, SCORE, second, slope)
    add_to_row(gradient, HIDDEN_BIAS, 1.0, by_second)
    by_first = add_hidden_gradient(gradient, network, HIDDEN, first, by_second)
    add_layer_gradient(gradient, POSITION + features_of(network), change, by_first)
    return by_first


@kernel
def write_logits(
    rulebook: Array, rows: Array, network: Array, scratch: Array, logits: Array, first: int, stop: int
) -> int:
    """Each row has a mover. `scratch` is `(n, 2, padded)`. Of `logits`, `(n, actions)`, it writes the legal ones."""
    rules, actions, features = rulebook[0], local_array(MAX_ACTIONS, ACTION), features_of(network)
    for row in range(first, stop):
        state, position, change = rows[row], scratch[first, 0], scratch[first, 1]
        write_position(rules, state, features, position)
        by_position = position_layer(network, position)
        for index in range(legal(rules, state, actions)):
            write_change(rules, state, actions[index], features, position, change)
            logits[row, actions[index]] = logit(network, by_position, change)
    return 0
