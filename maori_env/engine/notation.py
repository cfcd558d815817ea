"""The names of Maori's moves, and why one is refused."""

from maori_env.engine.actions import DISCARD, FIRST_PLACE, UNSTORE, choice_of, is_sailing, steps_of, turns_and_space
from maori_env.engine.components import MARKET_SIDE
from maori_env.engine.layout import (
    ADVANCED,
    BERTHS,
    BOATING,
    LAYING_STORED,
    LAYING_TAKEN,
    NOTHING,
    REMOVING,
    SAILING,
    STARTING,
    TURNS,
)
from maori_env.engine.rules import sailing_price
from tilecore import State
from tilecore.compiled import compiled
from tilecore.jit import Array, Struct, kernel
from tilecore.kernels.bitboards import bits_of, cell_name, placement_name
from tilecore.state import run

TASKS = {
    STARTING: "choose the ship's berth",
    SAILING: "sail",
    LAYING_TAKEN: "place or store the tile in hand",
    LAYING_STORED: "place the tile in hand",
    REMOVING: "remove a tile",
    BOATING: "move the small boat",
}


def action_names(rules: Struct) -> list[str]:
    choices = [*(f"take {depth}" for depth in range(MARKET_SIDE)), "unstore", "discard", "pass"]
    spaces = bits_of(rules["water"])
    return [
        *(f"sail {steps} {choice}" for steps in range(1, BERTHS + 1) for choice in choices),
        *(f"start {berth}" for berth in range(BERTHS)),
        *(placement_name(bit, turns) for turns in range(TURNS) for bit in spaces),
        "store",
        *(f"remove {cell_name(bit)}" for bit in spaces if rules["discards_laid"]),
        *(f"boat {cell_name(bit)}" for bit in spaces if rules["variant"] == ADVANCED),
    ]


@kernel
def _price_of_sailing(rulebook: Array, position: Array, action: int) -> int:
    state = position[0]
    return sailing_price(rulebook[0], state.seats[state.mover], action)


def _why_not_sail(state: State, action: int) -> str:
    rules, position = compiled(state.game).rulebook[0], state.position[0]
    seat = position["seats"][state.player]
    steps, choice = steps_of(action), choice_of(action)
    if (price := run(_price_of_sailing, state, action)) > seat["shells"]:
        return f"it costs {price} shells, and the player has {seat['shells']}"
    if choice == DISCARD and rules["discards_laid"]:
        return "no laid tile can be removed"
    if choice >= UNSTORE:
        return "the storage is empty" if seat["stored"] == NOTHING else "the stored tile cannot be placed"
    line = position["market"][rules["facing"][(position["ship"] + steps) % BERTHS, : choice + 1]]
    if rules["kinds"]["volcano"][line[line != NOTHING]].any():
        return "a volcano cannot be taken, nor can a tile behind one"
    return "that market space is empty" if line[-1] == NOTHING else "the tile can be neither placed nor stored"


def _why_not_place(state: State, action: int) -> str:
    rules, position = compiled(state.game).rulebook[0], state.position[0]
    seat = position["seats"][state.player]
    turns, space = turns_and_space(action, int(rules["spaces"]))
    if turns >= rules["kinds"][position["hand"]]["distinct_turns"]:
        return "a tile with palms cannot be turned, and of turns that look the same only the lowest is a move"
    if rules["bit_of"][space] in bits_of(seat["board"]["laid"]):
        return "that space is taken"
    return "land must meet land and water must meet water" + (
        ", within the small boat's reach" * bool(seat["small_boat"])
    )


def why_illegal(state: State, action: int) -> str:
    rules, phase = compiled(state.game).rulebook[0], state.position["phase"].item()
    if phase == SAILING and is_sailing(action):
        return _why_not_sail(state, action)
    if phase in (LAYING_TAKEN, LAYING_STORED) and FIRST_PLACE <= action < rules["store"]:
        return _why_not_place(state, action)
    if phase == LAYING_TAKEN and action == rules["store"]:
        return "the storage is full"
    if phase == REMOVING and rules["first_remove"] <= action < rules["first_boat"]:
        return "only a laid tile that is not under the small boat can be removed"
    if phase == BOATING and action >= rules["first_boat"]:
        return "the small boat goes only to a laid tile that the player can pay to reach"
    return f"seat {state.player} must now {TASKS[phase]}"
