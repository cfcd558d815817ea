"""The PPO policy's critic, as the kernels run it. It sees the position, and the change by the likeliest action.

    first  = relu(FIRST_BIAS + position and change · FIRST)
    value  = relu(HIDDEN_BIAS + first · HIDDEN) · VALUE + VALUE_BIAS

`first` is two vectors, and each has its own rows of the matrix.
"""

import numpy as np

from agents.layers import add_hidden_gradient, add_layer, add_layer_gradient, add_output_gradient, add_to_row, relu
from tilecore.jit import Array, kernel
from tilecore.jit.simd import WIDTH, Vector, dot, load, store
from tilecore.jit.stack import local_array

_HALVES = 2
FIRST_UNITS = _HALVES * WIDTH
HIDDEN = 0
HIDDEN_BIAS, VALUE, VALUE_BIAS, FIRST_BIAS = range(FIRST_UNITS, FIRST_UNITS + 4)
FIRST = FIRST_BIAS + _HALVES


@kernel
def _first_rows(critic: Array, half: int) -> tuple[int, int]:
    """Where the weights begin for the position, and for the change."""
    features = (len(critic) - FIRST) // (2 * _HALVES)
    return FIRST + 2 * half * features, FIRST + (2 * half + 1) * features


@kernel
def _second_layer(critic: Array, position: Array, change: Array, first: Array) -> Vector:
    """Write the first layer too."""
    for half in range(_HALVES):
        position_row, change_row = _first_rows(critic, half)
        by_position = add_layer(load(critic, FIRST_BIAS + half), critic, position_row, position)
        store(first, half, relu(add_layer(by_position, critic, change_row, change)))
    return relu(add_layer(load(critic, HIDDEN_BIAS), critic, HIDDEN, first))


@kernel
def value(critic: Array, position: Array, change: Array) -> float:
    first = local_array(FIRST_UNITS, np.float32)
    return dot(_second_layer(critic, position, change, first), load(critic, VALUE)) + critic[VALUE_BIAS, 0]


@kernel
def add_value_gradient(critic: Array, position: Array, change: Array, slope: float, gradient: Array) -> None:
    """`slope` is the loss's, by the value."""
    first = local_array(FIRST_UNITS, np.float32)
    by_second = add_output_gradient(gradient, critic, VALUE, _second_layer(critic, position, change, first), slope)
    gradient[VALUE_BIAS, 0] += slope
    add_to_row(gradient, HIDDEN_BIAS, 1.0, by_second)
    for half in range(_HALVES):
        by_first = add_hidden_gradient(gradient, critic, HIDDEN + half * WIDTH, first[half * WIDTH :], by_second)
        position_row, change_row = _first_rows(critic, half)
        add_to_row(gradient, FIRST_BIAS + half, 1.0, by_first)
        add_layer_gradient(gradient, position_row, position, by_first)
        add_layer_gradient(gradient, change_row, change, by_first)
