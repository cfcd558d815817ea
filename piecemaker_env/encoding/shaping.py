"""The potential behind Piece Maker's `shaped` reward."""

from piecemaker_env.encoding.measures import LIKELY_GROWTH, growth_promise, roomy_cells, shared_stars, two_longest
from piecemaker_env.engine.layout import DEALING_SECOND, ELEMENTS, STAR
from tilecore.jit import Struct, kernel


@kernel
def forecast(rules: Struct, state: Struct, seat: int) -> float:
    """The promise of each element's longest chain, and half that of its second."""
    own = state.seats[seat]
    shared, points = shared_stars(own), 0.0
    roomy = roomy_cells(own.empty) if state.phase < DEALING_SECOND else 0
    for element in range(ELEMENTS):
        longest, second, _ = two_longest(rules, own.layers[element] | own.layers[STAR])
        points += growth_promise(rules, longest, shared, roomy, LIKELY_GROWTH)
        points += growth_promise(rules, second, shared, roomy, 0.0) * (not rules.longest_only) / 2
    return points
