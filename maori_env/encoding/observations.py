"""Maori's flat observation. Seats come in playing order, starting with the observer."""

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
    if kind != NOTHING:
        for symbol in range(SYMBOL_COUNT):
            put(out, start + symbol * stride, rules.kinds[kind].symbols[0, symbol])


@kernel
def _write_seat(rules: Struct, seat: Struct, out: Array, start: int) -> None:
    laid, cells = seat.board.laid, rules.cells
    while laid:
        bit = lowest_bit(laid)
        laid &= laid - 1
        tile, first = seat.tiles[bit], start + rules.cell_of[bit]
        symbols = rules.kinds[tile // TURNS].symbols[tile % TURNS]
        for symbol in range(LAID_SYMBOLS):
            put(out, first + symbol * cells, symbols[symbol])
    write_plane(out, start + _SMALL_BOAT * cells, seat.small_boat, rules.cell_of)


@kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players = rules.players
    write_plane(out, 0, rules.water, rules.cell_of)
    write_plane(out, rules.cells, rules.atoll, rules.cell_of)
    at = _PRINTED_PLANES * rules.cells
    for offset in range(players):
        _write_seat(rules, state.seats[(seat + offset) % players], out, at)
        at += _SEAT_PLANES * rules.cells

    for space in range(MARKET_SPACES):
        _write_tile(rules, state.market[space], out, at + space, MARKET_SPACES)
    at += SYMBOL_COUNT * MARKET_SPACES
    if state.gap != NOTHING:
        out[at + state.gap] = 1
    at += MARKET_SPACES

    _write_tile(rules, state.hand, out, at, 1)
    for offset in range(players):
        _write_tile(rules, state.seats[(seat + offset) % players].stored, out, at + (1 + offset) * SYMBOL_COUNT, 1)
    at += (1 + players) * SYMBOL_COUNT

    at = write_shares(out, at, state.pile, rules.counts, rules.kind_count)

    if state.ship != NOTHING:
        out[at + state.ship] = 1
    out[at + BERTHS + state.phase] = 1
    at += BERTHS + PHASES
    out[at + (state.mover - seat) % players] = 1
    for offset in range(players):
        out[at + players + offset] = state.seats[(seat + offset) % players].shells / max(1, rules.shells)
    at += 2 * players
    out[at] = state.supply / max(1, rules.shells)
    out[at + 1] = min(1.0, state.passes / (PASSING_ROUNDS * players))
    out[at + 2] = (state.turns_left + 1) / players
