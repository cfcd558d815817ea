"""Linear layers of `WIDTH` units as kernels, both ways.

A layer's weights are rows of a matrix, one for each input. Most of a change is zeros, and so are most units after a
ReLU, so zeros are skipped. Inputs are padded with zeros to whole vectors.
"""

from typing import Any

import numpy as np

from tilecore.jit import Array, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.jit.simd import WIDTH, Vector, add_scaled, dot, load, store, where_positive, zeros
from tilecore.jit.stack import clear, local_array


def padded(count: int) -> int:
    return count + -count % WIDTH


def as_rows(weights: Any) -> Any:
    """The weights or biases of an `nn.Linear`, in NumPy or torch. A wider layer becomes several, one after another."""
    return weights.reshape(max(1, len(weights) // WIDTH), WIDTH, -1).swapaxes(1, 2).reshape(-1, WIDTH)


@kernel
def scaled(factor: float, vector: Vector) -> Vector:
    return add_scaled(zeros(), factor, vector)


@kernel
def relu(vector: Vector) -> Vector:
    return add_scaled(where_positive(vector, vector), 0.0, vector)  # Adding 0 times a NaN keeps it from being hidden.


@kernel
def _nonzero(inputs: Array, start: int) -> int:
    """A bit for each of `WIDTH` inputs."""
    bits = 0
    for index in range(WIDTH):
        bits |= (inputs[np.uint64(start + index)] != np.float32(0)) << index
    return bits


@kernel
def add_layer(total: Vector, network: Array, first_row: int, inputs: Array) -> Vector:
    """`total + inputs · network[first_row:]`"""
    for start in range(0, len(inputs), WIDTH):
        bits = _nonzero(inputs, start)
        while bits:
            index = start + lowest_bit(bits)
            total = add_scaled(total, inputs[np.uint64(index)], load(network, first_row + index))
            bits &= bits - 1
    return total


@kernel
def add_to_row(gradient: Array, row: int, factor: float, vector: Vector) -> None:
    store(gradient, row, add_scaled(load(gradient, row), factor, vector))


@kernel
def add_layer_gradient(gradient: Array, first_row: int, inputs: Array, slopes: Vector) -> None:
    """`slopes` are the loss's, by what `add_layer` gave."""
    for start in range(0, len(inputs), WIDTH):
        bits = _nonzero(inputs, start)
        while bits:
            index = start + lowest_bit(bits)
            add_to_row(gradient, first_row + index, inputs[np.uint64(index)], slopes)
            bits &= bits - 1


@kernel
def add_hidden_gradient(gradient: Array, network: Array, first_row: int, units: Array, slopes: Vector) -> Vector:
    """The same where the inputs are `WIDTH` units. Return the slopes by those, before their ReLU."""
    by_units, bits = local_array(WIDTH, np.float32), _nonzero(units, 0)
    clear(by_units)
    while bits:
        unit = lowest_bit(bits)
        add_to_row(gradient, first_row + unit, units[np.uint64(unit)], slopes)
        by_units[np.uint64(unit)] = dot(slopes, load(network, first_row + unit))
        bits &= bits - 1
    return load(by_units, 0)


@kernel
def add_output_gradient(gradient: Array, network: Array, row: int, units: Vector, slope: float) -> Vector:
    """The same for the one output `units · network[row]`."""
    add_to_row(gradient, row, slope, units)
    return scaled(slope, where_positive(units, load(network, row)))
