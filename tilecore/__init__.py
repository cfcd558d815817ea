"""What all games share. Only the names in `__all__` are public."""

from tilecore.choices import Choice
from tilecore.contract import check_game
from tilecore.envs.adapters import Adapters
from tilecore.game import Game, Setup
from tilecore.hooks import CHANCE, OVER
from tilecore.jit import Array, Struct, kernel
from tilecore.records import Record, read_records
from tilecore.state import IllegalMove, State

__all__ = [
    "CHANCE",
    "OVER",
    "Adapters",
    "Array",
    "Choice",
    "Game",
    "IllegalMove",
    "Record",
    "Setup",
    "State",
    "Struct",
    "check_game",
    "kernel",
    "read_records",
]
