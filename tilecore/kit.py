"""What the built-in games are made with, for a game of your own. `docs/kit.md` shows each part in use."""

from tilecore.formats.components import ComponentFormat, ComponentSet, ComponentSource, Rows
from tilecore.formats.schema import AtMost, Between
from tilecore.jit.bits import lowest_bit, popcount
from tilecore.jit.marks import dense_kernel
from tilecore.jit.stack import assign, clear, clone, local_array
from tilecore.kernels.bitboards import ROW, Bitboard, around, beside, flood
from tilecore.kernels.sparse import Numbering, end_part, mark_amount, mark_cells, mark_one, mark_pair
from tilecore.state import run

__all__ = [
    "ROW",
    "AtMost",
    "Between",
    "Bitboard",
    "ComponentFormat",
    "ComponentSet",
    "ComponentSource",
    "Numbering",
    "Rows",
    "around",
    "assign",
    "beside",
    "clear",
    "clone",
    "dense_kernel",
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
