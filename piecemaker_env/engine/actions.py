"""The numbering of Piece Maker's actions, and its decoders.

take     slot
unhold   UNHOLD
extra    FIRST_EXTRA + which single tile
hold     HOLD
declare  FIRST_DECLARE + element
place    FIRST_PLACE + turns * cells + cell
"""

from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import ELEMENTS, SLOTS
from tilecore.jit import Struct, jitable, kernel

UNHOLD = SLOTS
FIRST_EXTRA = UNHOLD + 1
HOLD = FIRST_EXTRA + SINGLES_EACH
FIRST_DECLARE = HOLD + 1
FIRST_PLACE = FIRST_DECLARE + ELEMENTS


@jitable
def extra_of(action: int) -> int:
    return action - FIRST_EXTRA


@jitable
def element_of(action: int) -> int:
    """Of a `declare` action."""
    return action - FIRST_DECLARE


@kernel
def is_opening(rules: Struct, action: int) -> bool:
    return action < HOLD


@kernel
def placement(rules: Struct, action: int) -> tuple[int, int]:
    """The turns and the anchor of a `place` action."""
    return rules.turns_of[action - FIRST_PLACE], rules.bit_of[action - FIRST_PLACE]
