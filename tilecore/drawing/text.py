"""Pieces of the games' text rendering."""

from tilecore.kernels.bitboards import COLUMNS
from tilecore.kernels.hooks import CHANCE
from tilecore.state import State


def headline(state: State, task: str) -> str:
    """Who is to move and what they must do, or who has won."""
    if state.is_over:
        return "Game over. Won by " + " and ".join(f"seat {seat}" for seat in state.winners())
    return "Chance to play" if state.player == CHANCE else f"Seat {state.player} to {task}"


def grid(rows: list[list[str]]) -> list[str]:
    """Cells centred in columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [" ".join(cell.center(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in rows]


def board_grid(rows: list[list[str]]) -> list[str]:
    """Cells under their columns' letters and beside their rows' numbers."""
    return grid([["", *COLUMNS[: len(rows[0])]], *([str(number), *row] for number, row in enumerate(rows, 1))])
