"""Selection rules: which children a player's node gets, and which of them a simulation tries.

UCB1 in a tree is UCT (Kocsis and Szepesvári, 2006). PUCT adds a prior (Rosin, 2011; Silver et al., 2017).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.search.tree import NO_NODE, children_totals, keep_best, new_node
from tilecore.jit import Array, Struct, hook, kernel


@hook
def add_children(search: Struct, nodes: Array, actions: Array, values: Array, count: int) -> None:
    """Add a node for each of the first `count` actions that is worth considering, given the evaluator's values."""
    raise NotImplementedError


@hook
def select(search: Struct, nodes: Array, parent: Struct) -> int:
    """The number of the child to go on to."""
    raise NotImplementedError


class Selection(NamedTuple):
    """The kernels for the two hooks above."""

    add_children: Callable[..., None]
    select: Callable[..., int]


@kernel
def _add_all(search: Struct, nodes: Array, actions: Array, values: Array, count: int) -> None:
    for index in range(count):
        new_node(search, nodes, actions[index])


@kernel
def _select_by_ucb(search: Struct, nodes: Array, parent: Struct) -> int:
    bonus = np.float32(search.exploration) * np.sqrt(np.log(np.float32(parent.visits + 1)))
    best, best_score = NO_NODE, np.float32(-np.inf)
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = nodes[index]
        if child.visits == 0:
            return index
        share = np.float32(1) / np.float32(child.visits)
        score = np.float32(child.total) * share + bonus * np.sqrt(share)
        best, best_score = index if score > best_score else best, max(score, best_score)
    return best


@kernel
def _add_best(search: Struct, nodes: Array, actions: Array, values: Array, count: int) -> None:
    """The best few, the best first, each with its prior."""
    first, priors = search.node_count, 0.0
    for index in range(keep_best(actions, values, count, search.width)):
        if values[0] - values[index] <= search.window:
            child = nodes[new_node(search, nodes, actions[index])]
            child.lag = values[0] - values[index]
            child.prior = np.exp(-child.lag / search.temperature)
            priors += child.prior
    for index in range(first, search.node_count):
        nodes[index].prior /= priors


@kernel
def _select_by_prior(search: Struct, nodes: Array, parent: Struct) -> int:
    """The evaluator's first opinion counts as one visit, worth the mean of the siblings less its lag."""
    total, visits = children_totals(nodes, parent)
    mean, bonus = total / max(1, visits), search.exploration * np.sqrt(visits)
    best, best_score = NO_NODE, -np.inf
    for index in range(parent.first_child, parent.first_child + parent.children):
        child = nodes[index]
        score = (child.total + mean - child.lag + bonus * child.prior) / (1 + child.visits)
        if score > best_score:
            best, best_score = index, score
    return best


UCB1 = Selection(_add_all, _select_by_ucb)
PUCT = Selection(_add_best, _select_by_prior)
