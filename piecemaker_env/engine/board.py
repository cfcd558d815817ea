"""One player's board: where a piece fits, and its chains."""

from piecemaker_env.engine.layout import LAYERS, NOTHING
from tilecore.jit import Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.kernels.bitboards import ROW, Bitboard, flood

_USUAL_CELLS = 4


@kernel
def fitting_anchors(face: Struct, empty: Bitboard) -> Bitboard:
    """Every place for the top left corner at which all the face's cells are empty."""
    anchors, cells = face.anchors, face.cells
    for _ in range(_USUAL_CELLS):  # A smaller piece repeats its last cell, since a branch would be hard to predict.
        anchors &= empty >> lowest_bit(cells)
        rest = cells & (cells - 1)
        cells = rest if rest else cells
    while rest:
        anchors &= empty >> lowest_bit(rest)
        rest &= rest - 1
    return anchors


@kernel
def fits(rules: Struct, kind: int, empty: Bitboard) -> bool:
    if kind == NOTHING:
        return False
    piece = rules.kinds[kind]
    for turns in range(piece.distinct_turns):  # noqa: SIM110  (kernels cannot use generators)
        if fitting_anchors(piece.faces[turns], empty):
            return True
    return False


@kernel
def lay(seat: Struct, face: Struct, bit: int) -> None:
    for layer in range(LAYERS):
        seat.layers[layer] |= face.layers[layer] << bit
    seat.empty &= ~(face.cells << bit)


@kernel
def first_chain(cells: Bitboard) -> Bitboard:
    """The group, joined by sides, of the first of these cells."""
    return flood(cells & -cells, cells)


@kernel
def shared_sides(first: Bitboard, second: Bitboard) -> int:
    """How many sides lie between a cell of one set and a cell of the other."""
    return (
        popcount((first << 1) & second)
        + popcount((first >> 1) & second)
        + popcount((first << ROW) & second)
        + popcount((first >> ROW) & second)
    )
