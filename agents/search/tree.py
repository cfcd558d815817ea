"""The search tree, and one simulation: descend, expand, evaluate, back up.

A node holds no position; a simulation replays its moves from the root. It brings back one value
for each seat, and each node adds up the value of the seat that chose it.
"""

import numpy as np

from tilecore.hooks import ACTION, CHANCE, MAX_ACTIONS, MAX_PILES, MAX_PLAYERS, OVER, play
from tilecore.jit import Array, Struct, hook, kernel
from tilecore.memory import clone, local_array, local_record
from tilecore.playing import NOBODY, deal, margin, shuffle, win_reward, winning_seats, write_scores
from tilecore.rng import RNG, below, random_seed, seed_stream

ROOT = NO_NODE = 0  # The root is nobody's child, so its number can stand for none.
MAX_DEPTH = 512

NODE = np.dtype(
    [
        ("total", np.float64),
        ("visits", np.int32),
        ("first_child", np.int32),  # A player's children lie side by side, the best guess first.
        ("next_outcome", np.int32),  # Chance's children are a list, which grows as outcomes are drawn.
        ("lag", np.float32),  # How far the guide's guess for this move is below its best.
        ("prior", np.float32),
        ("children", np.int16),
        ("move", np.int16),
    ],
    align=True,
)

SEARCH = np.dtype(
    [
        ("exploration", np.float64),
        ("width", np.int64),  # The most moves that a node considers.
        ("window", np.float64),  # And none that lags further than this.
        ("temperature", np.float64),  # A lag that makes a prior e times smaller.
        ("horizon", np.int64),  # Decisions in a rollout before the guide judges it.
        ("rollout_width", np.int64),
        ("follow_ups", np.int64),
        ("win_weight", np.float64),  # A result is worth this times the win reward,
        ("point_weight", np.float64),  # plus this times the margin.
        ("worth_weight", np.float64),
        ("is_plain", np.bool_),
        ("seed", np.int64),
        ("rng", RNG),
        ("size", np.int64),
    ],
    align=True,
)


@hook
def guess(rules: Struct, search: Struct, network: Array, state: Struct, actions: Array, values: Array) -> int:
    """Write the legal actions and a first opinion of each, and return their number."""
    raise NotImplementedError


@hook
def evaluate(
    rules: Struct, search: Struct, network: Array, state: Struct, streams: Array, rng: Struct, values: Array
) -> None:
    """Write each seat's value of a leaf, whose state may be played on."""
    raise NotImplementedError


@kernel
def write_result(rules: Struct, search: Struct, state: Struct, values: Array) -> None:
    """Each seat's value of a finished game."""
    scores = local_array(MAX_PLAYERS, np.int64)
    write_scores(rules, state, scores)
    winners = winning_seats(rules, state, scores, NOBODY)
    for seat in range(rules.players):
        values[seat] = search.win_weight * win_reward(rules.players, winners, seat)
        if search.point_weight:
            values[seat] += search.point_weight * margin(rules.players, scores, seat)


@kernel
def keep_best(actions: Array, values: Array, count: int, width: int) -> int:
    """Move the best few actions to the front, the best first, and return how many those are."""
    kept = min(count, width)
    for place in range(kept):
        best = place
        for index in range(place + 1, count):
            if values[index] > values[best]:
                best = index
        actions[place], actions[best] = actions[best], actions[place]
        values[place], values[best] = values[best], values[place]
    return kept


@kernel
def _new_node(search: Struct, nodes: Array, move: int) -> int:
    node = nodes[search.size]
    node.total, node.visits, node.first_child, node.next_outcome, node.children = 0.0, 0, NO_NODE, NO_NODE, 0
    node.move, node.lag, node.prior = move, 0.0, 1.0
    search.size += 1
    return search.size - 1


@kernel
def _expand(rules: Struct, search: Struct, network: Array, nodes: Array, parent: Struct, state: Struct) -> float:
    """Give a player's node its children, and return the guide's best guess."""
    actions, values = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    count = guess(rules, search, network, state, actions, values)
    for index in range(1, count):  # Ties must favour no action.
        other = below(search.rng, index + 1)
        actions[index], actions[other] = actions[other], actions[index]
        values[index], values[other] = values[other], values[index]
    parent.first_child = search.size
    if search.is_plain:
        for index in range(count):
            _new_node(search, nodes, actions[index])
    else:
        priors = 0.0
        for index in range(keep_best(actions, values, count, search.width)):
            if values[0] - values[index] <= search.window:
                child = nodes[_new_node(search, nodes, actions[index])]
                child.lag = values[0] - values[index]
                child.prior = np.exp(-child.lag / search.temperature)
                priors += child.prior
        for index in range(parent.first_child, search.size):
            nodes[index].prior /= priors
    parent.children = search.size - parent.first_child
    return values[0]


@kernel
def _select_by_ucb(search: Struct, nodes: Array, parent: Struct) -> int:
    reach = np.float32(search.exploration) * np.sqrt(np.log(np.float32(parent.visits + 1)))
    best, best_score = NO_NODE, np.float32(-np.inf)
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = nodes[index]
        if child.visits == 0:
            return index
        share = np.float32(1) / np.float32(child.visits)
        score = np.float32(child.total) * share + reach * np.sqrt(share)
        best, best_score = index if score > best_score else best, max(score, best_score)
    return best


@kernel
def _select_by_prior(search: Struct, nodes: Array, parent: Struct) -> int:
    """PUCT. The guide's guess counts as one visit, worth the mean of the siblings less its lag."""
    total, visits = 0.0, 0
    for index in range(parent.first_child, parent.first_child + parent.children):
        total, visits = total + nodes[index].total, visits + nodes[index].visits
    mean, reach = total / max(1, visits), search.exploration * np.sqrt(visits)
    best, best_score = NO_NODE, -np.inf
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = nodes[index]
        score = (child.total + mean - child.lag + reach * child.prior) / (1 + child.visits)
        if score > best_score:
            best, best_score = index, score
    return best


@kernel
def _outcome_child(search: Struct, nodes: Array, parent: Struct, outcome: int) -> int:
    index = parent.first_child
    while index != NO_NODE and nodes[index].move != outcome:
        index = nodes[index].next_outcome
    if index == NO_NODE:
        index = _new_node(search, nodes, outcome)
        nodes[index].next_outcome, parent.first_child = parent.first_child, index
    return index


@kernel
def _simulate(rules: Struct, search: Struct, network: Array, nodes: Array, root: Struct, first: int, seed: int) -> None:
    """One simulation through the root's child `first`, or through the one that UCB picks if that is `NO_NODE`."""
    state, rng, streams = clone(root), local_record(RNG), local_array(MAX_PILES, RNG)
    shuffle(streams, seed)
    seed_stream(rng, seed, MAX_PILES)
    path, movers = local_array(MAX_DEPTH, np.int32), local_array(MAX_DEPTH, np.int8)
    index, depth = ROOT, 0
    while state.player != OVER and depth < MAX_DEPTH and (index == ROOT or nodes[index].visits):
        node, has_room = nodes[index], search.size + MAX_ACTIONS <= len(nodes)
        if not has_room and not node.children:
            break
        if state.player == CHANCE:
            index = _outcome_child(search, nodes, node, deal(rules, state, streams))
        elif index == ROOT and first != NO_NODE:
            index = first
        else:
            if not node.children:
                _expand(rules, search, network, nodes, node, state)
            index = _select_by_ucb(search, nodes, node) if search.is_plain else _select_by_prior(search, nodes, node)
        path[depth], movers[depth] = index, state.player
        depth += 1
        play(rules, state, nodes[index].move)

    is_end = state.player == OVER and depth > 0
    values = local_array(MAX_PLAYERS, np.float32)
    evaluate(rules, search, network, state, streams, rng, values)

    if search.is_plain and is_end and movers[depth - 1] != CHANCE and values[movers[depth - 1]] == 1:
        parent = nodes[path[depth - 2] if depth > 1 else ROOT]
        parent.first_child, parent.children = index, 1  # No other move can do better than win on the spot.
    nodes[ROOT].visits += 1
    for step in range(depth):
        node = nodes[path[step]]
        node.visits += 1
        if movers[step] != CHANCE:
            node.total += values[movers[step]]


@kernel
def grow(
    rulebook: Array, position: Array, searches: Array, network: Array, nodes: Array, through: Array, rounds: int
) -> float:
    """Run one simulation a round through each of the root's children in `through`.

    An empty tree first gets its root, and then the guide's best guess there is returned.
    """
    rules, search, best_guess = rulebook[0], searches[0], 0.0
    if search.size == 0:
        search.seed = random_seed(search.rng)
        best_guess = _expand(rules, search, network, nodes, nodes[_new_node(search, nodes, 0)], position[0])
    for _ in range(rounds):
        for child in through:
            # Siblings' n-th simulations share their draws, so luck cancels when they are compared.
            _simulate(rules, search, network, nodes, position[0], child, search.seed + nodes[child].visits)
    return best_guess
