"""Maori's flat observation. Seats come in playing order, starting with the observer."""

import numpy as np

from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import BERTHS, LAID_SYMBOLS, NOTHING, PHASES, SYMBOL_COUNT, TURNS
from maori_env.engine.rules import PASSING_ROUNDS
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.kernels.encoding import put, write_plane, write_shares

_SMALL_BOAT = LAID_SYMBOLS
_SEAT_PLANES = LAID_SYMBOLS + 1
_PRINTED_PLANES = 2  # Water spaces, then the atoll.
_COUNTERS = 3  # The supply, passes in a row, and turns left.


def observation_shapes(rules: Struct, rows: list[str]) -> dict[str, tuple[int, ...]]:
    players = int(rules["players"])
    return {
        "boards": (_PRINTED_PLANES + players * _SEAT_PLANES, len(rows), len(rows[0])),
        "market": (SYMBOL_COUNT + 1, MARKET_SIDE, MARKET_SIDE),
        "tiles": ((1 + players) * SYMBOL_COUNT,),
        "pile": (int(rules["kind_count"]),),
        "status": (BERTHS + PHASES + 2 * players + _COUNTERS,),
    }


@kernel
def _write_tile(rules: Struct, kind: int, out: Array, start: int, stride: int) -> None:
    if kind > NOTHING:
        for symbol in range(SYMBOL_COUNT):
            put(out, start + symbol * stride, rules.kinds[kind].symbols[0, symbol])


@kernel
def _write_seat(rules: Struct, seat: Struct, out: Array, start: int) -> None:
    laid, cells = seat.board.laid, rules.cells
    while laid:
        bit = lowest_bit(laid)
        laid &= laid - 1
        tile, first = np.uint16(seat.tiles[bit]), start + rules.cell_of[bit]
        symbols = rules.kinds[tile // TURNS].symbols[tile % TURNS]
        for symbol in range(LAID_SYMBOLS):
            put(out, first + symbol * cells, symbols[symbol])
    write_plane(out, start + _SMALL_BOAT * cells, seat.small_boat, rules.cell_of)


@kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players, cells, all_shells = rules.players, rules.cells, max(1, rules.shells)
    market = (_PRINTED_PLANES + players * _SEAT_PLANES) * cells
    tiles = market + (SYMBOL_COUNT + 1) * MARKET_SPACES
    pile = tiles + (1 + players) * SYMBOL_COUNT
    status = write_shares(out, pile, state.pile, rules.counts, rules.kind_count)
    movers = status + BERTHS + PHASES
    counters = movers + 2 * players

    write_plane(out, 0, rules.water, rules.cell_of)
    write_plane(out, cells, rules.atoll, rules.cell_of)
    for number in range(players):
        own, offset = state.seats[number], number - seat + (players if number < seat else 0)
        _write_seat(rules, own, out, (_PRINTED_PLANES + offset * _SEAT_PLANES) * cells)
        _write_tile(rules, own.stored, out, tiles + (1 + offset) * SYMBOL_COUNT, 1)
        put(out, movers + offset, number == state.mover)
        put(out, movers + players + offset, own.shells / all_shells)

    for space in range(MARKET_SPACES):
        _write_tile(rules, state.market[space], out, market + space, MARKET_SPACES)
    if state.gap != NOTHING:
        put(out, market + SYMBOL_COUNT * MARKET_SPACES + state.gap, 1.0)
    _write_tile(rules, state.hand, out, tiles, 1)

    if state.ship != NOTHING:
        put(out, status + state.ship, 1.0)
    put(out, status + BERTHS + state.phase, 1.0)
    put(out, counters, state.supply / all_shells)
    put(out, counters + 1, min(1.0, state.passes / (PASSING_ROUNDS * players)))
    put(out, counters + 2, (state.turns_left + 1) / players)
