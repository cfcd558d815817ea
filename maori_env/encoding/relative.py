"""Maori's relative observation: the observer's board, and the market as each `sail S take D` meets it.

It holds facts that the rules define, and no judgement of them. A count is divided by a large usual
value and cut off at 1, since a network learns slowly from inputs that are all near 0.
"""

import numpy as np

from maori_env.engine.actions import FIRST_PLACE
from maori_env.engine.board import across_land, islands_leaving, islands_of, matching_spaces, total
from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import ADVANCED, BERTHS, NOTHING, PHASES, TURNS
from maori_env.engine.rules import PASSING_ROUNDS, free_steps, within_reach
from maori_env.engine.scoring import kept_tiles, palm_points, score, whole_wreaths
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.kernels.bitboards import ROW, Bitboard, bits_of
from tilecore.kernels.encoding import put, write_facts, write_plane

# The first planes of `board` show where the tile in hand may go after each turn, as the `place` actions do.
_JOINS, _CLOSES, _FACES_RIM, _EMPTY = range(TURNS, TURNS + 4)
_PALMS = _EMPTY + 11  # After the bitboards of `_write_board`.
_BOATS, _BOARD_PLANES = _PALMS + 1, _PALMS + 2
_TILE_FACTS, _SEAT_FACTS, _COUNTERS = 13, 11, 3
_OFFERS = BERTHS * MARKET_SIDE


def relative_shapes(players: int, rows: list[str]) -> dict[str, tuple[int, ...]]:
    return {
        "board": (_BOARD_PLANES, len(rows), len(rows[0])),
        "market": (BERTHS, MARKET_SIDE, _TILE_FACTS + 1),
        "tiles": (2 * _TILE_FACTS,),
        "status": (PHASES + players * (1 + _SEAT_FACTS) + _COUNTERS,),
    }


def action_planes(rules: Struct) -> dict[int, tuple[int, int, int]]:
    """A plane for `place` after each turn, then one for `remove` and one for `boat` where those are actions."""
    cells = [divmod(bit, ROW) for bit in bits_of(rules["water"])]
    firsts = [FIRST_PLACE + turns * len(cells) for turns in range(TURNS)]
    firsts += [int(rules["first_remove"])] * bool(rules["discards_laid"])
    firsts += [int(rules["first_boat"])] * bool(rules["variant"] == ADVANCED)
    return {first + space: (plane, *cell) for plane, first in enumerate(firsts) for space, cell in enumerate(cells)}


@kernel
def _facing_rim(rules: Struct, face: Struct) -> Bitboard:
    """The spaces from which one of the tile's land edges would face the rim or printed land."""
    north, south = face.north * ~(rules.water << ROW), face.south * ~(rules.water >> ROW)
    return north | south | (face.west * ~(rules.water << 1)) | (face.east * ~(rules.water >> 1))


@kernel
def _contacts(rules: Struct, board: Struct, kind: int) -> tuple[Bitboard, Bitboard]:
    """Where a tile, with no land to the rim, would join an island, and where it would close a wreath."""
    tile, joins, closes = rules.kinds[kind], 0, 0
    for turns in range(tile.distinct_turns):
        face = tile.faces[turns]
        spaces = matching_spaces(rules, board, face) & ~_facing_rim(rules, face)
        halves = ((face.wreath_west * board.wreath_east) << 1) | ((face.wreath_east * board.wreath_west) >> 1)
        joins, closes = joins | (spaces & across_land(board, board.laid)), closes | (spaces & halves)
    return joins, closes


@kernel
def _write_tile(rules: Struct, board: Struct, kind: int, out: Array, start: int) -> None:
    face = rules.kinds[kind].faces[0]
    joins, closes = _contacts(rules, board, kind)
    at = write_facts(out, start, (1, face.north, face.east, face.south, face.west, face.wreath_east, face.wreath_west))
    at = write_facts(out, at, (total(face.palms, 1) / 3, total(face.boats, 1) / 2, rules.kinds[kind].shells / 3))
    write_facts(out, at, (face.hut != 0, joins != 0, closes != 0))


@kernel
def _write_hand(rules: Struct, own: Struct, kind: int, out: Array) -> None:
    tile, reach, facing_rim = rules.kinds[kind], within_reach(rules, own, own.shells), 0
    for turns in range(tile.distinct_turns):
        spaces = matching_spaces(rules, own.board, tile.faces[turns]) & reach
        write_plane(out, turns * rules.cells, spaces, rules.cell_of)
        facing_rim |= spaces & _facing_rim(rules, tile.faces[turns])
    joins, closes = _contacts(rules, own.board, kind)
    write_plane(out, _JOINS * rules.cells, joins & reach, rules.cell_of)
    write_plane(out, _CLOSES * rules.cells, closes & reach, rules.cell_of)
    write_plane(out, _FACES_RIM * rules.cells, facing_rim, rules.cell_of)


@kernel
def _write_board(rules: Struct, own: Struct, out: Array) -> None:
    board, laid = own.board, own.board.laid
    # fmt: off
    planes = (
        rules.water & ~laid, rules.atoll, own.small_boat, laid & ~kept_tiles(board),
        board.north, board.east, board.south, board.west, board.wreath_east, board.wreath_west, board.hut,
    )
    # fmt: on
    for index in range(len(planes)):
        write_plane(out, (_EMPTY + index) * rules.cells, planes[index], rules.cell_of)
    while laid:
        space, cell = laid & -laid, rules.cell_of[lowest_bit(laid)]
        laid ^= space
        put(out, _PALMS * rules.cells + cell, min(1.0, total(board.palms, space) / 3))
        put(out, _BOATS * rules.cells + cell, min(1.0, total(board.boats, space) / 2))


@kernel
def _write_market(rules: Struct, state: Struct, own: Struct, out: Array, start: int) -> None:
    """Each tile that the observer could pay to take from where the ship is, and its price."""
    free = free_steps(rules, own)
    for steps in range(1, min(BERTHS, free + own.shells) + 1):
        fare = max(0, steps - free)
        for depth in range(min(MARKET_SIDE, own.shells - fare + 1)):
            kind = state.market[rules.facing[(state.ship + steps) % BERTHS, depth]]
            if kind == NOTHING:
                continue
            if rules.kinds[kind].volcano:
                break
            offer = start + ((steps - 1) * MARKET_SIDE + depth) * (_TILE_FACTS + 1)
            _write_tile(rules, own.board, kind, out, offer)
            put(out, offer + _TILE_FACTS, min(1.0, (fare + depth) / 4))


@kernel
def _write_seat(rules: Struct, state: Struct, seat: int, out: Array, start: int) -> int:
    theirs = state.seats[seat]
    board = theirs.board
    kept, dead, empty = kept_tiles(board), islands_leaving(board, rules.water), rules.water & ~board.laid
    unfinished = board.laid & ~kept & ~dead
    facts = (
        max(0, score(rules, state, seat) + rules.spaces) / 80,
        popcount(empty) / rules.spaces,
        theirs.shells / 10,
        free_steps(rules, theirs) / 8,
        np.float64(theirs.stored != NOTHING),
        popcount(unfinished) / 5,
        palm_points(rules, board, unfinished, islands_of(board, board.hut)) / 12,
        popcount(across_land(board, unfinished) & empty) / 4,
        popcount(((board.wreath_east << 1) | (board.wreath_west >> 1)) & empty) / 2,
        (whole_wreaths(board, board.laid) - whole_wreaths(board, kept)) / 2,
        popcount(dead) / 4,
    )
    return write_facts(out, start, facts)


@kernel
def observe_relative(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own, players = state.seats[seat], rules.players
    market = _BOARD_PLANES * rules.cells
    tiles = market + _OFFERS * (_TILE_FACTS + 1)
    _write_board(rules, own, out)
    if state.mover == seat and state.hand != NOTHING:
        _write_hand(rules, own, state.hand, out)
        _write_tile(rules, own.board, state.hand, out, tiles)
    elif state.ship != NOTHING:
        _write_market(rules, state, own, out, market)
    if own.stored != NOTHING:
        _write_tile(rules, own.board, own.stored, out, tiles + _TILE_FACTS)

    at = tiles + 2 * _TILE_FACTS
    out[at + state.phase] = out[at + PHASES + (state.mover - seat) % players] = 1
    at += PHASES + players
    for offset in range(players):
        at = _write_seat(rules, state, (seat + offset) % players, out, at)
    passes = state.passes / (PASSING_ROUNDS * players)
    write_facts(out, at, (state.supply / 10, passes, (state.turns_left + 1) / players))
