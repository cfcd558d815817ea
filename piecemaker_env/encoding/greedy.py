"""What a board is worth to `greedy`. This is the yardstick of all ratings, so it never changes."""

import numpy as np

from piecemaker_env.engine.actions import FIRST_DECLARE, FIRST_PLACE, element_of, placement
from piecemaker_env.engine.board import first_chain, shared_sides
from piecemaker_env.engine.layout import ELEMENTS, NOTHING, STAR
from piecemaker_env.engine.rules import declare
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import clone, local_array
from tilecore.kernels.bitboards import Bitboard, beside, flood

LONGEST_COUNTED = 10
FILLED_CELL = 8
OPEN_SIDE = -3


@kernel
def _group_worth(group: Bitboard) -> int:
    counted = min(popcount(group), LONGEST_COUNTED)
    return counted * counted


@kernel
def _groups_worth(cells: Bitboard) -> int:
    lone = cells & ~beside(cells)
    worth, cells = popcount(lone), cells ^ lone
    while cells:
        group = first_chain(cells)
        worth, cells = worth + _group_worth(group), cells ^ group
    return worth


@kernel
def _packing_worth(rules: Struct, empty: Bitboard) -> int:
    filled = rules.board ^ empty
    return FILLED_CELL * popcount(filled) + OPEN_SIDE * shared_sides(filled, empty)


@kernel
def _elements_worth(seat: Struct) -> int:
    worth = 0
    for element in range(ELEMENTS):
        worth += _groups_worth(seat.layers[element] | seat.layers[STAR])
    return worth


@kernel
def _joining_gain(seat: Struct, face: Struct, bit: int, alone: Array) -> int:
    """What a piece adds to the groups' worth beyond `alone`, its own for each element. It must touch them for that."""
    gain = 0
    for element in range(ELEMENTS):
        new, old = (face.layers[element] | face.layers[STAR]) << bit, seat.layers[element] | seat.layers[STAR]
        if beside(new) & old:
            touched = flood(beside(new) & old, old)
            gain += _groups_worth(new | touched) - _groups_worth(touched) - alone[element]
    return gain


@kernel
def worths(rules: Struct, state: Struct, actions: Array, out: Array) -> None:
    seat = state.seats[state.mover]
    elements, alone, piece_worth = _elements_worth(seat), local_array(ELEMENTS, np.int64), 0
    for element in range(ELEMENTS if state.hand != NOTHING else 0):
        face = rules.kinds[state.hand].faces[0]
        alone[element] = _groups_worth(face.layers[element] | face.layers[STAR])
        piece_worth += alone[element]
    for index in range(len(actions)):
        action, worth, empty = actions[index], elements, seat.empty
        if action >= FIRST_PLACE:
            turns, bit = placement(rules, action)
            face = rules.kinds[state.hand].faces[turns]
            worth, empty = elements + piece_worth + _joining_gain(seat, face, bit, alone), empty & ~(face.cells << bit)
        elif action >= FIRST_DECLARE:
            after = clone(seat)
            declare(after, element_of(action))
            worth = _elements_worth(after)
        out[index] = worth + _packing_worth(rules, empty)
