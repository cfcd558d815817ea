"""Root strategies: how the simulations are shared among the root's moves.

The budget is spent in stages of equal size. A stage is some rounds of one simulation for each
contender, and then the worse half drops out: sequential halving (Karnin, Koren and Somekh, 2013).
A strategy names the contenders, and says what ranks them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.search.tree import MAX_CONTENDERS, NO_NODE, ROOT
from tilecore.jit import Array, Struct, hook, kernel
from tilecore.jit.stack import local_array

_TINY = 1e-9


@hook
def list_contenders(search: Struct, nodes: Array) -> int:
    """Write `search.contenders` and return their number. `NO_NODE` leaves the choice to the selection rule."""
    raise NotImplementedError


@hook
def root_score(search: Struct, nodes: Array, child: int) -> float:
    """What ranks a child of the root."""
    raise NotImplementedError


class RootStrategy(NamedTuple):
    """The kernels for the two hooks above."""

    list_contenders: Callable[..., int]
    root_score: Callable[..., float]


@kernel
def _plan_stage(search: Struct) -> None:
    count, left = search.contender_count, search.sims_left
    search.rounds_left = np.floor(min(left, max(count, left / max(1, search.stages - search.stage))) / count)
    if left < np.inf:
        search.sims_left -= search.rounds_left * count


@kernel
def begin_stages(search: Struct, count: int) -> None:
    """Plan the budget for the first `count` of `search.contenders`."""
    search.contender_count, search.sims_left, search.stage, search.stages = count, search.sims, 0, 1
    while (1 << search.stages) < count:
        search.stages += 1
    _plan_stage(search)


@kernel
def end_stage(search: Struct, nodes: Array) -> None:
    """Keep the better half of the contenders, the best first. Equals stay in their order."""
    scores, contenders = local_array(MAX_CONTENDERS, np.float64), search.contenders
    for last in range(search.contender_count if search.contender_count > 1 else 0):
        child, place = contenders[last], last
        score = root_score(search, nodes, child)
        while place and scores[place - 1] < score:
            scores[place], contenders[place] = scores[place - 1], contenders[place - 1]
            place -= 1
        scores[place], contenders[place] = score, child
    search.contender_count = (search.contender_count + 1) // 2
    search.stage += 1
    _plan_stage(search)


@kernel
def mean_value(search: Struct, nodes: Array, child: int) -> float:
    """A move's mean result, in which the evaluator's first opinion counts as `prior_visits` simulations."""
    total, visits = 0.0, 0
    for index in range(ROOT + 1, ROOT + 1 + search.root_moves):
        total, visits = total + nodes[index].total, visits + nodes[index].visits
    node, weight = nodes[child], search.prior_visits + _TINY
    if not visits:
        return np.float32(search.best_prior) - node.lag
    return (node.total + weight * (total / visits - node.lag)) / (node.visits + weight)


@kernel
def _by_selection(search: Struct, nodes: Array) -> int:
    search.contenders[0] = NO_NODE
    return 1


@kernel
def _best_priors(search: Struct, nodes: Array) -> int:
    """The moves that the selection rule considers, if the budget gives each two simulations."""
    most, count = min(search.root_moves, search.width, MAX_CONTENDERS), 0
    while count < most and nodes[ROOT + 1 + count].lag <= np.float32(search.window):
        search.contenders[count] = ROOT + 1 + count
        count += 1
    return int(min(count, max(1.0, search.sims / 2)))


BY_SELECTION = RootStrategy(_by_selection, mean_value)
HALVING = RootStrategy(_best_priors, mean_value)
