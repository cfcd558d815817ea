"""Maori's flat observation. Seats come in playing order, starting with the observer."""

import numpy as np

from maori_env.engine.components import MARKET_SIDE, MARKET_SPACES
from maori_env.engine.layout import BERTHS, LAID_SYMBOLS, NOTHING, PHASES, SYMBOL_COUNT, SYMBOLS, TURNS
from maori_env.engine.rules import PASSING_ROUNDS
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import lowest_bit
from tilecore.jit.marks import dense_kernel
from tilecore.jit.shuffles import store_columns
from tilecore.jit.stack import as_record, assign, clear, layers, local_array
from tilecore.kernels.encoding import put, share, write_full_planes, write_plane, write_shares

_PALMS, _BOATS = SYMBOLS.index("palms"), SYMBOLS.index("boats")
_SMALL_BOAT = LAID_SYMBOLS
_SEAT_PLANES = LAID_SYMBOLS + 1
_PRINTED_PLANES = 2  # Water spaces, then the atoll.
_TILE = np.dtype([("symbols", np.float32, SYMBOL_COUNT)])  # A record is copied in whole vectors.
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
def _write_tile(rules: Struct, kind: int, out: Array, start: int) -> None:
    assign(as_record(out[np.uint64(start) :], _TILE), as_record(rules.symbols[np.uint8(kind - NOTHING)], _TILE))


@kernel
def _write_market(rules: Struct, state: Struct, out: Array, start: int) -> None:
    """A plane for each symbol, and then the gap's."""
    rows = local_array(MARKET_SPACES, np.int64)
    for space in range(MARKET_SPACES):
        rows[space] = state.market[space] - NOTHING
    store_columns(out, start, rules.symbols[:], rows)
    if state.gap != NOTHING:
        put(out, start + SYMBOL_COUNT * MARKET_SPACES + state.gap, 1.0)


@kernel
def _write_seat(rules: Struct, seat: Struct, out: Array, start: int) -> None:
    cells, boards = rules.cells, layers(seat.board)[:_PALMS]  # The board's first layers are those symbols.
    at = write_full_planes(out, start, boards, rules.height, rules.width)
    clear(out[at : start + _SEAT_PLANES * cells])
    laid = seat.board.laid
    while laid:
        bit, laid = lowest_bit(laid), laid & (laid - 1)
        symbols = rules.symbols[np.uint16(seat.tiles[bit] // TURNS - NOTHING)]
        put(out, at + rules.cell_of[bit], symbols[_PALMS])
        put(out, at + cells + rules.cell_of[bit], symbols[_BOATS])
    write_plane(out, start + _SMALL_BOAT * cells, seat.small_boat, rules.cell_of)


@dense_kernel
def observe(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    players, cells = rules.players, rules.cells
    market = (_PRINTED_PLANES + players * _SEAT_PLANES) * cells
    tiles = market + (SYMBOL_COUNT + 1) * MARKET_SPACES
    pile = tiles + (1 + players) * SYMBOL_COUNT
    status = write_shares(out, pile, state.pile, rules.counts, rules.kind_count)
    movers = status + BERTHS + PHASES
    counters = movers + 2 * players

    clear(out[status:])
    write_full_planes(out, 0, (rules.water, rules.atoll), rules.height, rules.width)
    for offset in range(players):
        number = seat + offset - (players if seat + offset >= players else 0)
        own = state.seats[number]
        _write_seat(rules, own, out, (_PRINTED_PLANES + offset * _SEAT_PLANES) * cells)
        _write_tile(rules, own.stored, out, tiles + (1 + offset) * SYMBOL_COUNT)
        put(out, movers + offset, number == state.mover)
        put(out, movers + players + offset, share(own.shells, rules.shells))

    _write_market(rules, state, out, market)
    _write_tile(rules, state.hand, out, tiles)

    if state.ship != NOTHING:
        put(out, status + state.ship, 1.0)
    put(out, status + BERTHS + state.phase, 1.0)
    put(out, counters, share(state.supply, rules.shells))
    put(out, counters + 1, share(min(state.passes, PASSING_ROUNDS * players), PASSING_ROUNDS * players))
    if state.turns_left != NOTHING:
        put(out, counters + 2, share(state.turns_left + 1, players))
