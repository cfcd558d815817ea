"""What the mover and the next player would take from the market, as a rough guess.

A tile's *appeal* is what it would bring, where passing brings 0. The guess only picks the moves that the value
network tries first, and the tiles that are described to it. What they are worth, it learns.
"""

from typing import TypeAlias

import numpy as np

from maori_env.encoding.needs import SURVEY, turns_left, write_survey
from maori_env.encoding.shapes import EAST, NORTH, SOUTH, WEST, WREATH_EAST, WREATH_WEST, Shapes
from maori_env.engine.actions import DISCARD, UNSTORE, choice_of, steps_of
from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import BERTHS, NOTHING, SAILING
from maori_env.engine.rules import free_steps
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.jit.stack import local_array, local_record

NO_SPACE = MARKET_SPACES
_APPEALS = NO_SPACE + 1
MARKET = np.dtype([("shapes", np.int64, MARKET_SPACES), ("volcanoes", np.int64)], align=True)
FORESIGHT = np.dtype(
    [
        ("appeals", np.float32, _APPEALS),  # To the mover. That of `NO_SPACE` is 0.
        ("furthest", np.int64),  # The most steps that it would pay for.
        ("replies", np.int64, BERTHS + 1),  # After that many steps: the next player's best take,
        ("fallbacks", np.int64, BERTHS + 1),  # and its best of another tile.
        ("spite", np.float64),  # What its gain counts against the mover.
        ("rival", np.int64),
        ("turns", np.int64),
        ("survey", SURVEY),
    ],
    align=True,
)

Take: TypeAlias = int
"""A tile's appeal less its price, its space and its price, packed so that the better take is the greater number."""
_BYTE, _GAIN_STEPS = 8, 64

# These were fitted to the choices of `champion:version=1,sims=0`. An `_EARLY_` one fades out over the last turns.
_PRICE, _SHELL, _BOAT, _EARLY_BOAT, _TURN, _EARLY_SPACE = 0.8, 0.64, 0.89, 1.43, 0.67, 0.34
_PALM, _OPEN_PALM, _OPEN_HUT, _OPENING, _RISK, _RISK_A_NEED = 0.41, 0.46, 0.8, 1.07, 1.35, 0.13
_HALF_WREATH, _WHOLE_WREATH, _SPOILED_WREATH, _RESCUE, _EXTENDING = 1.46, 2.92, 2.03, 0.05, 0.3
_STORED_PALM, _STORED_HALF, _UNSTORING, _DISCARDING, _SPITE = 0.28, 1.29, 0.98, 0.1, 0.62

_CHEAP, _MOST_FARE, _PATIENT_TURNS, _USELESS = 2, 3, 6, -6.0
_HORIZON = 2 * BERTHS + 1  # In steps from the ship.
_LAND, _WREATH = NORTH | EAST | SOUTH | WEST, WREATH_EAST | WREATH_WEST
_ONE_SHELL = (-round(_PRICE * _GAIN_STEPS) << (2 * _BYTE)) + 1
_NO_TAKE = NO_SPACE << _BYTE


@kernel
def _take(space: int, appeal: float, price: int) -> Take:
    return (int(appeal * _GAIN_STEPS) << (2 * _BYTE)) + (space << _BYTE) + price * _ONE_SHELL


@kernel
def gain_of(take: Take) -> float:
    return (take >> (2 * _BYTE)) / _GAIN_STEPS


@kernel
def space_of(take: Take) -> int:
    return (take >> _BYTE) & 0xFF


@kernel
def price_of(take: Take) -> int:
    return take & 0xFF


@kernel
def write_market(rules: Struct, state: Struct, market: Struct) -> None:
    volcanoes = 0
    for space in range(MARKET_SPACES):
        kind = state.market[space]
        market.shapes[space] = shapes = rules.shapes[np.uint64(max(kind, 0))] * (kind != NOTHING)
        volcanoes |= ((shapes == 0) & (kind != NOTHING)) << space
    market.volcanoes = volcanoes


@kernel
def spaces_with(market: Struct, wanted: Shapes) -> int:
    """A bit for each market space whose tile has a wanted shape."""
    spaces = 0
    for space in range(MARKET_SPACES):
        spaces |= (1 << space) if market.shapes[space] & wanted else 0
    return spaces


@kernel
def depth_in_sight(market: Struct, line: Array, most: int) -> int:
    """How many spaces of a berth's line, up to `most`, come before any volcano."""
    for depth in range(min(MARKET_SIDE, most) if market.volcanoes else 0):
        if (market.volcanoes >> line[depth]) & 1:
            return depth
    return min(MARKET_SIDE, most)


@kernel
def _patience(turns: int) -> float:
    """It falls from 1 to 0 over the last turns."""
    return min(turns - 1, _PATIENT_TURNS) / _PATIENT_TURNS


@kernel
def _cargo(tile: Struct, patience: float) -> float:
    """What any tile brings once it is laid, less the use of a space."""
    return _SHELL * tile.shells + (_BOAT + _EARLY_BOAT * patience) * tile.boats + _TURN - _EARLY_SPACE * patience


@kernel
def _appeal_apart(survey: Struct, tile: Struct, shapes: Shapes, patience: float) -> float:
    half = _HALF_WREATH * patience * ((shapes & _WREATH) != 0)
    if shapes & ~_LAND:
        return _PALM * tile.palms * (1 + tile.hut) + half
    promise = _OPEN_PALM * tile.palms * (1 + tile.hut) + _OPEN_HUT * tile.hut + _OPENING
    return patience * promise + half - _RISK - _RISK_A_NEED * survey.count


@kernel
def _appeal_at(need: Struct, tile: Struct, shapes: Shapes, patience: float) -> float:
    palms = 2 * tile.palms if need.has_hut else tile.palms + tile.hut * (tile.palms + need.palms)
    if need.halves:
        wreath = _WHOLE_WREATH if shapes & need.closers else -_SPOILED_WREATH * patience
    else:
        wreath = _HALF_WREATH * patience * ((shapes & _WREATH) != 0)
    if not need.islands and not shapes & ~_LAND:
        return wreath + _OPEN_PALM * palms * patience - _RISK
    if shapes & need.enders:
        return wreath + _PALM * palms + _RESCUE * need.stake
    return wreath + _OPEN_PALM * palms * patience - _EXTENDING


@kernel
def _appeal_in_store(tile: Struct, shapes: Shapes, patience: float) -> float:
    worth = _STORED_PALM * tile.palms * (1 + tile.hut) + _STORED_HALF * ((shapes & _WREATH) != 0)
    return worth * patience


@kernel
def write_appeals(
    rules: Struct, state: Struct, market: Struct, seat: Struct, survey: Struct, turns: int, out: Array
) -> None:
    patience, can_store = _patience(turns), seat.stored == NOTHING
    for space in range(MARKET_SPACES):
        tile, shapes = rules.kinds[np.uint64(max(state.market[space], 0))], market.shapes[space]
        laid = _appeal_apart(survey, tile, shapes, patience) + _cargo(tile, patience)
        stored = _appeal_in_store(tile, shapes, patience) if can_store and shapes else _USELESS
        out[space] = max(laid if shapes & survey.starting else _USELESS, stored)
    out[NO_SPACE] = 0
    for index in range(survey.count):
        need = survey.needs[index]
        spaces = spaces_with(market, need.fillers & (survey.joining | survey.closing))
        while spaces:
            space, spaces = np.uint64(lowest_bit(spaces)), spaces & (spaces - 1)  # type: ignore[assignment]
            tile = rules.kinds[np.uint64(state.market[space])]
            out[space] = max(
                out[space], _appeal_at(need, tile, market.shapes[space], patience) + _cargo(tile, patience)
            )


@kernel
def best_between(
    rules: Struct, state: Struct, market: Struct, appeals: Array, shells: int, first: int, stop: int
) -> float:
    """The most that a cheap take would bring, so many steps from the ship."""
    best = 0.0
    for steps in range(first, stop):
        line = rules.facing[(state.ship + steps) & (BERTHS - 1)]
        for depth in range(depth_in_sight(market, line, min(shells, _CHEAP) + 1)):
            best = max(best, appeals[np.uint64(line[depth])] - _PRICE * depth)
    return best


@kernel
def _write_replies(rules: Struct, state: Struct, market: Struct, rival: Struct, appeals: Array, sight: Struct) -> None:
    free, lines = free_steps(rules, rival), local_array(_HORIZON, np.int64)
    furthest = min(BERTHS, free + min(rival.shells, _MOST_FARE))
    for steps in range(2, sight.furthest + furthest + 1):
        line, best = rules.facing[(state.ship + steps) & (BERTHS - 1)], _NO_TAKE
        for depth in range(depth_in_sight(market, line, rival.shells + 1)):
            best = max(best, _take(line[depth], appeals[np.uint64(line[depth])], depth))
        lines[steps] = best
    for ship in range(1, sight.furthest + 1):
        best = fallback = _NO_TAKE
        for steps in range(1, furthest + 1):
            take = lines[np.uint64(ship + steps)] + max(0, steps - free) * _ONE_SHELL
            take = take if price_of(take) <= rival.shells else _NO_TAKE
            fallback = fallback if space_of(take) == space_of(best) else max(fallback, min(best, take))
            best = max(best, take)
        sight.replies[ship], sight.fallbacks[ship] = best, fallback


@kernel
def foresee(rules: Struct, state: Struct, market: Struct, seat: int, survey: Struct, sight: Struct) -> None:
    """Fill a `FORESIGHT` for the seat that sails next."""
    sight.rival = seat + 1 if seat + 1 < rules.players else 0
    own, rival, theirs = state.seats[seat], state.seats[sight.rival], local_array(_APPEALS, np.float32)
    sight.turns = turns_left(rules, state, sight.rival, 1)
    sight.spite = _SPITE * (sight.turns > 0) / (rules.players - 1)
    sight.furthest = min(BERTHS, free_steps(rules, own) + min(own.shells, _MOST_FARE))
    write_survey(rules, rival, sight.survey)
    write_appeals(rules, state, market, own, survey, turns_left(rules, state, seat, 0), sight.appeals)
    write_appeals(rules, state, market, rival, sight.survey, sight.turns, theirs)
    _write_replies(rules, state, market, rival, theirs, sight)


@kernel
def _reply(sight: Struct, steps: int, space: int) -> Take:
    best = sight.replies[np.uint64(steps)]
    return sight.fallbacks[np.uint64(steps)] if space_of(best) == space else best


@kernel
def likely_takes(rules: Struct, state: Struct, market: Struct, own: Struct, sight: Struct) -> tuple[Take, Take, Take]:
    """The mover's likely take, its best of another tile, and the next player's reply."""
    free, best, second = free_steps(rules, own), -np.inf, -np.inf
    first = runner_up = reply = _NO_TAKE
    for steps in range(1, sight.furthest + 1):
        line, fare = rules.facing[(state.ship + steps) & (BERTHS - 1)], max(0, steps - free)
        for depth in range(
            -1 if fare == 0 else 0, depth_in_sight(market, line, own.shells - fare + 1)
        ):  # At -1 it passes.
            space = line[depth] if depth >= 0 else NO_SPACE
            take = _take(space, sight.appeals[np.uint64(space)], fare + max(0, depth))
            answer = _reply(sight, steps, space)
            lead = gain_of(take) - sight.spite * gain_of(answer)
            if lead > best:
                if space != space_of(first):
                    second, runner_up = best, first
                best, first, reply = lead, take, answer
            elif lead > second and space != space_of(first):
                second, runner_up = lead, take
    return first, runner_up, reply


@kernel
def _stored_appeal(rules: Struct, own: Struct, survey: Struct, patience: float) -> float:
    tile, shapes = rules.kinds[own.stored], rules.shapes[own.stored]
    best = _appeal_apart(survey, tile, shapes, patience) if shapes & survey.starting else _USELESS
    for index in range(survey.count):
        if shapes & survey.needs[index].fillers:
            best = max(best, _appeal_at(survey.needs[index], tile, shapes, patience))
    return best + _cargo(tile, patience)


@kernel
def guesses(rules: Struct, state: Struct, actions: Array, out: Array) -> bool:
    if state.phase != SAILING:
        return False
    own, market, survey, sight = (
        state.seats[state.mover],
        local_record(MARKET),
        local_record(SURVEY),
        local_record(FORESIGHT),
    )
    write_market(rules, state, market)
    write_survey(rules, own, survey)
    foresee(rules, state, market, state.mover, survey, sight)
    free, patience = free_steps(rules, own), _patience(turns_left(rules, state, state.mover, 0))
    stored = 0.0 if own.stored == NOTHING else _stored_appeal(rules, own, survey, patience)
    for index in range(len(actions)):
        steps, choice, space = steps_of(actions[index]), choice_of(actions[index]), NO_SPACE
        if choice < UNSTORE:
            space = rules.facing[(state.ship + steps) & (BERTHS - 1), choice]
            gain = sight.appeals[space] - _PRICE * choice
        else:
            gain = stored - _UNSTORING if choice == UNSTORE else _DISCARDING * (choice == DISCARD)
        reply = gain_of(_reply(sight, min(steps, sight.furthest), space))
        out[index] = gain - _PRICE * max(0, steps - free) - sight.spite * reply
    return True
