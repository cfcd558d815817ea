"""Maori's relative observation: the observer's board, and the market as each `sail S take D` meets it.

It holds facts that the rules define, and no judgement of them. A count is divided by a large usual
value and cut off at 1, since a network learns slowly from inputs that are all near 0.
"""

import numpy as np

from maori_env.encoding.needs import SURVEY, write_survey
from maori_env.encoding.offers import MARKET, spaces_with, write_market
from maori_env.engine.actions import FIRST_PLACE
from maori_env.engine.board import across_land, facing_rim, islands_leaving, islands_of, lay, matching_spaces, total
from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import ADVANCED, BERTHS, NOTHING, PHASES, TURNS
from maori_env.engine.rules import PASSING_ROUNDS, free_steps, within_reach
from maori_env.engine.scoring import kept_tiles, palm_points, score, whole_wreaths
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.stack import clone, local_record
from tilecore.kernels.bitboards import ROW, Bitboard, beside, bits_of
from tilecore.kernels.encoding import put, write_facts, write_plane

# The first planes of `board` are four groups of one for each turn. Each matches the `place` actions cell for cell.
_LEGAL, _SOUND, _COMPLETED, _WREATH, _JOINS = range(0, 5 * TURNS, TURNS)
_EMPTY = _JOINS + 1
_PALMS = _EMPTY + 12  # After the bitboards of `_write_board`.
_BOATS, _BOARD_PLANES = _PALMS + 1, _PALMS + 2
_TILE_FACTS, _SEAT_FACTS, _COUNTERS = 12, 17, 3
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
def _faced_by_halves(board: Struct) -> Bitboard:
    return (board.wreath_east << 1) | (board.wreath_west >> 1)


@kernel
def _sound_spaces(rules: Struct, board: Struct, face: Struct, spoiled: Bitboard) -> Bitboard:
    """Where the tile matches, and its island could still be completed."""
    return matching_spaces(rules, board, face) & ~facing_rim(rules, face) & ~spoiled


@kernel
def _wreath_spaces(rules: Struct, board: Struct, face: Struct) -> tuple[Bitboard, Bitboard]:
    """Where the tile's half wreath would close a wreath, and where it would face an empty space."""
    empty = rules.water & ~board.laid
    closing = ((face.wreath_west * board.wreath_east) << 1) | ((face.wreath_east * board.wreath_west) >> 1)
    return closing, ((face.wreath_west * empty) << 1) | ((face.wreath_east * empty) >> 1)


@kernel
def _completed(rules: Struct, board: Struct, face: Struct, bit: int) -> tuple[int, int]:
    """The tiles and the palm points of the island that a sound placement would complete, or zeros."""
    after = clone(board)
    lay(after, face, bit)
    island = islands_of(after, 1 << bit)
    if across_land(after, island) & ~after.laid:
        return 0, 0
    return popcount(island), palm_points(rules, after, island, island if island & after.hut else 0)


@kernel
def _write_tile(rules: Struct, board: Struct, spoiled: Bitboard, kind: int, out: Array, start: int) -> None:
    tile, fits, joins, closes, opens, tiles, points = rules.kinds[kind], 0, 0, 0, 0, 0, 0
    for turns in range(tile.distinct_turns):
        spaces = _sound_spaces(rules, board, tile.faces[turns], spoiled)
        closing, opening = _wreath_spaces(rules, board, tile.faces[turns])
        joining = spaces & across_land(board, board.laid)
        fits, joins, closes, opens = (
            fits | spaces,
            joins | joining,
            closes | (spaces & closing),
            opens | (spaces & opening),
        )
        while joining:
            size, palms = _completed(rules, board, tile.faces[turns], lowest_bit(joining))
            tiles, points, joining = max(tiles, size), max(points, palms), joining & (joining - 1)
    face = tile.faces[0]
    edges, palms = face.north + face.east + face.south + face.west, total(face.palms, 1)
    at = write_facts(
        out, start, (1.0, edges / 3, palms / 3, total(face.boats, 1) / 2, tile.shells / 3, tiles / 3, points / 8)
    )
    write_facts(out, at, (face.hut != 0, fits != 0, joins != 0, closes != 0, opens != 0))


@kernel
def _write_hand(rules: Struct, own: Struct, spoiled: Bitboard, kind: int, out: Array) -> None:
    tile, board, reach = rules.kinds[kind], own.board, within_reach(rules, own, own.shells)
    for turns in range(tile.distinct_turns):
        face = tile.faces[turns]
        legal, sound = matching_spaces(rules, board, face) & reach, _sound_spaces(rules, board, face, spoiled) & reach
        closing, opening = _wreath_spaces(rules, board, face)
        write_plane(out, (_LEGAL + turns) * rules.cells, legal, rules.cell_of)
        write_plane(out, (_SOUND + turns) * rules.cells, sound, rules.cell_of)
        while sound:
            bit = lowest_bit(sound)
            sound &= sound - 1
            cell = turns * rules.cells + rules.cell_of[bit]
            put(out, _WREATH * rules.cells + cell, 1.0 if (closing >> bit) & 1 else ((opening >> bit) & 1) / 3)
            if (across_land(board, board.laid) >> bit) & 1:
                size, palms = _completed(rules, board, face, bit)
                put(out, _COMPLETED * rules.cells + cell, min(1.0, (size + palms) / 8))
    write_plane(out, _JOINS * rules.cells, across_land(board, board.laid) & rules.water & ~board.laid, rules.cell_of)


@kernel
def _write_board(rules: Struct, own: Struct, out: Array) -> None:
    board, laid = own.board, own.board.laid
    # fmt: off
    planes = (
        rules.water & ~laid, _faced_by_halves(board) & ~laid, rules.atoll, own.small_boat, laid & ~kept_tiles(board),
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
def _write_market(rules: Struct, state: Struct, own: Struct, spoiled: Bitboard, out: Array, start: int) -> None:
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
            _write_tile(rules, own.board, spoiled, kind, out, offer)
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
        popcount(_faced_by_halves(board) & empty) / 2,
        (whole_wreaths(board, board.laid) - whole_wreaths(board, kept)) / 2,
        popcount(dead) / 4,
    )
    return write_facts(out, start, facts)


@kernel
def _write_needs(rules: Struct, theirs: Struct, market: Struct, out: Array, start: int) -> int:
    """How hard the spaces that a seat waits on are to fill, and how many tiles in the market would serve them."""
    survey, empty, unserved, at_stake = local_record(SURVEY), rules.water & ~theirs.board.laid, 0, 0
    write_survey(rules, theirs, survey)
    for need in survey.needs[: survey.count]:
        if need.islands and not spaces_with(market, need.fillers):
            unserved, at_stake = unserved + 1, at_stake + need.stake
    facts = (
        popcount(survey.needed & ~beside(empty)) / 3,
        unserved / 3,
        at_stake / 16,
        popcount(spaces_with(market, survey.joining)) / 6,
        popcount(spaces_with(market, survey.completing)) / 4,
        popcount(spaces_with(market, survey.closing)) / 3,
    )
    return write_facts(out, start, facts)


@kernel
def observe_relative(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    own, players = state.seats[seat], rules.players
    market = _BOARD_PLANES * rules.cells
    tiles = market + _OFFERS * (_TILE_FACTS + 1)
    spoiled = across_land(own.board, islands_leaving(own.board, rules.water))  # A tile there joins a dead island.
    _write_board(rules, own, out)
    if state.mover == seat and state.hand != NOTHING:
        _write_hand(rules, own, spoiled, state.hand, out)
        _write_tile(rules, own.board, spoiled, state.hand, out, tiles)
    elif state.ship != NOTHING:
        _write_market(rules, state, own, spoiled, out, market)
    if own.stored != NOTHING:
        _write_tile(rules, own.board, spoiled, own.stored, out, tiles + _TILE_FACTS)

    at = tiles + 2 * _TILE_FACTS
    out[at + state.phase] = out[at + PHASES + (state.mover - seat) % players] = 1
    at += PHASES + players
    on_offer = local_record(MARKET)
    write_market(rules, state, on_offer)
    for offset in range(players):
        at = _write_seat(rules, state, (seat + offset) % players, out, at)
        at = _write_needs(rules, state.seats[(seat + offset) % players], on_offer, out, at)
    passes = state.passes / (PASSING_ROUNDS * players)
    write_facts(out, at, (state.supply / 10, passes, (state.turns_left + 1) / players))
