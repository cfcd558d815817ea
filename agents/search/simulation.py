"""One simulation: descend to a leaf, evaluate it, and back its values up.

`descend` serves every search. The bodies of its hooks are those of a search whose evaluator is compiled.
"""

import numpy as np

from agents.search.evaluators import evaluate, prior
from agents.search.selection import add_children, select
from agents.search.tree import MAX_DEPTH, NO_NODE, PATH, ROOT, backward, has_room, outcome_child
from tilecore.jit import Array, Struct, hook, kernel
from tilecore.jit.stack import clone, local_array, local_record
from tilecore.kernels.chance import deal, shuffle
from tilecore.kernels.hooks import ACTION, CHANCE, MAX_ACTIONS, MAX_PILES, MAX_PLAYERS, OVER, play
from tilecore.kernels.rng import RNG, below, seed_stream


@kernel
def expand(rules: Struct, search: Struct, network: Array, nodes: Array, parent: Struct, state: Struct) -> float:
    """Give a player's node its children, and return the evaluator's first opinion of the first."""
    actions, values = local_array(MAX_ACTIONS, ACTION), local_array(MAX_ACTIONS, np.float32)
    count = prior(rules, search, network, state, actions, values)
    for index in range(1, count):  # Ties must favour no action.
        other = below(search.rng, index + 1)
        actions[index], actions[other] = actions[other], actions[index]
        values[index], values[other] = values[other], values[index]
    parent.first_child = search.node_count
    add_children(search, nodes, actions, values, count)
    parent.children = search.node_count - parent.first_child
    return values[0]


@hook
def is_leaf(node: Struct, state: Struct) -> bool:
    return node.visits == 0


@hook
def follow_chance(rules: Struct, search: Struct, nodes: Array, node: Struct, state: Struct, streams: Array) -> int:
    """The child of a chance node to go on to."""
    return outcome_child(search, nodes, node, deal(rules, state, streams))


@hook
def follow_player(rules: Struct, search: Struct, network: Array, nodes: Array, node: Struct, state: Struct) -> int:
    """The child of a player's node to go on to. Most leaves get one visit, so they are expanded at the second."""
    if not node.children:
        expand(rules, search, network, nodes, node, state)
    return select(search, nodes, node)


@kernel
def descend(
    rules: Struct, search: Struct, network: Array, nodes: Array, state: Struct, streams: Array, first: int, path: Struct
) -> None:
    """Play from the root to a leaf, in place: through the root's child `first`, unless that is `NO_NODE`."""
    index, depth = ROOT, 0
    while state.player != OVER and depth < MAX_DEPTH and (index == ROOT or not is_leaf(nodes[index], state)):
        node = nodes[index]
        if not node.children and not has_room(search, nodes):
            break
        if state.player == CHANCE:
            index = follow_chance(rules, search, nodes, node, state, streams)
        elif index == ROOT and first != NO_NODE:
            index = first
        else:
            index = follow_player(rules, search, network, nodes, node, state)
        path.nodes[depth], path.movers[depth] = index, state.player
        depth += 1
        play(rules, state, nodes[index].move)
    path.depth = depth


@kernel
def _take_win(nodes: Array, path: Struct, values: Array) -> None:
    """If the last move won on the spot, no sibling can do better, so drop them."""
    last = path.depth - 1
    if path.movers[last] != CHANCE and values[path.movers[last]] == 1:
        parent = nodes[path.nodes[last - 1] if last else ROOT]
        parent.first_child, parent.children = path.nodes[last], 1


@kernel
def simulate(rules: Struct, search: Struct, network: Array, nodes: Array, root: Struct, first: int) -> None:
    state, path, values = clone(root), local_record(PATH), local_array(MAX_PLAYERS, np.float32)
    rng, streams = local_record(RNG), local_array(MAX_PILES, RNG)
    # Siblings' n-th simulations share their draws, so luck cancels when they are compared.
    seed = search.seed + nodes[first].visits
    shuffle(streams, seed)
    seed_stream(rng, seed, MAX_PILES)

    descend(rules, search, network, nodes, state, streams, first, path)
    is_end = state.player == OVER
    evaluate(rules, search, network, state, streams, rng, values)
    if search.takes_wins and is_end:
        _take_win(nodes, path, values)
    backward(nodes, path, values)
