"""Self-play that teaches the value network the differences between moves.

One TD error holds far more luck than a good move differs from the next best by. So at each position the best few
moves get a round of the rollout search, and what they gain alike is mostly left out of their targets. This is
differential training (Bertsekas, 1997).
"""

import numpy as np

from agents.value.learning import deal_on, play_at_random
from agents.value.network import SUMMARIES
from agents.value.opinions import OPINION, ROLLOUT, add_opinion, clear_opinion
from agents.value.rollouts import begin, play_move, play_out
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clone, local_array, local_record
from tilecore.kernels.batches import NO_ACTION
from tilecore.kernels.hooks import OVER, is_opening
from tilecore.kernels.rng import seed_stream, uniform

MOST_CONTENDERS = 8
_LUCK_KEPT = 0.15  # It is noisy, but nothing else says what a position is worth in itself.


@kernel
def _hold_contest(
    rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, positions: Array, steps: Array
) -> None:
    """Write the position after each contender, the best first, and its target."""
    rollouts, luck = local_array(MOST_CONTENDERS, ROLLOUT), local_record(OPINION)
    begin(rules, search, network, moves, root, False, moves[:0])
    count = min(search.contender_count, len(steps))
    clear_opinion(luck)
    for place in range(count):
        play_out(rules, search, network, root, moves[search.contenders[place]], 0, rollouts[place])
        add_opinion(rules.players, luck, 1 / count, rollouts[place].gains[0])
    for place in range(count):
        move, step = moves[search.contenders[place]], steps[place]
        assign(positions[place], root)
        play_move(rules, positions[place], move)
        target = clone(move.first_opinion)
        add_opinion(rules.players, target, 1.0, rollouts[place].gains[0])
        add_opinion(rules.players, target, _LUCK_KEPT - 1, luck)
        step.has_target = positions[place].player != OVER
        for seat in range(rules.players):
            step.values[seat], step.chances[seat] = target.values[seat], target.chances[seat]


@kernel
def play_contests(
    rulebooks: Array,
    starts: Array,
    searches: Array,
    setups: Array,
    network: Array,
    games: Array,
    positions: Array,
    steps: Array,
    exploration: float,
    seed: int,
    moves: Array,
    first: int,
    stop: int,
) -> int:
    """Like `self_play`, with `positions` and `steps` of `(games, moves, contenders)`. `moves` is scratch space."""
    summaries, decisions = local_array(SUMMARIES, np.float32), 0
    for game in range(first, stop):
        state, rules, search = games[game], rulebooks[setups[game]], clone(searches[setups[game]])
        seed_stream(search.rng, seed, game)
        for turn in range(positions.shape[1]):
            for step in steps[game, turn]:
                step.setup, step.has_target = setups[game], False
            deal_on(rules, starts[setups[game]], state, search.rng)
            if state.player != OVER and uniform(search.rng) < exploration:
                decisions += 1 + is_opening(rules, play_at_random(rules, search, network, state, search.rng, summaries))
            elif state.player != OVER:
                _hold_contest(rules, search, network, moves, state, positions[game, turn], steps[game, turn])
                assign(state, positions[game, turn, 0])
                decisions += 1 + (moves[search.contenders[0]].follow_up != NO_ACTION)
            assign(positions[game, turn, 0], state)
    return decisions
