"""The kernels behind `State`: each asks one thing of one position, or plays one move."""

from tilecore.jit import Array, kernel
from tilecore.kernels.chance import deal, move_code, shuffle
from tilecore.kernels.hooks import CHANCE, legal, odds, pile, play
from tilecore.kernels.policies import is_legal, policy_action, rate_actions
from tilecore.kernels.results import winning_seats, write_scores

REFUSED = -1


@kernel
def list_actions(rulebook: Array, position: Array, actions: Array) -> int:
    return legal(rulebook[0], position[0], actions)


@kernel
def list_odds(rulebook: Array, position: Array, weights: Array) -> tuple[int, int]:
    """Return the pile and the number of its outcomes."""
    return pile(rulebook[0], position[0]), odds(rulebook[0], position[0], weights)


@kernel
def list_worths(rulebook: Array, position: Array, actions: Array, values: Array) -> int:
    return rate_actions(rulebook[0], position[0], actions, values)


@kernel
def list_results(rulebook: Array, position: Array, scores: Array, forfeiter: int) -> int:
    """Write the scores, and return a bit for each winner."""
    write_scores(rulebook[0], position[0], scores)
    return winning_seats(rulebook[0], position[0], scores, forfeiter)


@kernel
def try_move(rulebook: Array, position: Array, move: int) -> int:
    """Play a possible outcome or any action. Return its code, or `REFUSED` for an illegal action."""
    rules, state = rulebook[0], position[0]
    if state.player != CHANCE and not is_legal(rules, state, move):
        return REFUSED
    code = move_code(rules, state, move)
    play(rules, state, move)
    return code


@kernel
def choose(rulebook: Array, position: Array, policy: int, rng: Array) -> int:
    return policy_action(rulebook[0], position[0], policy, rng[0])


@kernel
def start_deal(streams: Array, seed: int) -> None:
    shuffle(streams, seed)


@kernel
def next_outcome(rulebook: Array, position: Array, streams: Array) -> int:
    return deal(rulebook[0], position[0], streams)
