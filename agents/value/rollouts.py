"""The rollout search: the network's best few moves, each followed by short games of its own play.

A *move* here is whole: an opening comes with its completion. The moves contend by sequential halving (see
`search/root`). In a *round*, each contender gets one rollout, and all get the same draws. There is no tree for a draw
to split, and later rounds play further ahead, so the search deepens with its budget.
"""

import numpy as np

from agents.search.root import RootStrategy, begin_stages, end_stage
from agents.search.tree import MAX_CONTENDERS, keep_best
from agents.value.evaluator import conclude, play_best, predict, rate_follow_ups, shortlist
from agents.value.network import SUMMARIES
from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clear, clone, local_array, local_record
from tilecore.kernels.batches import NO_ACTION
from tilecore.kernels.chance import outcome_at
from tilecore.kernels.hooks import ACTION, CHANCE, MAX_ACTIONS, MAX_PLAYERS, OVER, is_opening, play
from tilecore.kernels.rng import RNG, random_seed, seed_stream, uniform

OPINION = np.dtype([("values", np.float32, MAX_PLAYERS), ("chances", np.float32, MAX_PLAYERS)], align=True)
MOVE = np.dtype(
    [
        ("opinion", OPINION),  # Less the luck of the rounds that it was in.
        ("weight", np.float64),  # Of that opinion, in rollouts.
        ("score", np.float64),  # What the mover makes of it.
        ("visits", np.int64),
        ("action", np.int64),
        ("follow_up", np.int64),
    ],
    align=True,
)
LUCK = 0
"""The first `MOVE` is none. Its opinion is how far the rollouts came out above the moves' opinions, on average."""
FIRST_MOVE = 1

_SPREAD_STEPS = tuple(prime**0.5 for prime in (5, 2, 3, 7, 11, 13))


@kernel
def _play_move(rules: Struct, state: Struct, move: Struct) -> None:
    play(rules, state, move.action)
    if move.follow_up != NO_ACTION:
        play(rules, state, move.follow_up)


@kernel
def _rescore(search: Struct, move: Struct) -> None:
    move.score = move.opinion.values[search.mover] + search.chance_weight * move.opinion.chances[search.mover]


@kernel
def _add_move(
    rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, action: int, follow_up: int
) -> float:
    """Return the mover's value of it."""
    move, after = moves[search.node_count], clone(root)
    move.action, move.follow_up, move.weight, move.visits = action, follow_up, search.prior_visits, 0
    _play_move(rules, after, move)
    predict(rules, search, network, after, move.opinion.values, move.opinion.chances)
    _rescore(search, move)
    search.node_count += 1
    return move.opinion.values[search.mover]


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
def _take_over(search: Struct, moves: Array, kept: Array) -> None:
    """`kept` is what the search for an opening found of its completions. They are this root's actions."""
    for old in kept:
        for move in moves[FIRST_MOVE : search.node_count]:
            if move.action == old.follow_up:
                assign(move.opinion, old.opinion)
                move.weight, move.score = old.weight, old.score


@kernel
def _rank(search: Struct, moves: Array, number: int) -> float:
    return np.inf if moves[number].action == search.protected else moves[number].score


@kernel
def _list_contenders(search: Struct, moves: Array) -> int:
    """The best few, if the budget gives each two rollouts. The protected action is among them to the end."""
    numbers, ranks = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    total, search.best = min(search.node_count - FIRST_MOVE, MAX_ACTIONS), FIRST_MOVE
    for index in range(total):
        numbers[index], ranks[index] = FIRST_MOVE + index, _rank(search, moves, FIRST_MOVE + index)
        if moves[FIRST_MOVE + index].score > moves[search.best].score:
            search.best = FIRST_MOVE + index
    count, least = 0, moves[search.best].score - search.window
    for index in range(keep_best(numbers, ranks, total, int(min(search.width, max(2.0, search.sims / 2))))):
        search.contenders[count] = numbers[index]
        count += ranks[index] >= least
    return count


@kernel
def _begin(
    rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, every_move: bool, kept: Array
) -> None:
    search.seed, search.mover, search.node_count = random_seed(search.rng), root.player, FIRST_MOVE
    clear(moves[LUCK].opinion.values)
    clear(moves[LUCK].opinion.chances)
    moves[LUCK].weight = search.prior_visits
    _list_moves(rules, search, network, moves, root, every_move)
    _take_over(search, moves, kept)
    begin_stages(search, _list_contenders(search, moves))
    search.round = 0
    if search.sims == 0 or (search.contender_count == 1 and not every_move):
        search.stages = 0


@kernel
def _horizon(search: Struct, number: int) -> int:
    """The turns that the rollouts of a round play."""
    turns, rounds = search.horizon, search.shallow_rounds
    while number >= rounds:
        turns, rounds = turns + search.horizon, 2 * rounds + search.shallow_rounds
    return turns


@kernel
def _roll_out(
    rules: Struct, search: Struct, network: Array, root: Struct, move: Struct, number: int, out: Struct
) -> None:
    """From round to round, each of the first draws steps evenly through its odds, and so has less luck in it."""
    state, starts, rng = clone(root), local_record(RNG), local_record(RNG)
    seed_stream(starts, search.seed, 0)
    seed_stream(rng, search.seed, 1 + number)
    _play_move(rules, state, move)
    turns, draws, summaries = _horizon(search, number), 0, local_array(SUMMARIES, np.float32)
    while state.player != OVER and turns:
        if state.player == CHANCE:
            point = (
                (uniform(starts) + number * _SPREAD_STEPS[draws]) % 1 if draws < len(_SPREAD_STEPS) else uniform(rng)
            )
            play(rules, state, outcome_at(rules, state, point))
            draws += 1
        else:
            play_best(rules, search, network, state, summaries)
            turns -= 1
    conclude(rules, search, network, state, summaries, out.values, out.chances)


@kernel
def _add_round(players: int, search: Struct, moves: Array, numbers: Array, results: Array) -> None:
    """What all the moves of a round gained alike is its luck. So moves of different rounds can still be compared."""
    luck, total = moves[LUCK], 0.0
    for number in numbers:
        total += moves[number].weight
    luck.weight += 1
    for seat in range(players):
        value = chance = 0.0
        for place in range(len(numbers)):
            move = moves[numbers[place]]
            value += move.weight / total * (results[place].values[seat] - move.opinion.values[seat])
            chance += move.weight / total * (results[place].chances[seat] - move.opinion.chances[seat])
        luck.opinion.values[seat] += (value - luck.opinion.values[seat]) / luck.weight
        luck.opinion.chances[seat] += (chance - luck.opinion.chances[seat]) / luck.weight
        for place in range(len(numbers)):
            opinion, share = moves[numbers[place]].opinion, 1 / (moves[numbers[place]].weight + 1)
            opinion.values[seat] += share * (results[place].values[seat] - value - opinion.values[seat])
            opinion.chances[seat] += share * (results[place].chances[seat] - chance - opinion.chances[seat])
    search.round, search.best = search.round + 1, numbers[0]
    for number in numbers:
        move = moves[number]
        move.weight, move.visits = move.weight + 1, move.visits + 1
        _rescore(search, move)
        search.best = number if move.score > moves[search.best].score else search.best


@kernel
def _advance(rules: Struct, search: Struct, network: Array, moves: Array, root: Struct, rounds: float) -> None:
    results = local_array(MAX_CONTENDERS, OPINION)
    while search.stage < search.stages and (rounds > 0 or search.rounds_left == 0):
        if search.rounds_left == 0:
            end_stage(search, moves)
        else:
            numbers = search.contenders[: search.contender_count]
            for place in range(len(numbers)):
                _roll_out(rules, search, network, root, moves[numbers[place]], search.round, results[place])
            _add_round(rules.players, search, moves, numbers, results)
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
        _begin(rulebook[0], search, network, moves, position[0], every_move, kept)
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
        _roll_out(rulebook[0], search, network, position[0], move, search.round + ahead, out)
    return 0


@kernel
def add_rounds(rulebook: Array, searches: Array, moves: Array, numbers: Array, results: Array) -> None:
    for ahead in range(len(results)):
        _add_round(rulebook[0].players, searches[0], moves, numbers, results[ahead])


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
        _begin(rulebook[0], search, network, moves, rows[row], False, moves[:0])
        _advance(rulebook[0], search, network, moves, rows[row], np.inf)
        actions[row], rngs[row].counter = moves[search.best].action, search.rng.counter
    return 0


BY_ROLLOUTS = RootStrategy(_list_contenders, _rank)
