"""What the reviewing bot's prospects say of a decision, and of a whole game."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from agents.assessing import Prospects
from tilecore import Record, State
from tilecore.jit import Array

SMALLEST_MISTAKE = 0.005


class Decision(NamedTuple):
    """A move beside the best one. The figures are the mover's."""

    record: int
    """Which of the file's records, counting from 1."""
    place: int
    """The move's index in `moves`."""
    seat: int
    bot: str
    move: str
    best: str
    win_chance: float
    """After the move."""
    margin: float
    loss: float
    margin_loss: float


def _row(prospects: Prospects, action: int) -> int:
    return prospects.actions.tolist().index(action)


def judge(state: State, prospects: Prospects, action: int, record: int = 1, place: int = 0, bot: str = "") -> Decision:
    row = _row(prospects, action)
    chances, margins = prospects.chances[:, state.player].tolist(), prospects.margins[:, state.player].tolist()
    return Decision(
        record,
        place,
        state.player,
        bot,
        move=state.game.action_name(action),
        best=state.game.action_name(prospects.actions[0]),
        win_chance=chances[row],
        margin=margins[row],
        loss=chances[0] - chances[row],
        margin_loss=max(0.0, margins[0] - margins[row]),
    )


def worst_first(decisions: Sequence[Decision]) -> list[Decision]:
    """Those that are worth calling mistakes."""
    return sorted((one for one in decisions if one.loss >= SMALLEST_MISTAKE), key=lambda one: -one.loss)


class Account(NamedTuple):
    """How a seat's chance of winning went from `start` to `end`. The parts between them add up to the change."""

    start: float
    own_moves: float
    others_moves: float
    luck: float
    revision: float
    """The reviewing bot's change of opinion from one decision to the next, where nothing was drawn."""
    end: float


@dataclass(frozen=True)
class Review:
    """A game's decisions. Each array has a row for each of them, and a column for each seat's chance of winning."""

    number: int
    record: Record
    last: State
    decisions: list[Decision]
    before: Array
    """With the best move. It has one more row, for the last position."""
    after: Array
    """With the move that was played."""
    luck: Array
    """The change from there to the next row of `before`, if chance moved between them."""

    @classmethod
    def of(cls, number: int, record: Record, states: Sequence[State], found: dict[int, Prospects]) -> "Review":
        """`found` has the prospects of each of the `states` with a player to move, by its index."""
        last, game = states[-1], states[-1].game
        places = [place for place in found if place < len(record.moves)]
        before, after = np.empty((len(places) + 1, game.players)), np.empty((len(places), game.players))
        decisions = []
        for turn, place in enumerate(places):
            state, prospects, action = states[place], found[place], game.parse_action(record.moves[place])
            decisions.append(judge(state, prospects, action, number, place, record.bots[state.player]))
            before[turn], after[turn] = prospects.chances[[0, _row(prospects, action)]]
        if last.is_over:
            before[-1] = np.isin(range(game.players), last.winners()) / len(last.winners())
        elif last.player >= 0:
            before[-1] = found[len(record.moves)].chances[0]
        else:  # It stops part-way through the draws, and only a decision can be assessed.
            before[-1] = after[-1] if places else 1 / game.players
        has_draws = np.diff([*places, len(record.moves)]) > 1
        return cls(number, record, last, decisions, before, after, (before[1:] - after) * has_draws[:, None])

    def account(self, seat: int) -> Account:
        is_own = np.array([decision.seat == seat for decision in self.decisions], bool)
        before, after, luck = self.before[:, seat], self.after[:, seat], self.luck[:, seat].sum()
        by_moves, between = after - before[:-1], (before[1:] - after).sum()
        parts = before[0], by_moves[is_own].sum(), by_moves[~is_own].sum(), luck, between - luck, before[-1]
        return Account(*map(float, parts))
