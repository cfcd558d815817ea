"""A seat's position as the value network sees it, under any options and with any component set.

There is one part for each element, one for each piece that the seat could lay, and one for the room left.
A chain's length is given as its *level*: the card piles above it, and the cells that it lacks for the next.
What the cards are worth comes as *gains*: each pile's points above the last, marked by the cells lacking for it.
"""

import numpy as np

from piecemaker_env.encoding.measures import (
    LIKELY_GROWTH,
    extras_of,
    growth_promise,
    roomy_cells,
    shared_stars,
    size_and_stars,
    two_longest,
)
from piecemaker_env.engine.board import first_chain, fitting_anchors, shared_sides
from piecemaker_env.engine.components import MOST_PLAYERS, SINGLES_EACH
from piecemaker_env.engine.layout import DEALING_SECOND, DECLARING, ELEMENTS, MAX_CELLS, NOTHING, SLOTS, STAR
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.stack import local_array
from tilecore.kernels.bitboards import MAX_SIDE, ROW, Bitboard, around, beside, flood, transposed
from tilecore.kernels.sparse import Numbering, end_part, mark_amount, mark_one, mark_pair, mark_scaled_pair, mark_triple

VERSION = 1
_SHORTFALLS = _PILES_ABOVE = 4
_LEVELS = 2 + _PILES_ABOVE * _SHORTFALLS
_STAGES, _WAITS, _GAINS, _ROOMS = 3, 3, 14, 13
_LACKING, _PILES_AHEAD = 12, 3
_PLENTY = 4  # Of cards in a pile, for each player.
_HELD = SLOTS  # The pieces that a seat could lay are the display's, and then this one.
_PIECES = _HELD + 1

_inputs = Numbering()
# For each element
OPENING = _inputs.group(4 * 5, 3, 2)  # Its empty sides and corners, the other chains there, and whether it bridges.
POINTS = _inputs.group(1)
LIKELY_POINTS = _inputs.group(1)
GAIN_BY_SUPPLY = _inputs.group(_LACKING, 12)
GAIN_BY_OPENINGS = _inputs.group(_LACKING, 5)
GAIN_AT_HAND = _inputs.group(8, 2)  # By the cells that it would lack after the pieces in sight.
LEVEL_AND_ROOM = _inputs.group(_LEVELS, _ROOMS)
LEVEL_AND_OPENINGS = _inputs.group(_LEVELS, 7, 2)
LEVEL_AND_SPACE = _inputs.group(_LEVELS, 9)
LEVEL_AND_NEAR = _inputs.group(_LEVELS, 12)
LEVEL_AND_TERRITORY = _inputs.group(_LEVELS, 10)
RANK_AND_JUNCTIONS = _inputs.group(ELEMENTS, 5, 4)
SECOND_AND_OPENINGS = _inputs.group(_LEVELS, 4)
BRIDGED = _inputs.group(_LEVELS, 5)
UNSHARED = _inputs.group(_LEVELS, 5)
LEVEL_AND_HELD = _inputs.group(_LEVELS, 4)
LEVEL_AND_DISPLAY = _inputs.group(_LEVELS, 4, 2)
EXTRAS_AND_STAGE = _inputs.group(SINGLES_EACH + 1, _STAGES, 3)
LOOSE_CELLS = _inputs.group(6)
CELLS_A_DRAW = _inputs.group(1)
ONLY_LONGEST = _inputs.group(2)
FEW_CARDS = _inputs.group(MOST_PLAYERS, _PLENTY)  # By the seat, since the earlier ones draw first.
SCARCE_POINTS = _inputs.group(MOST_PLAYERS, _PLENTY)
SCARCE_GAIN = _inputs.group(MOST_PLAYERS, _PLENTY)
# For each piece
RANK_AND_GAIN = _inputs.group(_PIECES, _WAITS, _GAINS)
SIZE_AND_STARS = _inputs.group(2, 6, 3)
PLACES_AND_ROOM = _inputs.group(2, 5, _ROOMS)
# For the whole board
LINE = _inputs.group((MAX_SIDE + 1) // 2, 1 << MAX_SIDE)  # Its distance from the rim, and its empty cells.
REGION = _inputs.group(MAX_CELLS + 1)
EMPTY_COUNT = _inputs.group(MAX_CELLS + 1)
CRAMPED_AND_HOLES = _inputs.group(7, 5)
OUTLINE = _inputs.group(1)
STARS = _inputs.group(7)
WAIT_AND_STAGE = _inputs.group(MOST_PLAYERS, _STAGES)
PLAYERS = _inputs.group(MOST_PLAYERS - 1)
PIECES_SHORT = _inputs.group(8)
INPUT_COUNT = _inputs.count

_CHAIN = np.dtype(
    [
        ("cells", np.int64),  # An element's longest.
        ("second", np.int64),
        ("openings", np.int64),
        ("near", np.int64),  # The empty cells within two steps.
        ("rank", np.int64),
        ("points", np.float64),  # Of all the element's chains.
        ("slope", np.float64),  # About what a cell more would bring.
        ("cells_a_draw", np.float64),
    ],
    align=True,
)
_FIT = np.dtype([("places", np.int64), ("gain", np.float64), ("added", np.int64, ELEMENTS)], align=True)
"""How a piece fits: in how many places, and what the best of them adds to each longest chain."""


@kernel
def _level(rules: Struct, length: int) -> int:
    shortfall, above = rules.shortfall_of_length[length], rules.card_piles - 1 - rules.pile_of_length[length]
    if not shortfall:
        return int(rules.pile_of_length[max(0, length - 1)] == rules.pile_of_length[length])
    return 2 + (min(above, _PILES_ABOVE) - 1) * _SHORTFALLS + min(shortfall, _SHORTFALLS) - 1


@kernel
def _write_chains(rules: Struct, own: Struct, chains: Array, order: Array) -> None:
    """`order` gets the elements, from the one that gains most by a cell."""
    for element in range(ELEMENTS):
        chain = chains[element]
        chain.cells, chain.second, chain.points = two_longest(rules, own.layers[element] | own.layers[STAR])
        chain.openings, length = beside(chain.cells) & own.empty, popcount(chain.cells)
        chain.near = chain.openings | (beside(chain.openings) & own.empty)
        rise = rules.promise_of_length[min(length + 3, MAX_CELLS)] - rules.promise_of_length[length]
        chain.slope = rise / 3 + 1e-3 * length - 1e-6 * element
    for element in range(ELEMENTS):
        rank = 0
        for other in range(ELEMENTS):
            rank += chains[other].slope > chains[element].slope
        order[rank], chains[element].rank = element, rank


@kernel
def _touching_anchors(cells: Bitboard, openings: Bitboard) -> Bitboard:
    anchors = 0
    while cells:
        anchors |= openings >> lowest_bit(cells)
        cells &= cells - 1
    return anchors


@kernel
def _write_fit(rules: Struct, kind: int, empty: Bitboard, chains: Array, order: Array, fit: Struct) -> None:
    """It tries all anchors at once: each chain in turn keeps those that touch it, if any do."""
    fit.places, fit.gain, best = 0, 0.0, 0
    for turns in range(0 if kind == NOTHING else rules.kinds[kind].distinct_turns):
        face = rules.kinds[kind].faces[turns]
        anchors, gain, touched = fitting_anchors(face, empty), 0.0, 0
        fit.places += popcount(anchors)
        for rank in range(ELEMENTS if anchors else 0):
            element = order[rank]
            cells = face.layers[element] | face.layers[STAR]
            touching = anchors & _touching_anchors(cells, chains[element].openings)
            anchors = touching if touching else anchors
            gain += (touching != 0) * rules.element_cells[element, kind] * chains[element].slope
            touched |= (touching != 0) << element
        if gain > fit.gain:
            fit.gain, best = gain, touched
    for element in range(ELEMENTS):
        fit.added[element] = rules.element_cells[element, kind] if (best >> element) & 1 else 0


@kernel
def _cells_a_draw(rules: Struct, state: Struct, element: int) -> float:
    cells, each = 0, rules.element_cells[element]
    for kind in range(rules.piece_kinds):
        cells += np.int32(state.pieces[np.uint64(kind)]) * np.int32(each[np.uint64(kind)])  # type: ignore[assignment]
    return cells / max(1, state.pieces_left)


@kernel
def _cards_each(rules: Struct, state: Struct, length: int) -> int:
    """For each player, in the pile that a chain reaches, or else in the first."""
    cards, pile = 0, max(rules.pile_of_length[length], 0)
    for value in range(rules.card_values[pile]):
        cards += state.cards[pile, value]
    return _PLENTY if cards >= _PLENTY * rules.players else cards // rules.players


@kernel
def _mark_openings(empty: Bitboard, chains: Array, element: int, loose: Bitboard, sparse: Struct) -> None:
    once = twice = 0
    for other in range(ELEMENTS):
        theirs = chains[other].openings * (other != element and popcount(chains[other].cells) > 2)
        once, twice = once | theirs, twice | (once & theirs)
    openings, bridging = chains[element].openings, beside(loose)
    while openings:
        cell = openings & -openings
        openings ^= cell
        sides = popcount(beside(cell) & empty)
        corners = popcount(around(cell) & empty) - 1 - sides
        others = int((cell & once) != 0) + int((cell & twice) != 0)
        mark_triple(sparse, OPENING, 5 * sides + corners, others, (cell & bridging) != 0)


@kernel
def _mark_territory(roomy: Bitboard, chains: Array, element: int, level: int, loose: Bitboard, sparse: Struct) -> None:
    """The room near a chain, that of it which no better chain is as near to, and where one piece could serve two."""
    chain, claimed, others = chains[element], 0, 0
    for other in range(ELEMENTS):
        rival = chains[other]
        if rival.rank < chain.rank:
            claimed |= rival.openings | (rival.near & ~chain.openings)
        others |= rival.openings * (other != element)
    near = chain.near & roomy
    mark_pair(sparse, LEVEL_AND_NEAR, level, popcount(near))
    mark_pair(sparse, LEVEL_AND_TERRITORY, level, popcount(near & ~claimed))
    junctions = popcount(chain.openings & beside(others & roomy))
    mark_triple(sparse, RANK_AND_JUNCTIONS, chain.rank, junctions, popcount(beside(near) & loose))


@kernel
def _mark_gains(
    rules: Struct, length: int, supply: float, openings: int, at_hand: int, wait: int, sparse: Struct
) -> None:
    """`supply` is the cells of the element that the chain's space would get by chance."""
    reached = length
    for _ in range(_PILES_AHEAD):
        further = min(reached + rules.shortfall_of_length[reached], MAX_CELLS)
        if further == reached or further > length + _LACKING + 2:
            return
        gain = 2 * (rules.points_of_length[further] - rules.points_of_length[reached]) / rules.best_card
        lacking, reached = further - length, further
        mark_scaled_pair(sparse, GAIN_BY_SUPPLY, lacking - 1, int(0.9 + 0.85 * supply), gain)
        mark_scaled_pair(sparse, GAIN_BY_OPENINGS, lacking - 1, openings, gain)
        if lacking < at_hand + 4:
            mark_scaled_pair(sparse, GAIN_AT_HAND, lacking - at_hand + 4, wait, gain)


@kernel
def _mark_scarcity(rules: Struct, state: Struct, seat: int, chain: Struct, sparse: Struct) -> None:
    length = popcount(chain.cells)
    further = min(length + rules.shortfall_of_length[length], MAX_CELLS)
    cards, further_cards = _cards_each(rules, state, length), _cards_each(rules, state, further)
    if cards < _PLENTY:
        mark_pair(sparse, FEW_CARDS, seat, cards)
        mark_scaled_pair(sparse, SCARCE_POINTS, seat, cards, chain.points / rules.best_card)
    if further_cards < _PLENTY:
        gain = rules.points_of_length[further] - rules.points_of_length[length]
        mark_scaled_pair(sparse, SCARCE_GAIN, seat, further_cards, gain / rules.best_card)


@kernel
def _mark_elements(
    rules: Struct, state: Struct, seat: int, chains: Array, fits: Array, wait: int, stage: int, sparse: Struct
) -> None:
    own = state.seats[seat]
    empty, shared, unit = own.empty, shared_stars(own), 1 / rules.best_card
    roomy, alone = roomy_cells(empty) * (stage == 0), rules.points_of_length[1] * (not rules.longest_only)
    piece_size = 0.01  # Never 0, though the pile may be empty.
    for element in range(ELEMENTS):
        chains[element].cells_a_draw = _cells_a_draw(rules, state, element)
        piece_size += chains[element].cells_a_draw
    most_cells = piece_size * (state.pieces_left + SLOTS) / rules.players
    for element in range(ELEMENTS):
        chain, cells = chains[element], own.layers[element] | own.layers[STAR]
        length, openings, loose = popcount(chain.cells), chain.openings, cells & ~chain.cells
        level, bridged = _level(rules, length), popcount(flood(beside(openings) & loose, loose))
        space, extras, on_display = popcount(flood(openings & roomy, roomy)), extras_of(rules, own, element), 0
        for slot in range(SLOTS):
            on_display = max(on_display, fits[slot].added[element])
        _mark_openings(empty, chains, element, loose, sparse)
        _mark_territory(roomy, chains, element, level, loose, sparse)
        mark_amount(sparse, POINTS, (chain.points + popcount(cells & ~beside(cells)) * alone) * unit)
        mark_amount(sparse, LIKELY_POINTS, growth_promise(rules, chain.cells, shared, roomy, LIKELY_GROWTH) * unit)
        supply = min(space if length else popcount(roomy), most_cells) * chain.cells_a_draw / piece_size
        at_hand = on_display + fits[_HELD].added[element] + extras * (openings != 0)
        _mark_gains(rules, length, supply, popcount(openings & roomy), at_hand, wait, sparse)
        mark_pair(sparse, LEVEL_AND_ROOM, level, (popcount(roomy) + 2) // 4)
        mark_triple(sparse, LEVEL_AND_OPENINGS, level, popcount(openings & roomy), (openings & ~roomy) != 0)
        mark_pair(sparse, LEVEL_AND_SPACE, level, (space + 1) // 3)
        if chain.second:
            second = _level(rules, popcount(chain.second))
            mark_pair(sparse, SECOND_AND_OPENINGS, second, popcount(beside(chain.second) & empty))
        if bridged:
            mark_pair(sparse, BRIDGED, level, bridged - 1)
        if chain.cells & shared:
            mark_pair(sparse, UNSHARED, level, length - 1 - popcount(two_longest(rules, chain.cells & ~shared)[0]))
        if fits[_HELD].added[element]:
            mark_pair(sparse, LEVEL_AND_HELD, level, fits[_HELD].added[element] - 1)
        mark_triple(sparse, LEVEL_AND_DISPLAY, level, on_display, wait)
        shortfall = rules.shortfall_of_length[length] if openings else 0
        mark_triple(sparse, EXTRAS_AND_STAGE, extras, stage, shortfall * (shortfall < 3))
        mark_one(sparse, LOOSE_CELLS, popcount(loose & beside(roomy)))
        mark_amount(sparse, CELLS_A_DRAW, chain.cells_a_draw - 1)
        _mark_scarcity(rules, state, seat, chain, sparse)
        if rules.longest_only:
            mark_one(sparse, ONLY_LONGEST, chain.second != 0)
        end_part(sparse)


@kernel
def _mark_pieces(rules: Struct, state: Struct, own: Struct, fits: Array, wait: int, sparse: Struct) -> None:
    for number in range(_PIECES):
        is_held, fit = number == _HELD, fits[number]
        size, stars = size_and_stars(rules, own.held if is_held else state.display[number])
        if not size:
            continue
        rank = 0
        for slot in range(SLOTS):
            rank += fits[slot].gain > fit.gain or (fits[slot].gain == fit.gain and slot < number)
        places = min(fit.places, 2) + (fit.places > 4) + (fit.places > 12)
        mark_triple(sparse, RANK_AND_GAIN, _HELD if is_held else rank, wait, int(0.9 + 22 * fit.gain / rules.best_card))
        mark_triple(sparse, SIZE_AND_STARS, is_held, size - 1, stars)
        mark_triple(sparse, PLACES_AND_ROOM, is_held, places, popcount(own.empty) // 3)
        end_part(sparse)


@kernel
def _mark_line(empty: Bitboard, row: int, sparse: Struct) -> None:
    pattern = (empty >> (ROW * row)) & ((1 << MAX_SIDE) - 1)
    if pattern:
        mark_pair(sparse, LINE, min(row, MAX_SIDE - 1 - row), pattern)


@kernel
def _mark_room(rules: Struct, state: Struct, own: Struct, wait: int, stage: int, sparse: Struct) -> None:
    empty, roomy, columns = own.empty, roomy_cells(own.empty), transposed(own.empty)
    for line in range(MAX_SIDE if stage == 0 else 0):
        _mark_line(empty, line, sparse)
        _mark_line(columns, line, sparse)
    left = roomy * (stage == 0)
    while left:
        region = first_chain(left)
        left ^= region
        mark_one(sparse, REGION, popcount(region))
    mark_one(sparse, EMPTY_COUNT, popcount(empty))
    mark_pair(sparse, CRAMPED_AND_HOLES, popcount(empty & ~roomy), popcount(empty & ~beside(empty)))
    mark_amount(sparse, OUTLINE, shared_sides(rules.board ^ empty, empty) / 8)
    mark_one(sparse, STARS, popcount(own.layers[STAR]))
    mark_pair(sparse, WAIT_AND_STAGE, wait, stage)
    mark_one(sparse, PLAYERS, rules.players - 2)
    mark_one(sparse, PIECES_SHORT, (popcount(roomy) * rules.players // 4 - state.pieces_left) // rules.players + 2)
    end_part(sparse)


@kernel
def inputs(rules: Struct, state: Struct, seat: int, sparse: Struct) -> None:
    own, chains, order = state.seats[seat], local_array(ELEMENTS, _CHAIN), local_array(ELEMENTS, np.int64)
    stage = int(state.phase >= DEALING_SECOND) + int(state.phase >= DECLARING)
    wait, fits = seat - state.mover + rules.players * (seat < state.mover), local_array(_PIECES, _FIT)
    _write_chains(rules, own, chains, order)
    for number in range(_PIECES):
        kind = NOTHING if stage else own.held if number == _HELD else state.display[number]
        _write_fit(rules, kind, own.empty, chains, order, fits[number])
    _mark_elements(rules, state, seat, chains, fits, wait, stage, sparse)
    if stage == 0:
        _mark_pieces(rules, state, own, fits, wait, sparse)
    _mark_room(rules, state, own, wait, stage, sparse)
