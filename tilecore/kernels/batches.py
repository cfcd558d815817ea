"""The kernels behind `Positions`. `rows` is `(n,)` records, and each kernel works on those from `first` to `stop`."""

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clear, clone, local_array
from tilecore.kernels.chance import sample_outcome
from tilecore.kernels.hooks import ACTION, CHANCE, MAX_ACTIONS, OVER, is_opening, legal, play
from tilecore.kernels.policies import is_legal, policy_action
from tilecore.kernels.results import NOBODY, win_reward, winning_seats, write_scores
from tilecore.kernels.rng import random_seed, seed_stream
from tilecore.kernels.rollouts import one_more

NO_ACTION = NO_ROW = -1


@kernel
def write_masks(rulebook: Array, rows: Array, masks: Array, first: int, stop: int) -> int:
    """`masks` is `(n, actions)`."""
    actions = local_array(MAX_ACTIONS, ACTION)
    for row in range(first, stop):
        clear(masks[row])
        for index in range(legal(rulebook[0], rows[row], actions) if rows[row].player >= 0 else 0):
            masks[row, actions[index]] = True
    return 0


@kernel
def write_results(
    rulebook: Array, rows: Array, scores: Array, winners: Array, rewards: Array, first: int, stop: int
) -> int:
    """All three are `(n, players)`."""
    rules = rulebook[0]
    for row in range(first, stop):
        write_scores(rules, rows[row], scores[row])
        ahead = winning_seats(rules, rows[row], scores[row], NOBODY)
        for seat in range(rules.players):
            winners[row, seat] = (ahead >> seat) & 1
            rewards[row, seat] = win_reward(rules.players, ahead, seat) if rows[row].player == OVER else 0.0
    return 0


@kernel
def play_rows(rulebook: Array, rows: Array, actions: Array) -> int:
    """Play `actions`, `(n,)`, and return `NO_ROW`. If one is illegal, play none and return its row."""
    for row in range(len(rows)):
        if rows[row].player >= 0 and not is_legal(rulebook[0], rows[row], actions[row]):
            return row
    for row in range(len(rows)):
        if rows[row].player >= 0:
            play(rulebook[0], rows[row], actions[row])
    return NO_ROW


@kernel
def spawn_rngs(rulebook: Array, parent: Array, rngs: Array) -> None:
    """Give each row a generator of its own, so that what it draws does not depend on the threads."""
    seed = random_seed(parent[0])
    for row in range(len(rngs)):
        seed_stream(rngs[row], seed, row)


@kernel
def deal_rows(rulebook: Array, rows: Array, rngs: Array, first: int, stop: int) -> int:
    for row in range(first, stop):
        moves = 0
        while rows[row].player == CHANCE:
            play(rulebook[0], rows[row], sample_outcome(rulebook[0], rows[row], rngs[row]))
            moves = one_more(moves)
    return 0


@kernel
def choose_rows(rulebook: Array, rows: Array, rngs: Array, policy: int, actions: Array, first: int, stop: int) -> int:
    """Each row has a mover."""
    for row in range(first, stop):
        actions[row] = policy_action(rulebook[0], rows[row], policy, rngs[row])
    return 0


@kernel
def _sorted_legal(rules: Struct, state: Struct, actions: Array) -> int:
    count = legal(rules, state, actions) if state.player >= 0 else 0
    for last in range(1, count):  # Games list them nearly in order.
        action, place = actions[last], last
        while place and actions[place - 1] > action:
            actions[place] = actions[place - 1]
            place -= 1
        actions[place] = action
    return count


@kernel
def count_successors(rulebook: Array, rows: Array, whole: bool, counts: Array, first: int, stop: int) -> int:
    rules, actions, follow_ups = rulebook[0], local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, ACTION)
    for row in range(first, stop):
        counts[row] = count = legal(rules, rows[row], actions) if rows[row].player >= 0 else 0
        for index in range(count if whole else 0):
            if is_opening(rules, actions[index]):
                opened = clone(rows[row])
                play(rules, opened, actions[index])
                counts[row] += legal(rules, opened, follow_ups) - 1 if opened.player == rows[row].player else 0
    return 0


@kernel
def write_successors(
    rulebook: Array, rows: Array, whole: bool, starts: Array, after: Array, moves: Array, first: int, stop: int
) -> int:
    """Row r's successors go to `after`, `(total,)`, from `starts[r]` on, and their actions to `moves`, `(total, 2)`."""
    rules, actions, follow_ups = rulebook[0], local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, ACTION)
    for row in range(first, stop):
        at = starts[row]
        for index in range(_sorted_legal(rules, rows[row], actions)):
            assign(after[at], rows[row])
            play(rules, after[at], actions[index])
            moves[at, 0], moves[at, 1] = actions[index], NO_ACTION
            if whole and is_opening(rules, actions[index]) and after[at].player == rows[row].player:
                count = _sorted_legal(rules, after[at], follow_ups)
                for way in range(count - 1, -1, -1):  # The first goes last, since the others are copied from it.
                    if way:
                        assign(after[at + way], after[at])
                    play(rules, after[at + way], follow_ups[way])
                    moves[at + way, 0], moves[at + way, 1] = actions[index], follow_ups[way]
                at += count
            else:
                at += 1
    return 0
