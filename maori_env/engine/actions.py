"""The numbering of Maori's actions, and its decoders.

sail    (steps - 1) * CHOICES + choice, where a choice below UNSTORE is the depth to take
start   FIRST_START + berth
place   FIRST_PLACE + turns * spaces + space
store   rules.store
remove  rules.first_remove + space
boat    rules.first_boat + space
"""

from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import BERTHS
from tilecore.jit import Struct, jitable, kernel

UNSTORE, DISCARD, PASS = range(MARKET_SIDE, MARKET_SIDE + 3)
CHOICES = PASS + 1
FIRST_START = BERTHS * CHOICES
FIRST_PLACE = FIRST_START + BERTHS


@jitable
def sailing_action(steps: int, choice: int) -> int:
    return (steps - 1) * CHOICES + choice


@jitable
def is_sailing(action: int) -> bool:
    return action < FIRST_START


@jitable
def steps_of(action: int) -> int:
    return action // CHOICES + 1


@jitable
def choice_of(action: int) -> int:
    return action % CHOICES


@jitable
def berth_of(action: int) -> int:
    """Of a `start` action."""
    return action - FIRST_START


@jitable
def turns_and_space(action: int, spaces: int) -> tuple[int, int]:
    """Of a `place` action, on a board of that many water spaces."""
    turns, space = 0, action - FIRST_PLACE
    while space >= spaces:  # Nearly always no turn, and so cheaper than dividing.
        turns, space = turns + 1, space - spaces
    return turns, space


@kernel
def placement(rules: Struct, action: int) -> tuple[int, int]:
    """The turns and the bit of a `place` action."""
    turns, space = turns_and_space(action, rules.spaces)
    return turns, rules.bit_of[space]


@kernel
def removal_bit(rules: Struct, action: int) -> int:
    return rules.bit_of[action - rules.first_remove]


@kernel
def boating_bit(rules: Struct, action: int) -> int:
    return rules.bit_of[action - rules.first_boat]


@kernel
def is_opening(rules: Struct, action: int) -> bool:
    choice = choice_of(action)
    return is_sailing(action) and choice != PASS and (choice != DISCARD or rules.discards_laid)
