"""Piece Maker. Importing this package registers `PieceMaker-v0` and `PieceMaker-v1` with Gymnasium."""

from piecemaker_env.game import PieceMaker
from tilecore import Adapters

__all__ = ["PieceMaker", "openspiel_game", "pettingzoo_env", "sb3_env"]

_adapters = Adapters(PieceMaker)
_adapters.register("PieceMaker-v0")
_adapters.register("PieceMaker-v1", version=1)
sb3_env = _adapters.sb3_env
pettingzoo_env = _adapters.pettingzoo_env
openspiel_game = _adapters.openspiel_game
