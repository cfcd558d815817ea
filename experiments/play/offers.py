"""Every legal move as a `Choice`, whether or not the game has one for it."""

from collections.abc import Iterable

from tilecore import Choice, State


def moves_among(choices: Iterable[Choice]) -> list[Choice]:
    """The choices, with each step replaced by its moves."""
    return [move for choice in choices for move in choice.then or [choice]]


def offers(state: State) -> list[Choice]:
    choices = list(state.game.choices(state))
    offered = {move.name for move in moves_among(choices)}
    return choices + [Choice(move) for move in state.legal_moves() if move not in offered]
