"""A short description of a Piece Maker position, from which PPO scores the action that leads to it."""

import numpy as np

from piecemaker_env.board import first_chain, fits, shared_sides
from piecemaker_env.components import SINGLES_EACH
from piecemaker_env.layout import DEALING_SECOND, ELEMENTS, MAX_CELLS, NOTHING, SLOTS, STAR
from tilecore.bits import ROW, beside, flood, popcount
from tilecore.jit import Array, Struct, kernel
from tilecore.memory import local_array
from tilecore.observations import write_values

_ELEMENT_FEATURES = 10
FEATURE_COUNT = ELEMENTS * _ELEMENT_FEATURES + 16


@kernel
def two_longest(rules: Struct, cells: int) -> tuple[int, int, float]:
    """The two longest chains of two or more of these cells, and the points that all would score."""
    longest = second = 0
    points = 0.0
    cells &= beside(cells)
    while cells:
        chain = first_chain(cells)
        cells ^= chain
        points += rules.points_of_length[popcount(chain)]
        if popcount(chain) > popcount(longest):
            longest, second = chain, longest
        elif popcount(chain) > popcount(second):
            second = chain
    return longest, second, rules.points_of_length[popcount(longest)] if rules.longest_only else points


@kernel
def cells_of(rules: Struct, kind: int, element: int) -> int:
    """How many cells of a piece can be this element."""
    if kind == NOTHING:
        return 0
    face = rules.kinds[kind].faces[0]
    return popcount(face.layers[element] | face.layers[STAR])


@kernel
def extras_of(rules: Struct, seat: Struct, element: int) -> int:
    count = 0
    for number in range(SINGLES_EACH):
        count += cells_of(rules, seat.extras[number], element)
    return count


@kernel
def roomy_cells(empty: int) -> int:
    """The empty cells that lie in a group of three or more, where a piece might still go."""
    vertical, horizontal = empty << ROW | empty >> ROW, empty << 1 | empty >> 1
    middles = empty & (vertical & horizontal | empty << ROW & empty >> ROW | empty << 1 & empty >> 1)
    return middles | beside(middles) & empty


@kernel
def forecast(rules: Struct, state: Struct, seat: int) -> float:
    """The points of the chains so far, rising smoothly with their lengths. A star counts for every element."""
    own = state.seats[seat]
    stars, points = own.layers[STAR], 0.0
    for element in range(ELEMENTS):
        cells = own.layers[element] | stars
        longest, second, _ = two_longest(rules, cells)
        points += rules.promise_of_length[popcount(longest)]
        points += rules.promise_of_length[popcount(second)] * (not rules.longest_only) / 2
    return points


@kernel
def features(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own = state.seats[seat]
    empty, stars, roomy = own.empty, own.layers[STAR], roomy_cells(own.empty)
    longest, second = local_array(ELEMENTS, np.int64), local_array(ELEMENTS, np.int64)
    points, order = local_array(ELEMENTS, np.float64), local_array(ELEMENTS, np.int64)
    claimed = contested = 0
    all_points = 0.0
    for element in range(ELEMENTS):
        longest[element], second[element], points[element] = two_longest(rules, own.layers[element] | stars)
        order[element] = (
            popcount(longest[element]) * MAX_CELLS + popcount(beside(longest[element]) & empty)
        ) * ELEMENTS + element
        contested |= claimed & longest[element] & stars
        claimed |= longest[element]
        all_points += points[element]

    for element in range(ELEMENTS):
        rank = 0  # The elements are alike, so they are listed from the longest chain down.
        for other in range(ELEMENTS):
            rank += order[other] > order[element]
        chain, cells = longest[element], own.layers[element] | stars
        length, openings = popcount(chain), beside(chain) & empty
        bridged = flood(beside(openings) & cells & ~chain, cells)
        next_gain = rules.points_of_length[min(length + 1, MAX_CELLS)] - rules.points_of_length[length]
        extras = extras_of(rules, own, element)
        # fmt: off
        write_values(out, rank * _ELEMENT_FEATURES, (
            min(length, 12) / 6,
            points[element] / rules.best_card,
            next_gain * (openings != 0) * 3 / rules.best_card,
            min(popcount(openings & roomy), 5) / 3,
            (openings != 0) / 1,
            popcount(bridged) / 4,
            popcount(second[element]) / 4,
            min(popcount(beside(second[element]) & roomy), 3) / 3,
            cells_of(rules, own.held, element) * (openings & roomy != 0) / 2,
            extras * (openings != 0) / 1,
        ))
        # fmt: on

    fitting = 0
    for slot in range(SLOTS):
        fitting += fits(rules, state.display[slot], empty)
    held_cells = 0 if own.held == NOTHING else popcount(rules.kinds[own.held].faces[0].cells)
    held_stars = 0 if own.held == NOTHING else popcount(rules.kinds[own.held].faces[0].layers[STAR])
    rival = state.seats[(seat + 1) % rules.players]
    # fmt: off
    write_values(out, ELEMENTS * _ELEMENT_FEATURES, (
        all_points / (2 * rules.best_card),
        popcount(empty) / 20,
        min(popcount(empty), 12) / 8,
        popcount(empty & ~roomy) / 3,
        popcount(empty & ~beside(empty)) / 3,
        popcount(empty & empty >> 1 & empty >> ROW & empty >> ROW + 1) / 12,
        shared_sides(rules.board ^ empty, empty) / 12,
        popcount(stars) / 2,
        popcount(contested) / 1,
        popcount(claimed) / 16,
        held_cells / 4,
        held_stars / 1,
        fits(rules, own.held, empty) / 1,
        fitting / 2,
        popcount(rival.empty) / 20,
        (state.phase >= DEALING_SECOND) / 1,
    ))
    # fmt: on
