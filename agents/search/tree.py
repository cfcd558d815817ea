"""The search tree: an array of nodes, and a record with the search's parameters and progress.

A node holds no position; a simulation replays its moves from the root. It brings back one value
for each seat, and each node adds up the value of the seat that chose it (max^n: Luckhardt and Irani, 1986).
"""

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.kernels.hooks import CHANCE
from tilecore.kernels.rng import RNG

ROOT = NO_NODE = 0  # The root is nobody's child, so its number can stand for none.
MAX_DEPTH = 512
MAX_CONTENDERS = 256

NODE = np.dtype(
    [
        ("total", np.float64),
        ("visits", np.int32),
        ("first_child", np.int32),  # A player's children lie side by side.
        ("next_outcome", np.int32),  # Chance's children are a list, which grows as outcomes are drawn.
        ("lag", np.float32),  # How far the evaluator's first opinion of this move is below that of its best.
        ("prior", np.float32),
        ("children", np.int16),
        ("move", np.int16),
    ],
    align=True,
)

PATH = np.dtype(
    [
        ("depth", np.int64),
        ("is_cut", np.bool_),  # It stopped at chance's move, so its leaf is no node of the tree.
        ("nodes", np.int32, MAX_DEPTH),
        ("movers", np.int8, MAX_DEPTH),
    ],
    align=True,
)
"""The nodes that one simulation has passed, the root aside, and who chose each."""

SEARCH = np.dtype(
    [
        # The fields of `Parameters`.
        ("exploration", np.float64),
        ("width", np.int64),
        ("window", np.float64),
        ("temperature", np.float64),
        ("horizon", np.int64),
        ("rollout_width", np.int64),
        ("follow_ups", np.int64),
        ("slack", np.float64),
        ("root_width", np.int64),
        ("nested_shortlist", np.int64),
        ("nested_width", np.int64),
        ("nested_window", np.float64),
        ("typical_error", np.float64),
        ("chance_weight", np.float64),
        ("win_weight", np.float64),
        ("point_weight", np.float64),
        ("worth_weight", np.float64),
        ("prior_visits", np.float64),
        ("takes_wins", np.bool_),
        ("private_follow_ups", np.bool_),
        ("sims", np.float64),  # Infinite under a budget of time.
        ("headroom", np.int64),  # The free nodes that one step may need.
        # The tree.
        ("rng", RNG),
        ("seed", np.int64),
        ("node_count", np.int64),
        ("root_moves", np.int64),  # They are the nodes after the root.
        ("best_prior", np.float64),  # The evaluator's first opinion of the root's best move.
        # How the root's budget is shared out: see `root`.
        ("sims_left", np.float64),
        ("rounds_left", np.float64),
        ("stage", np.int64),
        ("stages", np.int64),
        ("contender_count", np.int64),
        ("turn", np.int64),  # The contender that is next in this round, where a search pauses between simulations.
        # For the rollout search: see `value/rollouts`.
        ("mover", np.int64),
        ("chance_worth", np.float64),  # `chance_weight`, as it is at this root.
        ("round", np.int64),
        ("best", np.int64),
        ("protected", np.int64),  # An action.
        ("protected_move", np.int64),
        ("contenders", np.int32, MAX_CONTENDERS),
    ],
    align=True,
)


@kernel
def new_node(search: Struct, nodes: Array, move: int) -> int:
    node = nodes[search.node_count]
    node.total, node.visits, node.first_child, node.next_outcome, node.children = 0.0, 0, NO_NODE, NO_NODE, 0
    node.move, node.lag, node.prior = move, 0.0, 1.0
    search.node_count += 1
    return search.node_count - 1


@kernel
def has_room(search: Struct, nodes: Array) -> bool:
    return search.node_count + search.headroom <= len(nodes)


@kernel
def find_outcome(nodes: Array, parent: Struct, outcome: int) -> int:
    index = parent.first_child
    while index != NO_NODE and nodes[index].move != outcome:
        index = nodes[index].next_outcome
    return index


@kernel
def outcome_child(search: Struct, nodes: Array, parent: Struct, outcome: int) -> int:
    """A chance node's child, which is added if it is new."""
    index = find_outcome(nodes, parent, outcome)
    if index == NO_NODE:
        index = new_node(search, nodes, outcome)
        nodes[index].next_outcome, parent.first_child = parent.first_child, index
    return index


@kernel
def children_totals(nodes: Array, parent: Struct) -> tuple[float, int]:
    """The sums of the totals and of the visits of a player's children."""
    total, visits = 0.0, 0
    for index in range(parent.first_child, parent.first_child + parent.children):
        total, visits = total + nodes[index].total, visits + nodes[index].visits
    return total, visits


@kernel
def backward(nodes: Array, path: Struct, values: Array) -> None:
    """Add a leaf's values, `(players,)`, to the nodes on the way to it."""
    nodes[ROOT].visits += 1
    for step in range(path.depth):
        node = nodes[path.nodes[step]]
        node.visits += 1
        if path.movers[step] != CHANCE:
            node.total += values[path.movers[step]]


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
