"""Playing games to their end."""

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import clone, local_array, local_record
from tilecore.kernels.chance import deal, shuffle
from tilecore.kernels.hooks import CHANCE, MAX_PILES, OVER, play
from tilecore.kernels.policies import GREEDY, greedy_action, random_action
from tilecore.kernels.results import write_scores
from tilecore.kernels.rng import RNG, seed_stream

_ENDLESS = 100_000_000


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
