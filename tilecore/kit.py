"""What the built-in games are made with, for a game of your own. `docs/kit.md` shows each part in use."""

from tilecore.compiled import component_data
from tilecore.formats.components import ComponentFormat, ComponentSource, Entry
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.stack import assign, clear, clone, local_array
from tilecore.kernels.bitboards import ROW, Bitboard, around, beside, flood
from tilecore.kernels.sparse import Numbering, end_part, mark_amount, mark_cells, mark_one, mark_pair
from tilecore.state import run

__all__ = [
    "ROW",
    "Bitboard",
    "ComponentFormat",
    "ComponentSource",
    "Entry",
    "Numbering",
    "around",
    "assign",
    "beside",
    "clear",
    "clone",
    "component_data",
    "end_part",
    "flood",
    "local_array",
    "lowest_bit",
    "mark_amount",
    "mark_cells",
    "mark_one",
    "mark_pair",
    "popcount",
    "run",
]
