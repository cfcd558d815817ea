"""The random and greedy policies. `actions` and `values` are scratch arrays, `(MAX_ACTIONS,)`."""

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import clone, local_array
from tilecore.kernels.hooks import ACTION, MAX_ACTIONS, is_opening, legal, play, worths
from tilecore.kernels.rng import below

RANDOM, GREEDY = range(2)
POLICIES = {"random": RANDOM, "greedy": GREEDY}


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
