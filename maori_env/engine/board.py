"""One player's board: matching tiles, islands and the small boat, all as shifts of bitboards."""

from maori_env.engine.layout import COASTS, DIGITS
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import layers
from tilecore.kernels.bitboards import ROW, Bitboard, around


@kernel
def lay(board: Struct, face: Struct, bit: int) -> None:
    board_layers, face_layers = layers(board), layers(face)
    for layer in range(len(board_layers)):
        board_layers[layer] |= face_layers[layer] << bit


@kernel
def lift(board: Struct, spaces: Bitboard) -> None:
    board_layers = layers(board)
    for layer in range(len(board_layers)):
        board_layers[layer] &= ~spaces


@kernel
def total(digits: Array, spaces: Bitboard) -> int:
    """How many palms or boats lie on these spaces."""
    count = 0
    for digit in range(DIGITS):
        count += popcount(digits[digit] & spaces) << digit
    return count


@kernel
def _clashing(board: Struct, their_land: Bitboard, our_land: int) -> Bitboard:
    return their_land ^ (board.laid * our_land)  # With land on our side, the laid tiles that have none.


@kernel
def _clashes(board: Struct, north: int, east: int, south: int, west: int) -> Bitboard:
    """Where a tile with land on these edges would not match a neighbour."""
    return (
        (_clashing(board, board.south, north) << ROW)
        | (_clashing(board, board.north, south) >> ROW)
        | (_clashing(board, board.east, west) << 1)
        | (_clashing(board, board.west, east) >> 1)
    )


@kernel
def matching_spaces(rules: Struct, board: Struct, face: Struct) -> Bitboard:
    """The empty spaces where land meets land and water meets water on all four sides."""
    return rules.water & ~board.laid & ~_clashes(board, face.north, face.east, face.south, face.west)


@kernel
def matching_shapes(board: Struct, spaces: Bitboard) -> int:
    """A bit for each shape (see `SHAPE_BITS`) that matches on one of these empty spaces."""
    coasts = 0
    for coast in range(COASTS):
        clashes = _clashes(board, coast & 1, (coast >> 1) & 1, (coast >> 2) & 1, coast >> 3)
        coasts |= ((spaces & ~clashes) != 0) << coast
    coasts |= coasts << COASTS  # Half wreaths need no match.
    return coasts | (coasts << (2 * COASTS))


@kernel
def facing_rim(rules: Struct, face: Struct) -> Bitboard:
    """The spaces from which one of the tile's land edges would face the rim or printed land."""
    north, south = face.north * ~(rules.water << ROW), face.south * ~(rules.water >> ROW)
    return north | south | (face.west * ~(rules.water << 1)) | (face.east * ~(rules.water >> 1))


@kernel
def across_land(board: Struct, tiles: Bitboard) -> Bitboard:
    """The spaces that the land edges of these tiles face."""
    return (
        ((tiles & board.north) >> ROW)
        | ((tiles & board.south) << ROW)
        | ((tiles & board.west) >> 1)
        | ((tiles & board.east) << 1)
    )


@kernel
def islands_of(board: Struct, tiles: Bitboard) -> Bitboard:
    """All tiles of the islands that these tiles belong to."""
    while True:
        grown = tiles | (across_land(board, tiles) & board.laid)
        grown |= across_land(board, grown) & board.laid
        if grown == tiles:
            return tiles
        tiles = grown


@kernel
def _edges_missing(board: Struct, spaces: Bitboard) -> tuple[int, int, int, int]:
    return (
        board.north & ~(spaces << ROW),
        board.east & ~(spaces >> 1),
        board.south & ~(spaces >> ROW),
        board.west & ~(spaces << 1),
    )


@kernel
def islands_leaving(board: Struct, spaces: Bitboard) -> Bitboard:
    """The islands with a land edge that faces none of these spaces."""
    north, east, south, west = _edges_missing(board, spaces)
    return islands_of(board, north | east | south | west)


@kernel
def loose_edges(board: Struct, tiles: Bitboard) -> int:
    """How many land edges of these tiles meet no tile."""
    north, east, south, west = _edges_missing(board, board.laid)
    return popcount(north & tiles) + popcount(east & tiles) + popcount(south & tiles) + popcount(west & tiles)


@kernel
def rowing_range(seat: Struct, steps: int) -> Bitboard:
    """The tiles that the small boat can reach."""
    reached = seat.small_boat
    for _ in range(steps):
        grown = around(reached) & seat.board.laid
        if grown == reached:
            break
        reached = grown
    return reached


@kernel
def rowing_steps(seat: Struct, goals: Bitboard) -> int:
    """The fewest steps to one of the goals, which the small boat must be able to reach."""
    reached, steps = seat.small_boat, 0
    while not reached & goals:
        reached = around(reached) & seat.board.laid
        steps += 1
    return steps
