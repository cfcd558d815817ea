"""Users' own bots, loaded from a module or a file."""

from collections.abc import Mapping, Sequence
from typing import Any

from agents.base import Agent, Rating
from tilecore import State
from tilecore.loading import load_class


class UserBot(Agent):
    """Gives a user's class the whole `Agent` interface. Its own attributes stay within reach."""

    def __init__(self, source: str, class_name: str, options: Mapping[str, str], seed: int | None) -> None:
        bot_class = load_class(source, class_name)
        if not callable(getattr(bot_class, "act", None)):
            raise ValueError(f"{source}:{class_name} has no act(state) method")
        try:
            self.bot = bot_class(**options)
        except Exception as error:
            raise ValueError(f"{source}:{class_name} failed to start: {type(error).__name__}: {error}") from error
        if seed is not None:
            self.reset(seed)

    def __getattr__(self, name: str) -> Any:
        if name == "bot" or name.startswith("__"):  # Copying and pickling ask before there is a bot.
            raise AttributeError(name)
        return getattr(self.bot, name)

    def reset(self, seed: int | None = None) -> None:
        if hasattr(self.bot, "reset"):
            self.bot.reset(seed)

    def act(self, state: State) -> int:
        self._check_turn(state)
        return _as_action(state, self.bot.act(state.copy()))

    def act_batch(self, states: Sequence[State]) -> list[int]:
        if not hasattr(self.bot, "act_batch"):
            return super().act_batch(states)
        moves = self.bot.act_batch([state.copy() for state in states])
        return [_as_action(state, move) for state, move in zip(states, moves, strict=True)]

    def analyse(self, state: State) -> dict[int, Rating]:
        """All the weight goes to the move that the bot plays."""
        chosen = self.act(state)
        return {action: Rating(float(action == chosen), 0.0) for action in state.legal_actions().tolist()}


def _as_action(state: State, move: Any) -> int:
    trial = state.copy()
    trial.play(move)
    return trial._history[-1]
