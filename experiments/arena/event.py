"""`Event`: all that another process needs in order to play a tournament's games."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cloudpickle

from agents.specs import parse
from experiments.arena.schedule import Schedule, bot_names
from experiments.games import game_class
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.loading.classes import load_class

_MAIN = "__main__"


@dataclass(frozen=True, kw_only=True)
class Event:
    game: str
    """As the user gave it."""
    game_name: str
    """As records and checkpoints give it. A game loaded from a file would have another name at another path."""
    arguments: dict[str, Any]
    specs: tuple[str, ...]
    schedule: Schedule
    move_seconds: float
    script_classes: bytes
    """Classes of the calling script or notebook, which no other process can import, pickled whole."""

    @classmethod
    def of(cls, name: str, game: Game, specs: Sequence[str], seed: int, move_seconds: float) -> "Event":
        schedule = Schedule(bot_names(specs), game.players, seed)
        named = [name.rpartition(":")[::2], *(pair for spec in specs for pair in parse(spec).classes)]
        classes = {class_name: load_class(_MAIN, class_name) for source, class_name in named if source == _MAIN}
        try:
            script_classes = cloudpickle.dumps(classes)
        except Exception as error:
            raise ValueError(f"cannot send {', '.join(classes)} to another process ({error}): use a file") from error
        return cls(
            game=name,
            game_name=game.name,
            arguments=compiled(game).arguments(),
            specs=tuple(specs),
            schedule=schedule,
            move_seconds=move_seconds,
            script_classes=script_classes,
        )

    def load_game(self) -> Game:
        """In a child process: take in the script's classes, and make the game."""
        vars(sys.modules[_MAIN]).update(cloudpickle.loads(self.script_classes))
        loaded = game_class(self.game)
        loaded.name = self.game_name
        return loaded(**self.arguments)
