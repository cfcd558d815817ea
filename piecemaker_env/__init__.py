"""Piece Maker. Importing this package registers `PieceMaker-v0` with Gymnasium."""

from piecemaker_env.game import PieceMaker
from tilecore import Adapters

__all__ = ["PieceMaker", "sb3_env"]

_adapters = Adapters(PieceMaker)
_adapters.register("PieceMaker-v0")
sb3_env = _adapters.sb3_env
