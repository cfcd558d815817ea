"""A whole search whose evaluator is compiled, from the root's expansion to the move."""

import numpy as np

from agents.search.root import begin_stages, end_stage, list_contenders, mean_value
from agents.search.simulation import expand, simulate
from agents.search.tree import ROOT, new_node
from tilecore.jit import Array, Struct, kernel
from tilecore.kernels.hooks import MAX_ACTIONS
from tilecore.kernels.rng import random_seed


@kernel
def _begin(rules: Struct, search: Struct, network: Array, nodes: Array, root: Struct, every_move: bool) -> None:
    search.seed = random_seed(search.rng)
    width, window = search.width, search.window
    if every_move:
        search.width, search.window = MAX_ACTIONS, np.inf
    search.best_prior = expand(rules, search, network, nodes, nodes[new_node(search, nodes, 0)], root)
    search.width, search.window, search.root_moves = width, window, nodes[ROOT].children
    begin_stages(search, list_contenders(search, nodes))
    if search.root_moves == 1 and not every_move:
        search.stages = 0


@kernel
def _advance(
    rules: Struct, search: Struct, network: Array, nodes: Array, root: Struct, every_move: bool, rounds: float
) -> None:
    if search.node_count == 0:
        _begin(rules, search, network, nodes, root, every_move)
    while search.stage < search.stages and (rounds > 0 or search.rounds_left == 0):
        if search.rounds_left == 0:
            end_stage(search, nodes)
        else:
            for place in range(search.contender_count):
                simulate(rules, search, network, nodes, root, search.contenders[place])
            search.rounds_left, rounds = search.rounds_left - 1, rounds - 1


@kernel
def _best_move(search: Struct, nodes: Array) -> int:
    """The move with the most visits, and then the best value. With no visits it is the first."""
    best = ROOT + 1
    for child in range(best + 1, best + search.root_moves if nodes[ROOT].visits else 0):
        lead = nodes[child].visits - nodes[best].visits
        if lead > 0 or (lead == 0 and mean_value(search, nodes, child) >= mean_value(search, nodes, best)):
            best = child
    return nodes[best].move


@kernel
def advance(
    rulebook: Array, position: Array, searches: Array, network: Array, nodes: Array, values: Array, rounds: float
) -> int:
    """Go on with one search for some rounds, and return its best move so far. An empty tree first gets its root.

    `values` is empty, or `(actions,)` to have every move of the root kept, and its value written there.
    """
    search = searches[0]
    _advance(rulebook[0], search, network, nodes, position[0], len(values) > 0, rounds)
    for move in range(min(len(values), search.root_moves)):
        values[move] = mean_value(search, nodes, ROOT + 1 + move)
    return _best_move(search, nodes)


@kernel
def decide_rows(
    rulebook: Array,
    rows: Array,
    rngs: Array,
    actions: Array,
    searches: Array,
    network: Array,
    nodes: Array,
    first: int,
    stop: int,
) -> int:
    """Search from each position in turn, in one tree. `rows`, `rngs` and `actions` are `(positions,)`."""
    search = searches[0]
    for row in range(first, stop):
        search.node_count, search.rng.counter = 0, rngs[row].counter
        _advance(rulebook[0], search, network, nodes, rows[row], False, np.inf)
        actions[row], rngs[row].counter = _best_move(search, nodes), search.rng.counter
    return 0
