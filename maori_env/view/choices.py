"""Maori's moves as things to click, each with its price."""

import itertools

from maori_env.engine.actions import PASS, UNSTORE, berth_of, choice_of, sailing_action, steps_of, turns_and_space
from maori_env.engine.layout import BERTHS, BOATING, REMOVING, SAILING, STARTING
from maori_env.engine.rules import boating_price, laying_price, sailing_price
from maori_env.view import art
from maori_env.view.drawing import Plan, bit_of, small_boat_at, tile_at
from tilecore import Choice, State
from tilecore.compiled import compiled
from tilecore.drawing import svg
from tilecore.drawing.panels import counted, turn_name
from tilecore.jit import Array, kernel
from tilecore.state import run


@kernel
def _price(rulebook: Array, position: Array, action: int, bit: int) -> int:
    rules, state = rulebook[0], position[0]
    seat = state.seats[state.mover]
    if state.phase == SAILING:
        return sailing_price(rules, seat, action)
    return boating_price(rules, seat, bit) if state.phase == BOATING else laying_price(rules, seat, bit)


def _price_tag(state: State, action: int, bit: int = 0, free: str = "") -> str:
    price = run(_price, state, action, bit)
    return counted(price, "shell") if price else free


def _ship_at(plan: Plan, berth: int) -> str:
    box = plan.berth(berth)
    return svg.rect(box.inset(3), art.SEA, rx=6) + svg.at(*box.centre, art.SHIP, opacity=0.55)


def _voyage(state: State, plan: Plan, steps: int, actions: list[int]) -> Choice:
    """A berth, and what can be done from it. Each price is that of the whole move."""
    berth = (state.position["ship"].item() + steps) % BERTHS
    boxes = dict(enumerate(map(plan.market_space, compiled(state.game).rulebook[0]["facing"][berth].tolist())))
    boxes[UNSTORE] = plan.storages[state.player]
    moves = [
        Choice(state.game.action_name(action), boxes.get(choice_of(action)), _price_tag(state, action, free="free"))
        for action in actions
    ]
    fare = _price_tag(state, sailing_action(steps, PASS), free="free")
    return Choice(f"sail {steps}", plan.berth(berth), fare, _ship_at(plan, berth), moves)


def _on_board(state: State, plan: Plan, action: int, turns: int = 0) -> Choice:
    position, bit = state.position[0], bit_of(state.game, action)
    name, box = state.game.action_name(action), plan.boards[state.player].cell(bit)
    if position["phase"] == REMOVING:
        return Choice(name, box, preview=svg.at(*box.centre, art.LOST))
    preview = small_boat_at(box) if position["phase"] == BOATING else tile_at(box, state.game, position["hand"], turns)
    return Choice(name, box, _price_tag(state, action, bit), preview)


def _layings(state: State, plan: Plan, actions: list[int]) -> list[Choice]:
    rules, hand = compiled(state.game).rulebook[0], state.position["hand"].item()
    places = [action for action in actions if action != rules["store"]]
    offered = [
        Choice(
            turn_name(turns),
            preview=tile_at(plan.hand, state.game, hand, turns),
            then=[_on_board(state, plan, action, turns) for action in alike],
        )
        for turns, alike in itertools.groupby(places, lambda action: turns_and_space(action, int(rules["spaces"]))[0])
    ]
    if places != actions:
        storage = plan.storages[state.player]
        offered.append(Choice("store", storage, "store", tile_at(storage, state.game, hand)))
    return offered


def choices(state: State) -> list[Choice]:
    plan, phase, actions = Plan(state.game), state.position["phase"].item(), state.legal_actions().tolist()
    if phase == STARTING:
        berths = {state.game.action_name(action): berth_of(action) for action in actions}
        return [Choice(name, plan.berth(berth), preview=_ship_at(plan, berth)) for name, berth in berths.items()]
    if phase == SAILING:
        by_steps = itertools.groupby(actions, steps_of)
        return [_voyage(state, plan, steps, list(alike)) for steps, alike in by_steps]
    if phase in (REMOVING, BOATING):
        return [_on_board(state, plan, action) for action in actions]
    return _layings(state, plan, actions)
