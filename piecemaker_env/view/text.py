"""A Piece Maker position as text."""

from piecemaker_env.engine.components import LETTERS
from piecemaker_env.engine.layout import NOTHING
from piecemaker_env.engine.notation import TASKS
from piecemaker_env.engine.tables import rows_of_kinds
from tilecore import State
from tilecore.compiled import component_data
from tilecore.drawing.text import board_grid, headline
from tilecore.jit import Struct
from tilecore.kernels.bitboards import ROW, bits_of

_KEY = "F fire, W water, T wood, E earth, * star. A piece's rows are divided by /"


def _board(seat: Struct, size: int) -> list[str]:
    letters = {bit: letter for letter, layer in zip(LETTERS, seat["layers"], strict=True) for bit in bits_of(layer)}
    return board_grid([[letters.get(ROW * row + column, ".") for column in range(size)] for row in range(size)])


def to_text(state: State) -> str:
    data, position = component_data(state.game), state.position[0]
    names = {NOTHING: "-", **{kind: "/".join(rows) for kind, rows in rows_of_kinds(data).items()}}
    display = "   ".join(f"{slot}: {names[kind]}" for slot, kind in enumerate(position["display"], 1))
    lines = [
        headline(state, TASKS.get(position["phase"], "")),
        f"Pile {position['pieces_left']}, in hand {names[position['hand']]}",
        f"Display   {display}",
    ]
    for number, seat in enumerate(position["seats"][: state.game.players]):
        extras = " ".join(names[kind] for kind in seat["extras"])
        lines += ["", f"Seat {number}: score {seat['points']}, Hold {names[seat['held']]}, Extra {extras}"]
        lines += _board(seat, data["board_size"])
    return "\n".join([*lines, "", _KEY])
