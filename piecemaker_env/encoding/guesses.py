"""Which placements the value network tries first. What they are worth, it learns."""

import numpy as np

from piecemaker_env.encoding.measures import roomy_cells, two_longest
from piecemaker_env.engine.actions import HOLD, placement
from piecemaker_env.engine.layout import ELEMENTS, MAX_CELLS, NOTHING, STAR
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.bits import popcount
from tilecore.jit.stack import local_array
from tilecore.kernels.bitboards import ROW, Bitboard, beside, flood

# Beside a chain's promise. These were fitted to a trained network's values of every placement.
_OPENING, _INNER_SIDE = 0.166, 0.089
_MOST_OPENINGS, _AHEAD, _AMPLE_ROOM = 6, 3, 20


@kernel
def _chain_guess(rules: Struct, chain: Bitboard, roomy: Bitboard, opening: float) -> float:
    length = popcount(chain)
    now, later = rules.promise_of_length[length], rules.promise_of_length[min(length + _AHEAD, MAX_CELLS)]
    return now + opening * (later - now) * min(popcount(beside(chain) & roomy), _MOST_OPENINGS)


@kernel
def guesses(rules: Struct, state: Struct, actions: Array, out: Array) -> bool:
    """Longer chains, openings for them to grow by, and room that stays in one piece. `hold` comes second."""
    if state.hand == NOTHING:
        return False
    own, chains, best = state.seats[state.mover], local_array(ELEMENTS, np.int64), -np.inf
    opening, inner_side = _OPENING * min(1.0, popcount(own.empty) / _AMPLE_ROOM), _INNER_SIDE * rules.best_card
    for element in range(ELEMENTS):
        chains[element] = two_longest(rules, own.layers[element] | own.layers[STAR])[0]
    placements = len(actions) - (actions[-1] == HOLD)
    for index in range(placements):
        turns, bit = placement(rules, actions[index])
        face = rules.kinds[state.hand].faces[turns]
        left = own.empty & ~(face.cells << bit)
        roomy, guess = roomy_cells(left), inner_side * (popcount(left & (left >> 1)) + popcount(left & (left >> ROW)))
        for element in range(ELEMENTS):
            chain, new = chains[element], (face.layers[element] | face.layers[STAR]) << bit
            if beside(chain) & new:
                chain = flood(chain, new | own.layers[element] | own.layers[STAR])
            guess += _chain_guess(rules, chain, roomy, opening)
        out[index] = guess
        best = max(best, out[index])
    if placements < len(actions):
        out[placements] = np.nextafter(np.float32(best), np.float32(-np.inf)) if placements else 0
    return True
