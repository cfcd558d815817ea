"""A short description of a Piece Maker position, from which PPO scores the action that leads to it."""

import numpy as np

from piecemaker_env.encoding.measures import (
    LIKELY_GROWTH,
    cells_of,
    extras_of,
    fitting_pieces,
    growth_promise,
    most_on_display,
    promise,
    roomy_cells,
    shared_stars,
    size_and_stars,
    two_longest,
)
from piecemaker_env.engine.board import fits, shared_sides
from piecemaker_env.engine.layout import DEALING_SECOND, ELEMENTS, MAX_CELLS, STAR
from tilecore.bits import ROW, beside, flood, popcount
from tilecore.jit import Array, Struct, kernel
from tilecore.memory import local_array
from tilecore.observations import write_values

_TERMS = 12  # Each is added up over the elements.
_RANKED = 4  # For each element.
FEATURE_COUNT = _TERMS + ELEMENTS * _RANKED + 16


@kernel
def features(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own = state.seats[seat]
    empty, stars, shared = own.empty, own.layers[STAR], shared_stars(own)
    roomy = roomy_cells(empty) if state.phase < DEALING_SECOND else 0
    longest, second = local_array(ELEMENTS, np.int64), local_array(ELEMENTS, np.int64)
    order, terms = local_array(ELEMENTS, np.int64), local_array(_TERMS, np.float32)
    all_points = 0.0
    for element in range(ELEMENTS):
        longest[element], second[element], points = two_longest(rules, own.layers[element] | stars)
        openings = popcount(beside(longest[element]) & empty)
        order[element] = (popcount(longest[element]) * MAX_CELLS + openings) * ELEMENTS + element
        all_points += points

    unit = 2 / rules.best_card
    for element in range(ELEMENTS):
        chain, cells = longest[element], own.layers[element] | stars
        length, openings = popcount(chain), beside(chain) & empty
        bridged = flood(beside(openings) & cells & ~chain, cells)
        unshared = popcount(two_longest(rules, chain & ~shared)[0]) if chain & shared else length
        now, can_grow = rules.points_of_length[length], openings & roomy != 0
        next_gain = (rules.points_of_length[min(length + 1, MAX_CELLS)] - now) * (openings != 0)
        joined = min(popcount(chain | bridged) + 1, MAX_CELLS)
        bridge_gain = (rules.points_of_length[joined] - now) * (bridged != 0)
        extras, held = extras_of(rules, own, element), cells_of(rules, own.held, element) * can_grow
        offered = most_on_display(rules, state, element) * can_grow
        # fmt: off
        write_values(terms, 0, (
            growth_promise(rules, chain, shared, roomy, 0.0) * unit,
            growth_promise(rules, chain, shared, roomy, LIKELY_GROWTH) * unit,
            growth_promise(rules, chain, shared, roomy, 2 * LIKELY_GROWTH) * unit,
            growth_promise(rules, second[element], shared, roomy, LIKELY_GROWTH) * (second[element] != 0) * unit,
            rules.points_of_length[unshared] * unit,
            next_gain * unit,
            bridge_gain * unit,
            max(next_gain, bridge_gain) * extras * unit,
            (promise(rules, length + held) - promise(rules, length)) * unit,
            (promise(rules, length + offered) - promise(rules, length)) * unit,
            min(popcount(openings & roomy), 6) / 4,
            popcount(cells & ~chain & beside(roomy)) / 4,
        ))
        # fmt: on
        for term in range(_TERMS):
            out[term] += terms[term] / 2
        rank = 0  # The elements are alike, so they are listed from the longest chain down.
        for other in range(ELEMENTS):
            rank += order[other] > order[element]
        ranked = (min(length, 12) / 8, min(popcount(openings), 4) / 6, popcount(bridged) / 8, extras / 4)
        write_values(out, _TERMS + rank * _RANKED, ranked)

    held_cells, held_stars = size_and_stars(rules, own.held)
    rival = state.seats[(seat + 1) % rules.players]
    # fmt: off
    write_values(out, _TERMS + ELEMENTS * _RANKED, (
        all_points / rules.best_card,
        popcount(empty) / 20,
        min(popcount(empty), 12) / 8,
        popcount(empty & ~roomy) / 3,
        popcount(empty & ~beside(empty)) / 3,
        popcount(empty & empty >> 1 & empty >> ROW & empty >> ROW + 1) / 12,
        shared_sides(rules.board ^ empty, empty) / 12,
        popcount(stars) / 2,
        popcount(shared) / 1,
        popcount(roomy) / 20,
        held_cells / 4,
        held_stars / 1,
        fits(rules, own.held, empty) / 1,
        fitting_pieces(rules, state, empty) / 2,
        popcount(rival.empty) / 20,
        (state.phase >= DEALING_SECOND) / 1,
    ))
    # fmt: on
