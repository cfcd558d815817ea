"""Maori. Importing this package registers `Maori-v0` and `Maori-v1` with Gymnasium."""

from maori_env.game import Maori
from tilecore import Adapters

__all__ = ["Maori", "openspiel_game", "pettingzoo_env", "sb3_env"]

_adapters = Adapters(Maori)
_adapters.register("Maori-v0")
_adapters.register("Maori-v1", version=1)
sb3_env = _adapters.sb3_env
pettingzoo_env = _adapters.pettingzoo_env
openspiel_game = _adapters.openspiel_game
