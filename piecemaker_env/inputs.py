"""A seat's position as the value network sees it: one part for each element, and one for the room left."""

from piecemaker_env.board import fits, shared_sides
from piecemaker_env.features import cells_of, extras_of, roomy_cells, shared_stars, two_longest
from piecemaker_env.layout import DEALING_SECOND, DECLARING, ELEMENTS, MAX_CELLS, NOTHING, SLOTS, STAR
from tilecore.bits import BITS, beside, flood, popcount
from tilecore.jit import Struct, kernel
from tilecore.sheets import Numbering, end_part, mark_amount, mark_cells, mark_one

_LENGTHS, _FEW, _STAGES = 13, 7, 3
_inputs = Numbering()
# For each element
CELLS = _inputs.group(BITS)
OPENINGS = _inputs.group(BITS)
POINTS = _inputs.group(1)
ROOM = _inputs.group(MAX_CELLS + 1)
LENGTH_AND_OPENINGS = _inputs.group(_LENGTHS * _FEW)
LENGTH_AND_GAPS = _inputs.group(_LENGTHS * 3)
SECOND_AND_OPENINGS = _inputs.group(_LENGTHS * 4)
BRIDGED_LENGTH = _inputs.group(_LENGTHS)
LENGTH_AND_UNSHARED = _inputs.group(_LENGTHS * _LENGTHS)
HELD_CELLS = _inputs.group(5)
EXTRAS_AND_STAGE = _inputs.group(3 * _STAGES)
ON_DISPLAY = _inputs.group(2 * 5)
# For the whole board
EMPTY = _inputs.group(BITS)
EMPTY_COUNT = _inputs.group(MAX_CELLS + 1)
CRAMPED = _inputs.group(_FEW)
HOLES = _inputs.group(_FEW)
OUTLINE = _inputs.group(1)
STARS = _inputs.group(_FEW)
HELD = _inputs.group(2 * 3 * 6)
FITTING = _inputs.group(2 * (SLOTS + 1))
WAIT_AND_STAGE = _inputs.group(4 * _STAGES)
INPUT_COUNT = _inputs.count


@kernel
def _capped(count: int, size: int) -> int:
    return min(count, size - 1)


@kernel
def inputs(rules: Struct, state: Struct, seat: int, sheet: Struct) -> None:
    own = state.seats[seat]
    empty, stars, roomy = own.empty, own.layers[STAR], roomy_cells(own.empty)
    stage = int(state.phase >= DEALING_SECOND) + int(state.phase >= DECLARING)
    wait = seat - state.mover + rules.players * (seat < state.mover)
    held_fits = fits(rules, own.held, empty) and stage == 0
    shared = shared_stars(own)

    for element in range(ELEMENTS):
        cells = own.layers[element] | stars
        chain, second, points = two_longest(rules, cells)
        length, openings = _capped(popcount(chain), _LENGTHS), beside(chain) & empty
        unshared = two_longest(rules, chain & ~shared)[0] if chain & shared else chain
        bridged = flood(beside(openings) & cells & ~chain, cells)
        most_on_display = 0
        for slot in range(SLOTS):
            most_on_display = max(most_on_display, cells_of(rules, state.display[slot], element))
        mark_cells(sheet, CELLS, cells & beside(empty))
        mark_cells(sheet, OPENINGS, openings)
        mark_amount(sheet, POINTS, points / rules.best_card)
        mark_one(sheet, ROOM, popcount(roomy) * (stage == 0))
        mark_one(sheet, LENGTH_AND_OPENINGS, length * _FEW + _capped(popcount(openings & roomy), _FEW))
        mark_one(sheet, LENGTH_AND_GAPS, length * 3 + _capped(popcount(openings & ~roomy), 3))
        mark_one(
            sheet,
            SECOND_AND_OPENINGS,
            _capped(popcount(second), _LENGTHS) * 4 + _capped(popcount(beside(second) & empty), 4),
        )
        mark_one(sheet, BRIDGED_LENGTH, popcount(chain | bridged) * (bridged != 0))
        mark_one(sheet, LENGTH_AND_UNSHARED, length * _LENGTHS + _capped(popcount(unshared), _LENGTHS))
        mark_one(sheet, HELD_CELLS, cells_of(rules, own.held, element) * held_fits)
        mark_one(sheet, EXTRAS_AND_STAGE, extras_of(rules, own, element) * _STAGES + stage)
        mark_one(sheet, ON_DISPLAY, _capped(most_on_display, 5) * 2 + (wait == 0))
        end_part(sheet)

    fitting = held = 0
    for slot in range(SLOTS):
        fitting += fits(rules, state.display[slot], empty)
    if own.held != NOTHING:
        face = rules.kinds[own.held].faces[0]
        held = _capped(popcount(face.cells), 6) * 3 + _capped(popcount(face.layers[STAR]), 3)
    mark_cells(sheet, EMPTY, empty)
    mark_one(sheet, EMPTY_COUNT, popcount(empty))
    mark_one(sheet, CRAMPED, popcount(empty & ~roomy))
    mark_one(sheet, HOLES, popcount(empty & ~beside(empty)))
    mark_amount(sheet, OUTLINE, shared_sides(rules.board ^ empty, empty) / 8)
    mark_one(sheet, STARS, popcount(stars))
    mark_one(sheet, HELD, held * 2 + held_fits)
    mark_one(sheet, FITTING, fitting * 2 + (wait == 0))
    mark_one(sheet, WAIT_AND_STAGE, wait * _STAGES + stage)
    end_part(sheet)
