"""The kernel that steps a batch of environments. A single environment is a batch of one.

An `ENV` record holds one environment's shuffle, the learner's seat, and the stage it has reached.
When an opponent written in Python is to move, the env waits, and the kernel is called again.
"""

import numpy as np

from tilecore.jit import Array, Struct, kernel
from tilecore.jit.stack import assign, clear, local_array
from tilecore.kernels.chance import deal, move_code, shuffle
from tilecore.kernels.hooks import (
    ACTION,
    CHANCE,
    MAX_ACTIONS,
    MAX_PILES,
    MAX_PLAYERS,
    OVER,
    forecast,
    legal,
    observe,
    play,
)
from tilecore.kernels.policies import policy_action
from tilecore.kernels.results import NOBODY, margin, win_reward, winning_seats, write_scores
from tilecore.kernels.rng import RNG, below, random_seed, seed_stream
from tilecore.kernels.rollouts import one_more

PYTHON = -1  # Beside the compiled policies.
ANY_SEAT = -1
MAX_DEALS = 1000  # In a row, of games that end before the learner has a move.
NO_FIRST_MOVE = "the game ended before the learner's first move: start from another state or seat"
WIN, MARGIN, SHAPED = range(3)
NEVER, NEXT_STEP, SAME_STEP = range(3)  # When a finished game is replaced.

# Why the kernel is called: to start the games that are due, with the learners' actions, or with their opponents'.
STARTING, ACTING, ANSWERING = range(3)

# Stages
AWAITING = 0  # The learner is to move.
REPLYING = 1  # The others are answering its move.
FINISHED = 2
DEALING = 3  # A new game is due.
ADOPTING = 4  # A new game is due, from the position that is already in place.
OPENING = 5  # The others are playing up to the learner's first move.

SETTINGS = np.dtype(
    [
        ("opponents", np.int64, MAX_PLAYERS),  # The policy of each other seat, in seat order.
        ("self_play", np.bool_),
        ("seat", np.int64),
        ("reward", np.int64),
        ("autoreset", np.int64),
        ("max_margin", np.int64),
        ("observes_flat", np.bool_),
    ],
    align=True,
)

ENV = np.dtype(
    [
        ("deals", RNG),
        ("opponent_rng", RNG),
        ("streams", RNG, MAX_PILES),
        ("stage", np.int64),
        ("seat", np.int64),  # In self-play, the seat that is to move or moved last.
        ("action", np.int64),
        ("logged", np.int64),
        ("games", np.int64),
        ("announced", np.int64, MAX_PLAYERS),  # The last of those games that each agent was reset for.
        ("agent_rngs", RNG, MAX_PLAYERS),  # For agents that play many positions at once.
        ("paid", np.float64, MAX_PLAYERS),
        # What the last step gave:
        ("reward", np.float64),
        ("rewards", np.float64, MAX_PLAYERS),
        ("terminated", np.bool_),
        ("illegal", np.bool_),
        ("last_seat", np.int64),
        ("winners", np.int64),
        ("scores", np.int64, MAX_PLAYERS),
    ],
    align=True,
)


@kernel
def _move(rules: Struct, state: Struct, env: Struct, log: Array, move: int) -> None:
    if len(log):
        if env.logged == len(log):
            raise ValueError("a game is longer than the max_moves that its Setup gives")
        log[env.logged] = move_code(rules, state, move)
        env.logged += 1
    play(rules, state, move)


@kernel
def _play_others(rules: Struct, settings: Struct, state: Struct, env: Struct, log: Array) -> bool:
    """Play up to the learner's turn or the end. Return False on meeting an opponent written in Python."""
    moves = 0
    while state.player != OVER:
        moves = one_more(moves)
        if state.player == CHANCE:
            move = deal(rules, state, env.streams)
        elif settings.self_play or state.player == env.seat:
            break
        else:
            policy = settings.opponents[state.player - (state.player > env.seat)]
            if policy == PYTHON:
                return False
            move = policy_action(rules, state, policy, env.opponent_rng)
        _move(rules, state, env, log, move)
    return True


@kernel
def _begin_game(rules: Struct, settings: Struct, start: Struct, state: Struct, env: Struct) -> None:
    shuffle(env.streams, random_seed(env.deals))
    seed_stream(env.opponent_rng, random_seed(env.deals), 0)
    env.seat = below(env.deals, rules.players)
    if env.stage == DEALING:
        assign(state, start)
        env.logged = 0
    elif state.player != CHANCE:
        env.seat = state.player
    if settings.seat != ANY_SEAT:
        env.seat = settings.seat
    clear(env.paid)
    env.games += 1


@kernel
def _pay(rules: Struct, settings: Struct, state: Struct, env: Struct) -> None:
    """Bring each seat's total reward up to what the position now deserves."""
    env.terminated = env.illegal or state.player == OVER
    points = local_array(MAX_PLAYERS, np.float64)
    if env.terminated:
        write_scores(rules, state, env.scores)
        env.winners = winning_seats(rules, state, env.scores, env.seat if env.illegal else NOBODY)
        env.last_seat = env.seat
    elif settings.reward != SHAPED:
        return
    for seat in range(rules.players):
        points[seat] = env.scores[seat] if env.terminated else forecast(rules, state, seat)
    for seat in range(rules.players):
        if settings.reward == WIN:
            due = win_reward(rules.players, env.winners, seat)
        elif env.illegal and seat == env.seat:
            due = -settings.max_margin
        else:
            due = margin(rules.players, points, seat)
        env.rewards[seat] = due - env.paid[seat]
        env.paid[seat] = due
    env.reward = env.rewards[env.seat]


@kernel
def _act(rules: Struct, settings: Struct, state: Struct, env: Struct, log: Array, mask: Array) -> None:
    env.reward, env.terminated, env.illegal = 0.0, False, False
    clear(env.rewards)
    if env.stage == AWAITING:
        env.illegal = not mask[env.action]
        if not env.illegal:
            _move(rules, state, env, log, env.action)
        env.stage = REPLYING
    elif env.stage == FINISHED and settings.autoreset == NEXT_STEP:
        env.stage = DEALING


@kernel
def _settle(
    rules: Struct, settings: Struct, start: Struct, state: Struct, env: Struct, final: Struct, log: Array
) -> bool:
    """Go on to the learner's next decision or to a finished game. Return False if the env must wait."""
    deals = 0
    while env.stage != AWAITING and env.stage != FINISHED:
        if env.stage == DEALING or env.stage == ADOPTING:
            deals += 1
            if deals > MAX_DEALS:
                raise ValueError(NO_FIRST_MOVE)
            _begin_game(rules, settings, start, state, env)
            env.stage = OPENING
        forfeited = env.stage == REPLYING and env.illegal
        if not forfeited and not _play_others(rules, settings, state, env, log):
            return False
        if env.stage == REPLYING:
            _pay(rules, settings, state, env)
        if not forfeited and state.player != OVER:
            env.seat, env.stage = state.player, AWAITING
        elif settings.autoreset != NEVER and env.stage == OPENING:  # It ended before the learner had a move.
            env.stage = DEALING
        elif settings.autoreset == SAME_STEP:
            assign(final, state)
            env.stage = DEALING
        else:
            env.stage = FINISHED
    return True


@kernel
def _show(rules: Struct, settings: Struct, state: Struct, env: Struct, row: Array, mask: Array) -> None:
    if settings.observes_flat:
        clear(row)
        observe(rules, state, env.seat, row)
    clear(mask)
    if env.stage == FINISHED:
        mask[0] = 1
    else:
        actions = local_array(MAX_ACTIONS, ACTION)
        for index in range(legal(rules, state, actions)):
            mask[actions[index]] = 1


@kernel
def step_envs(
    rulebook: Array,
    config: Array,
    states: Array,
    envs: Array,
    logs: Array,
    rows: Array,
    masks: Array,
    call: int,
    first: int,
    stop: int,
) -> int:
    """Play on in each environment, and return how many wait for an opponent written in Python.

    `states` holds each env's position, then each env's last finished game, then the first position.
    """
    rules, settings, waiting = rulebook[0], config[0], 0
    for index in range(first, stop):
        state, env, log = states[index], envs[index], logs[index]
        if call == ACTING:
            _act(rules, settings, state, env, log, masks[index])
        elif call == ANSWERING:
            if env.stage != REPLYING and env.stage != OPENING:
                continue
            _move(rules, state, env, log, env.action)
        final = states[len(envs) + index] if settings.autoreset == SAME_STEP else state
        if _settle(rules, settings, states[-1], state, env, final, log):
            _show(rules, settings, state, env, rows[index], masks[index])
        else:
            waiting += 1
    return waiting


@kernel
def seed_envs(envs: Array, indices: Array, seeds: Array) -> None:
    for number in range(len(indices)):
        seed_stream(envs[indices[number]].deals, seeds[number], 0)
