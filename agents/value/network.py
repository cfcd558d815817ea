"""The value network, as the kernels run it.

    summary[seat] = sum over the parts of its inputs of relu(PART_BIAS + inputs · INPUTS)
    value[seat]   = relu(HIDDEN_BIAS + summary[seat] · OWN + mean of the others' summaries · OTHERS) · OUTPUT

The weights are one matrix of `WIDTH` columns, and the names in capitals are its rows.
"""

import numpy as np

from tilecore import Game
from tilecore.compiled import compiled
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.simd import WIDTH, Vector, add_scaled, dot, load, store, where_positive, zeros
from tilecore.jit.stack import local_array, local_record
from tilecore.kernels.hooks import MAX_PLAYERS, inputs
from tilecore.kernels.sparse import MAX_MARKS, SPARSE_INPUTS

OWN, OTHERS, HIDDEN_BIAS = 0, WIDTH, 2 * WIDTH
OUTPUT, PART_BIAS, INPUTS = range(HIDDEN_BIAS + 1, HIDDEN_BIAS + 4)
SUMMARIES = MAX_PLAYERS * WIDTH


def network_shape(game: Game) -> tuple[int, int]:
    if not compiled(game).supplies("inputs") and compiled(game).input_count > MAX_MARKS:
        raise ValueError(f"a value network needs a flat observation of fewer than {MAX_MARKS:,} values")
    return INPUTS + compiled(game).input_count, WIDTH


@kernel
def write_inputs(rules: Struct, network: Array, state: Struct, seat: int, sparse: Struct) -> None:
    sparse.input_count, sparse.marks, sparse.parts = len(network) - INPUTS, 0, 0
    inputs(rules, state, seat, sparse)


@kernel
def part_sum(network: Array, sparse: Struct, first: int, stop: int) -> Vector:
    total = load(network, PART_BIAS)
    for mark in range(first, stop):
        total = add_scaled(total, sparse.values[mark], load(network, INPUTS + sparse.inputs[mark]))
    return total


@kernel
def summarise(rules: Struct, network: Array, state: Struct, seat: int, summaries: Array) -> None:
    """Write row `seat` of the summaries."""
    sparse = local_record(SPARSE_INPUTS)
    write_inputs(rules, network, state, seat, sparse)
    summary, first = zeros(), 0
    for part in range(sparse.parts):
        total = part_sum(network, sparse, first, sparse.part_ends[part])
        summary, first = add_scaled(summary, 1.0, where_positive(total, total)), sparse.part_ends[part]
    store(summaries, seat, summary)


@kernel
def _add_layer(total: Vector, network: Array, first_row: int, summaries: Array, seat: int, scale: float) -> Vector:
    even = odd = zeros()  # Two sums, since each addition must wait for the one before.
    for unit in range(0, WIDTH, 2):
        even = add_scaled(even, summaries[np.uint64(seat * WIDTH + unit)], load(network, first_row + unit))
        odd = add_scaled(odd, summaries[np.uint64(seat * WIDTH + unit + 1)], load(network, first_row + unit + 1))
    return add_scaled(total, scale, add_scaled(even, 1.0, odd))


@kernel
def rivalry(rules: Struct, network: Array, summaries: Array, seat: int) -> Vector:
    """The hidden layer before the seat's own summary is added."""
    others, mean = zeros(), local_array(WIDTH, np.float32)
    for other in range(rules.players):
        if other != seat:
            others = add_scaled(others, 1.0, load(summaries, other))
    store(mean, 0, others)
    return _add_layer(load(network, HIDDEN_BIAS), network, OTHERS, mean, 0, 1 / (rules.players - 1))


@kernel
def seat_value(network: Array, summaries: Array, seat: int, rivals: Vector) -> float:
    hidden = _add_layer(rivals, network, OWN, summaries, seat, 1.0)
    return dot(where_positive(hidden, hidden), load(network, OUTPUT))


@kernel
def summarise_all(rules: Struct, network: Array, state: Struct, summaries: Array) -> None:
    for seat in range(rules.players):
        summarise(rules, network, state, seat, summaries)


@kernel
def write_values(rules: Struct, network: Array, state: Struct, values: Array) -> None:
    summaries = local_array(SUMMARIES, np.float32)
    summarise_all(rules, network, state, summaries)
    for seat in range(rules.players):
        values[seat] = seat_value(network, summaries, seat, rivalry(rules, network, summaries, seat))
