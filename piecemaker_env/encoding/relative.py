"""Piece Maker's relative observation: the observer's board, and what each `place` action would touch.

It holds facts that the rules define, and no judgement of them. A count is divided by a large usual
value and cut off at 1, since a network learns slowly from inputs that are all near 0.
"""

import numpy as np

from piecemaker_env.encoding.measures import two_longest
from piecemaker_env.engine.actions import FIRST_PLACE
from piecemaker_env.engine.board import first_chain, fits, fitting_anchors, shared_sides
from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import DECLARING, ELEMENTS, LAYERS, NOTHING, PHASES, SLOTS, STAR, TURNS
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.stack import local_array
from tilecore.kernels.bitboards import beside, flood
from tilecore.kernels.encoding import put, write_facts, write_plane

# The first planes of `board` are three groups of one for each turn. Each matches the `place` actions cell for cell.
_CLOSED, _MATCHING, _JOINED, _FIRST_LAYER = range(0, 4 * TURNS, TURNS)
_EMPTY = _FIRST_LAYER + LAYERS
_LENGTH, _BOARD_PLANES = _EMPTY + 1, _EMPTY + 2
_PIECES = SLOTS + 1 + SINGLES_EACH + 1  # In the order of the actions that pick them up, and then the one in hand.
_PIECE_FACTS, _CHAIN_FACTS, _SEAT_FACTS = LAYERS + 4, 5, 5


def relative_shapes(players: int, size: int) -> dict[str, tuple[int, ...]]:
    return {
        "board": (_BOARD_PLANES, size, size),
        "pieces": (_PIECES * _PIECE_FACTS,),
        "chains": (players * (ELEMENTS * _CHAIN_FACTS + _SEAT_FACTS),),
        "status": (PHASES + players + ELEMENTS,),
    }


def action_planes(size: int) -> dict[int, tuple[int, int, int]]:
    """A plane for `place` after each turn."""
    return {FIRST_PLACE + number: place for number, place in enumerate(np.ndindex(TURNS, size, size))}


@kernel
def _write_placements(rules: Struct, own: Struct, kind: int, out: Array) -> None:
    piece = rules.kinds[kind]
    for turns in range(piece.distinct_turns):
        face = piece.faces[turns]
        anchors, sides = (
            fitting_anchors(face, own.empty),
            4 * popcount(face.cells) - shared_sides(face.cells, face.cells),
        )
        while anchors:
            bit = lowest_bit(anchors)
            anchors &= anchors - 1
            matching = joined = 0
            for element in range(ELEMENTS):
                new, old = (face.layers[element] | face.layers[STAR]) << bit, own.layers[element] | own.layers[STAR]
                if beside(new) & old:
                    length, added = popcount(flood(beside(new) & old, old)), popcount(flood(beside(old) & new, new))
                    matching += shared_sides(new, old)
                    joined += length * added * (rules.shortfall_of_length[length] > 0)
            closed = sides - shared_sides(face.cells << bit, own.empty & ~(face.cells << bit))
            cell = turns * rules.cells + rules.cell_of[bit]
            put(out, _CLOSED * rules.cells + cell, (1 + closed) / (1 + sides))
            put(out, _MATCHING * rules.cells + cell, min(1.0, matching / 3))
            put(out, _JOINED * rules.cells + cell, min(1.0, joined / 24))


@kernel
def _write_board(rules: Struct, own: Struct, out: Array) -> None:
    for layer in range(LAYERS):
        write_plane(out, (_FIRST_LAYER + layer) * rules.cells, own.layers[layer], rules.cell_of)
    write_plane(out, _EMPTY * rules.cells, own.empty, rules.cell_of)
    for element in range(ELEMENTS):
        left = own.layers[element] | own.layers[STAR]
        while left:
            chain = first_chain(left)
            left ^= chain
            length, cells = min(1.0, popcount(chain) / 10), chain & own.layers[element]
            while cells:
                put(out, _LENGTH * rules.cells + rules.cell_of[lowest_bit(cells)], length)
                cells &= cells - 1


@kernel
def _reach(rules: Struct, own: Struct, chains: Array, kind: int) -> tuple[int, int]:
    """The most cells that the piece can add to the longest chains: plainly, and each times its chain's length."""
    piece, most, most_by_length = rules.kinds[kind], 0, 0
    for turns in range(piece.distinct_turns):
        face = piece.faces[turns]
        anchors = fitting_anchors(face, own.empty)
        while anchors:
            bit = lowest_bit(anchors)
            anchors &= anchors - 1
            added = by_length = 0
            for element in range(ELEMENTS):
                new = (face.layers[element] | face.layers[STAR]) << bit
                touching = new & beside(chains[element])
                if touching:
                    cells = popcount(flood(touching, new))
                    added, by_length = added + cells, by_length + cells * popcount(chains[element])
            most, most_by_length = max(most, added), max(most_by_length, by_length)
    return most, most_by_length


@kernel
def _write_piece(rules: Struct, own: Struct, chains: Array, kind: int, out: Array, start: int) -> int:
    if kind != NOTHING:
        face, (most, by_length) = rules.kinds[kind].faces[0], _reach(rules, own, chains, kind)
        for layer in range(LAYERS):
            put(out, start + layer, min(1.0, popcount(face.layers[layer]) / 3))
        facts = (popcount(face.cells) / 4, np.float64(fits(rules, kind, own.empty)), most / 5, by_length / 24)
        write_facts(out, start + LAYERS, facts)
    return start + _PIECE_FACTS


@kernel
def _write_chains(rules: Struct, seat: Struct, out: Array, start: int) -> int:
    at, all_points = start, 0.0
    for element in range(ELEMENTS):
        chain, second, points = two_longest(rules, seat.layers[element] | seat.layers[STAR])
        openings, stars = popcount(beside(chain) & seat.empty), popcount(chain & seat.layers[STAR])
        facts = (popcount(chain) / 10, openings / 5, popcount(second) / 6, points / (1.5 * rules.best_card), stars / 2)
        at, all_points = write_facts(out, at, facts), all_points + points
    outline, unit = shared_sides(rules.board ^ seat.empty, seat.empty), 4 * rules.best_card
    held = np.float64(seat.held != NOTHING)
    return write_facts(
        out, at, (all_points / unit, seat.points / unit, popcount(seat.empty) / rules.cells, outline / 24, held)
    )


@kernel
def observe_relative(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own, players = state.seats[seat], rules.players
    hand = state.hand if state.mover == seat else NOTHING
    if hand != NOTHING:
        _write_placements(rules, own, hand, out)
    _write_board(rules, own, out)

    at, chains = _BOARD_PLANES * rules.cells, local_array(ELEMENTS, np.int64)
    for element in range(ELEMENTS):
        chains[element] = two_longest(rules, own.layers[element] | own.layers[STAR])[0]
    for slot in range(SLOTS):
        at = _write_piece(rules, own, chains, state.display[slot], out, at)
    at = _write_piece(rules, own, chains, own.held, out, at)
    for number in range(SINGLES_EACH):
        at = _write_piece(rules, own, chains, own.extras[number], out, at)
    at = _write_piece(rules, own, chains, hand, out, at)
    for offset in range(players):
        at = _write_chains(rules, state.seats[(seat + offset) % players], out, at)

    out[at + state.phase] = out[at + PHASES + (state.mover - seat) % players] = 1
    if state.phase == DECLARING and state.mover == seat:  # The chain that each `declare` would put the star in.
        stars = own.layers[STAR]
        for element in range(ELEMENTS):
            length = popcount(flood(stars & -stars, own.layers[element] | stars))
            out[at + PHASES + players + element] = min(1.0, length / 10)
