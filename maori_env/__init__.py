"""Maori. Importing this package registers `Maori-v0` with Gymnasium."""

from maori_env.game import Maori
from tilecore import Adapters

__all__ = ["Maori", "sb3_env"]

_adapters = Adapters(Maori)
_adapters.register("Maori-v0")
sb3_env = _adapters.sb3_env
