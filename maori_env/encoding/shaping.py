"""The potential behind Maori's `shaped` reward."""

from maori_env.encoding.greedy import COMPLETE_PALM, SHELL, board_worth
from tilecore.jit import Struct, kernel


@kernel
def forecast(rules: Struct, state: Struct, seat: int) -> float:
    """Greedy's worth, in points."""
    own = state.seats[seat]
    return (board_worth(rules, own.board) + SHELL * own.shells) / COMPLETE_PALM
