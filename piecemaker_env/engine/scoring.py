"""Piece Maker's scoring: which cards a board's chains draw."""

from piecemaker_env.engine.board import first_chain
from piecemaker_env.engine.layout import ELEMENTS, NOTHING
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount


@kernel
def count_chains(rules: Struct, seat: Struct, owed: Array) -> None:
    """Count the chains that score, by the pile that each reaches."""
    for element in range(ELEMENTS):
        cells, highest = seat.layers[element], NOTHING
        while cells:
            chain = first_chain(cells)
            cells ^= chain
            reached = rules.pile_of_length[popcount(chain)]
            highest = max(highest, reached)
            if reached != NOTHING and not rules.longest_only:
                owed[reached] += 1
        if highest != NOTHING and rules.longest_only:
            owed[highest] += 1


@kernel
def next_card_pile(rules: Struct, state: Struct) -> int:
    """Strike off the longest chain that is owed a card, and return the pile that it draws from, if any."""
    for reached in range(rules.card_piles - 1, -1, -1):
        while state.owed[reached]:
            state.owed[reached] -= 1
            for lower in range(reached, -1, -1):
                for value in range(rules.card_values[lower]):
                    if state.cards[lower, value]:
                        return lower
    return NOTHING


@kernel
def score(rules: Struct, state: Struct, seat: int) -> int:
    return state.seats[seat].points
