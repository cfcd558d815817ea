"""The names of Piece Maker's moves, and why one is refused."""

from typing import Any

from piecemaker_env.engine.actions import FIRST_EXTRA, FIRST_PLACE, HOLD, UNHOLD
from piecemaker_env.engine.components import SINGLES_EACH
from piecemaker_env.engine.layout import (
    CHOOSING,
    CHOOSING_EXTRA,
    DECLARING,
    ELEMENT_NAMES,
    LAYING_EXTRA,
    LAYING_HELD,
    LAYING_TAKEN,
    NOTHING,
    SLOTS,
    TURNS,
)
from tilecore import State
from tilecore.compiled import compiled
from tilecore.jit import Struct
from tilecore.kernels.bitboards import bits_of, placement_name

TASKS = {
    CHOOSING: "pick up a piece",
    LAYING_TAKEN: "place or hold the piece in hand",
    LAYING_HELD: "place the piece in hand",
    CHOOSING_EXTRA: "pick up a single tile",
    LAYING_EXTRA: "place the single tile in hand",
    DECLARING: "declare a star",
}


def action_names(rules: Struct) -> list[str]:
    return [
        *(f"take {slot + 1}" for slot in range(SLOTS)),
        "unhold",
        *(f"extra {number + 1}" for number in range(SINGLES_EACH)),
        "hold",
        *(f"declare {element}" for element in ELEMENT_NAMES),
        *(placement_name(bit, turns) for turns in range(TURNS) for bit in bits_of(rules["board"])),
    ]


def outcome_names(data: dict[str, Any]) -> list[list[str]]:
    return [
        [f"draw {kind}" for kind in range(len(data["pieces"]))],
        [f"deal {kind}" for kind in range(len(data["singles"]))],
        *([f"card {card['points']}" for card in pile["cards"]] for pile in data["piles"]),
    ]


def why_illegal(state: State, action: int) -> str:
    rules, position = compiled(state.game).rulebook[0], state.position[0]
    phase = position["phase"]
    if phase == CHOOSING and action < UNHOLD:
        return (
            "that slot is empty"
            if position["display"][action] == NOTHING
            else "the piece does not fit, and Hold is full"
        )
    if phase == CHOOSING and action == UNHOLD:
        return "Hold is empty" if position["seats"][state.player]["held"] == NOTHING else "the held piece does not fit"
    if phase == CHOOSING_EXTRA and FIRST_EXTRA <= action < HOLD:
        return "that single tile is already laid"
    if phase == LAYING_TAKEN and action == HOLD:
        return "Hold is full"
    if position["hand"] != NOTHING and action >= FIRST_PLACE:
        if rules["turns_of"][action - FIRST_PLACE] >= rules["kinds"][position["hand"]]["distinct_turns"]:
            return "of turns that look the same, only the lowest is a move"
        return "every cell of the piece must lie on an empty cell of the board"
    return f"seat {state.player} must now {TASKS[phase]}"
