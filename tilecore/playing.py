"""Playing any game: dealing, the random and greedy policies, results and rollouts."""

import numpy as np

from tilecore.hooks import (
    ACTION,
    CHANCE,
    MAX_ACTIONS,
    MAX_OUTCOMES,
    MAX_PILES,
    MAX_PLAYERS,
    OVER,
    is_opening,
    legal,
    odds,
    pile,
    play,
    score,
    tiebreak,
    worths,
)
from tilecore.jit import Array, Struct, kernel
from tilecore.memory import clone, local_array, local_record
from tilecore.rng import RNG, below, seed_stream

RANDOM, GREEDY = range(2)
POLICIES = {"random": RANDOM, "greedy": GREEDY}
NOBODY = -1
TIEBREAK_SPAN = 1 << 24
MAX_POINTS = (1 << 38) - 1  # A score and its tiebreak share one integer.
_ENDLESS = 100_000_000
_LOWEST = -(1 << 62)


@kernel
def shuffle(streams: Array, seed: int) -> None:
    """Give each pile a stream of its own, so that its n-th draw depends on the seed alone."""
    for number in range(MAX_PILES):
        seed_stream(streams[number], seed, number)


@kernel
def sample_outcome(rules: Struct, state: Struct, rng: Struct) -> int:
    weights = local_array(MAX_OUTCOMES, np.int32)
    count = odds(rules, state, weights)
    total = 0
    for outcome in range(count):
        total += weights[outcome]
    if total <= 0:
        raise ValueError("chance is to move, and `odds` gives no outcome a weight: run tilecore.check_game")
    ticket = below(rng, total)
    outcome = 0
    while ticket >= weights[outcome]:
        ticket -= weights[outcome]
        outcome += 1
    return outcome


@kernel
def deal(rules: Struct, state: Struct, streams: Array) -> int:
    """The next outcome of a shuffle."""
    return sample_outcome(rules, state, streams[pile(rules, state)])


@kernel
def move_code(rules: Struct, state: Struct, move: int) -> int:
    """A move's number in a game's history: an action is itself, and outcomes come after all actions."""
    return MAX_ACTIONS + pile(rules, state) * MAX_OUTCOMES + move if state.player == CHANCE else move


@kernel
def is_legal(rules: Struct, state: Struct, action: int) -> bool:
    actions = local_array(MAX_ACTIONS, ACTION)
    found = False
    for index in range(legal(rules, state, actions)):
        found |= actions[index] == action
    return found


@kernel
def random_action(rules: Struct, state: Struct, rng: Struct) -> int:
    actions = local_array(MAX_ACTIONS, ACTION)
    return actions[below(rng, legal(rules, state, actions))]


@kernel
def best_follow_up(rules: Struct, state: Struct) -> tuple[int, float]:
    """After an opening, the first of the actions that greedy would complete it with, and its worth."""
    actions = local_array(MAX_ACTIONS, ACTION)
    values = local_array(MAX_ACTIONS, np.float32)
    count = legal(rules, state, actions)
    worths(rules, state, actions[:count], values)
    best = 0
    for index in range(1, count):
        if values[index] > values[best]:
            best = index
    return actions[best], values[best]


@kernel
def rate_actions(rules: Struct, state: Struct, actions: Array, values: Array) -> int:
    """Write the legal actions and what each is worth to greedy, and return their number."""
    count = legal(rules, state, actions)
    worths(rules, state, actions[:count], values)
    for index in range(count):
        if is_opening(rules, actions[index]):
            after = clone(state)
            play(rules, after, actions[index])
            _, values[index] = best_follow_up(rules, after)
    return count


@kernel
def pick_best(values: Array, rng: Struct) -> int:
    """The index of a highest value, drawn uniformly."""
    best, ties = 0, 1
    for index in range(1, len(values)):
        if values[index] > values[best]:
            best, ties = index, 1
        elif values[index] == values[best]:
            ties += 1
            if below(rng, ties) == 0:
                best = index
    return best


@kernel
def greedy_action(rules: Struct, state: Struct, rng: Struct) -> int:
    actions = local_array(MAX_ACTIONS, ACTION)
    values = local_array(MAX_ACTIONS, np.float32)
    count = rate_actions(rules, state, actions, values)
    return actions[pick_best(values[:count], rng)]


@kernel
def policy_action(rules: Struct, state: Struct, policy: int, rng: Struct) -> int:
    return greedy_action(rules, state, rng) if policy == GREEDY else random_action(rules, state, rng)


@kernel
def one_more(moves: int) -> int:
    """Count a move of a loop that Ctrl-C cannot stop."""
    if moves == _ENDLESS:
        raise ValueError("a game does not end: run tilecore.check_game")
    return moves + 1


@kernel
def play_randomly(rules: Struct, state: Struct, rng: Struct, streams: Array) -> int:
    """Play to the end, and return the number of moves."""
    moves = 0
    while state.player != OVER:
        play(rules, state, deal(rules, state, streams) if state.player == CHANCE else random_action(rules, state, rng))
        moves = one_more(moves)
    return moves


@kernel
def play_greedily(rules: Struct, state: Struct, rng: Struct, streams: Array) -> int:
    """The same. One kernel that took a policy would make plain UCT wait for greedy to compile."""
    moves = 0
    while state.player != OVER:
        play(rules, state, deal(rules, state, streams) if state.player == CHANCE else greedy_action(rules, state, rng))
        moves = one_more(moves)
    return moves


@kernel
def write_scores(rules: Struct, state: Struct, scores: Array) -> None:
    for seat in range(rules.players):
        scores[seat] = score(rules, state, seat)


@kernel
def winning_seats(rules: Struct, state: Struct, scores: Array, forfeiter: int) -> int:
    """A bit for each seat that is ahead, leaving out the forfeiter unless that is `NOBODY`."""
    best, winners = _LOWEST, 0
    for seat in range(rules.players):
        standing = scores[seat] * TIEBREAK_SPAN + tiebreak(rules, state, seat)
        if seat == forfeiter or standing < best:
            continue
        winners = (winners if standing == best else 0) | 1 << seat
        best = standing
    return winners


@kernel
def win_reward(players: int, winners: int, seat: int) -> float:
    """1 for a win alone, and 0 on average over the seats."""
    sharers = 0
    for other in range(MAX_PLAYERS):
        sharers += winners >> other & 1
    return (players * (winners >> seat & 1) / sharers - 1) / (players - 1)


@kernel
def margin(players: int, points: Array, seat: int) -> float:
    """The seat's points less the best of the others."""
    best_other = -np.inf
    for other in range(players):
        if other != seat:
            best_other = max(best_other, points[other])
    return points[seat] - best_other


@kernel
def run_rollouts(rulebook: Array, start: Array, policy: int, seed: int, scores: Array, first: int, stop: int) -> int:
    """Fill rows `first` to `stop` of the scores, and return the number of moves played."""
    rules = rulebook[0]
    rng = local_record(RNG)
    streams = local_array(MAX_PILES, RNG)
    moves = 0
    for number in range(first, stop):
        state = clone(start[0])
        seed_stream(rng, seed, number)
        shuffle(streams, rng.counter)
        if policy == GREEDY:
            moves += play_greedily(rules, state, rng, streams)
        else:
            moves += play_randomly(rules, state, rng, streams)
        write_scores(rules, state, scores[number])
    return moves
