"""The rollout search: the network's best few moves, each followed by short games of its own play.

A *move* here is whole: an opening comes with its completion. The moves contend by sequential halving (see
`search/root`). In a *round*, each contender gets one rollout, and all get the same draws. There is no tree for a draw
to split. Later rounds play further ahead and better (see `nesting`), so the search deepens with its budget. `opinions`
adds up the results.
"""

import numpy as np

from agents.search.parameters import Parameters
from agents.search.root import RootStrategy, begin_stages, end_stage
from agents.search.tree import MAX_CONTENDERS, keep_best
from agents.value.evaluator import conclude, play_best, predict, rate_follow_ups, shortlist
from agents.value.nesting import play_nested
from agents.value.network import SUMMARIES
from agents.value.opinions import (
    FIRST_MOVE,
    LUCK,
    OPINION,
    ROLLOUT,
    SEGMENTS,
    add_opinion,
    add_round,
    begin_moves,
    revise,
)
from tilecore import Game
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clone, local_array, local_record
from tilecore.kernels.batches import NO_ACTION
from tilecore.kernels.chance import outcome_at
from tilecore.kernels.hooks import ACTION, CHANCE, MAX_ACTIONS, OVER, is_opening, play
from tilecore.kernels.rng import RNG, random_seed, seed_stream, uniform

DEEPER_ROUNDS = (4, 20, 84)
"""From each of these, rollouts have one more segment, and so are twice as long."""
_SPREAD_STEPS = tuple(prime**0.5 for prime in (5, 2, 3, 7, 11, 13))


def most_moves(game: Game, parameters: Parameters) -> int:
    """The `MOVE`s that a search may need."""
    return FIRST_MOVE + game.num_actions + parameters.width


@kernel
def play_move(rules: Struct, state: Struct, move: Struct) -> None:
    play(rules, state, move.action)
    if move.follow_up != NO_ACTION:
        play(rules, state, move.follow_up)


@kernel
def _add_move(
    rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, action: int, follow_up: int
) -> float:
    """Return the mover's value of it."""
    move, after = moves[search.node_count], clone(root)
    move.action, move.follow_up = action, follow_up
    play_move(rules, after, move)
    predict(rules, search, network, after, move.first_opinion.values, move.first_opinion.chances)
    search.node_count += 1
    return move.first_opinion.values[search.mover]


@kernel
def _list_moves(rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, every_move: bool) -> None:
    """Where there are few openings, each comes with several completions."""
    actions, follow_ups = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, ACTION)
    values, summaries, best = local_array(MAX_ACTIONS, np.float32), local_array(SUMMARIES, np.float32), -np.inf
    count = shortlist(rules, search, root, MAX_ACTIONS if every_move else search.root_width, actions)
    ways = max(1, search.width // count) if search.sims else 1
    for index in range(count):
        if not is_opening(rules, actions[index]):
            best = max(best, _add_move(rules, search, network, moves, root, actions[index], NO_ACTION))
            continue
        opened, bar = clone(root), -np.inf if every_move else best - (search.window if search.sims else 0)
        play(rules, opened, actions[index])
        rated = rate_follow_ups(
            rules, search, network, opened, search.root_width, bar - 2 * search.slack, follow_ups, values, summaries
        )
        for way in range(keep_best(follow_ups, values, rated, ways)):
            if values[way] >= bar - search.slack:
                best = max(best, _add_move(rules, search, network, moves, root, actions[index], follow_ups[way]))


@kernel
def _take_over(players: int, search: Struct, moves: Array, kept: Array) -> None:
    """`kept` is what the search for an opening found of its completions. They are this root's actions."""
    for old in kept:
        for move in moves[FIRST_MOVE : search.node_count]:
            if move.action == old.follow_up:
                assign(move, old)
                move.action, move.follow_up, move.visits = old.follow_up, NO_ACTION, 0
                revise(players, search, move)


@kernel
def _rank(search: Struct, moves: Array, number: int) -> float:
    return np.inf if number == search.protected_move else moves[number].score


@kernel
def _best_move(search: Struct, moves: Array, action: int) -> int:
    """Of those that begin with an action, or of all. It is `LUCK` if there is none."""
    best = LUCK
    for number in range(FIRST_MOVE, search.node_count):
        if action in (NO_ACTION, moves[number].action) and (best == LUCK or moves[number].score > moves[best].score):
            best = number
    return best


@kernel
def _list_contenders(search: Struct, moves: Array) -> int:
    """The best few, if the budget gives each two rollouts. The protected action's best is among them to the end."""
    numbers, ranks = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    total, search.best = min(search.node_count - FIRST_MOVE, MAX_ACTIONS), _best_move(search, moves, NO_ACTION)
    search.protected_move = LUCK if search.protected == NO_ACTION else _best_move(search, moves, search.protected)
    for index in range(total):
        numbers[index], ranks[index] = FIRST_MOVE + index, _rank(search, moves, FIRST_MOVE + index)
    count, least = 0, moves[search.best].score - search.window
    for index in range(keep_best(numbers, ranks, total, int(min(search.width, max(2.0, search.sims / 2))))):
        search.contenders[count] = numbers[index]
        count += ranks[index] >= least
    return count


@kernel
def begin(
    rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, every_move: bool, kept: Array
) -> None:
    search.seed, search.mover, search.node_count = random_seed(search.rng), root.player, FIRST_MOVE
    _list_moves(rules, search, network, moves, root, every_move)
    begin_moves(rules.players, search, moves[: search.node_count])
    _take_over(rules.players, search, moves, kept)
    begin_stages(search, _list_contenders(search, moves))
    search.round = 0
    if search.sims == 0 or (search.contender_count == 1 and not every_move):
        search.stages = 0


@kernel
def _segments(number: int) -> int:
    """Those that the rollouts of a round play."""
    segments = 1
    while segments < SEGMENTS and number >= DEEPER_ROUNDS[segments - 1]:
        segments += 1
    return segments


@kernel
def play_out(
    rules: Struct, search: Struct, network: Array, root: Struct, move: Struct, number: int, out: Struct
) -> None:
    """All segments but the last are nested.

    From round to round, each of the first draws steps evenly through its odds, and so has less luck in it.
    """
    state, starts, rng, nested = clone(root), local_record(RNG), local_record(RNG), local_record(RNG)
    seed_stream(starts, search.seed, 0)
    seed_stream(rng, search.seed, 1 + number)
    seed_stream(nested, random_seed(rng), 0)
    play_move(rules, state, move)
    turns, draws, summaries = 0, 0, local_array(SUMMARIES, np.float32)
    before, after, segments = clone(move.first_opinion), local_record(OPINION), _segments(number)
    for segment in range(segments):
        while state.player != OVER and turns < search.horizon * 2**segment:
            if state.player == CHANCE:
                is_spread = draws < len(_SPREAD_STEPS)
                point = (uniform(starts) + number * _SPREAD_STEPS[draws]) % 1 if is_spread else uniform(rng)
                play(rules, state, outcome_at(rules, state, point))
                draws += 1
                continue
            if segment + 1 < segments:
                play_nested(rules, search, network, state, summaries, random_seed(nested))
            else:
                play_best(rules, search, network, state, summaries)
            turns += 1
        conclude(rules, search, network, state, summaries, after.values, after.chances)
        assign(out.gains[segment], after)
        add_opinion(rules.players, out.gains[segment], -1.0, before)
        assign(before, after)


@kernel
def _advance(rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, rounds: float) -> None:
    results = local_array(MAX_CONTENDERS, ROLLOUT)
    while search.stage < search.stages and (rounds > 0 or search.rounds_left == 0):
        if search.rounds_left == 0:
            end_stage(search, moves)
        else:
            numbers = search.contenders[: search.contender_count]
            for place in range(len(numbers)):
                play_out(rules, search, network, root, moves[numbers[place]], search.round, results[place])
            add_round(rules.players, search, moves, numbers, results, _segments(search.round))
            search.rounds_left, rounds = search.rounds_left - 1, rounds - 1


@kernel
def advance(
    rulebook: Array,
    position: Array,
    searches: Array,
    network: Array,
    moves: Array,
    kept: Array,
    every_move: bool,
    rounds: float,
) -> int:
    """Go on with one search for some rounds, and return its best action so far. With no moves yet, it lists them."""
    search = searches[0]
    if search.node_count == 0:
        begin(rulebook[0], search, network, moves, position[0], every_move, kept)
    _advance(rulebook[0], search, network, moves, position[0], rounds)
    return moves[search.best].action


@kernel
def roll_out(
    rulebook: Array,
    position: Array,
    searches: Array,
    network: Array,
    moves: Array,
    numbers: Array,
    results: Array,
    first: int,
    stop: int,
) -> int:
    """For threads to share: fill `results`, `(rounds, numbers)`, for the next rounds of some moves."""
    search = searches[0]
    for index in range(first, stop):
        ahead, place = index // len(numbers), index % len(numbers)
        move, out = moves[numbers[place]], results[ahead, place]
        play_out(rulebook[0], search, network, position[0], move, search.round + ahead, out)
    return 0


@kernel
def add_rounds(rulebook: Array, searches: Array, moves: Array, numbers: Array, results: Array) -> None:
    search = searches[0]
    for ahead in range(len(results)):
        add_round(rulebook[0].players, search, moves, numbers, results[ahead], _segments(search.round))


@kernel
def decide_rows(
    rulebook: Array,
    rows: Array,
    rngs: Array,
    actions: Array,
    searches: Array,
    network: Array,
    moves: Array,
    first: int,
    stop: int,
) -> int:
    """Search from each position in turn. `rows`, `rngs` and `actions` are `(positions,)`."""
    search = searches[0]
    for row in range(first, stop):
        search.rng.counter = rngs[row].counter
        begin(rulebook[0], search, network, moves, rows[row], False, moves[:0])
        _advance(rulebook[0], search, network, moves, rows[row], np.inf)
        actions[row], rngs[row].counter = moves[search.best].action, search.rng.counter
    return 0


BY_ROLLOUTS = RootStrategy(_list_contenders, _rank)
