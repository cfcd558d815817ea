"""The kernel that steps a batch of environments. A single environment is a batch of one.

A *table* is one environment: its game's shuffle, the learner's seat, and the stage it has reached.
When an opponent written in Python is to move, the table waits, and the kernel is called again.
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
ADOPTING = 4  # A new game is due, from the position that is already at the table.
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

TABLE = np.dtype(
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
def _move(rules: Struct, state: Struct, table: Struct, log: Array, move: int) -> None:
    if len(log):
        if table.logged == len(log):
            raise ValueError("a game is longer than the max_moves that its Setup gives")
        log[table.logged] = move_code(rules, state, move)
        table.logged += 1
    play(rules, state, move)


@kernel
def _play_others(rules: Struct, settings: Struct, state: Struct, table: Struct, log: Array) -> bool:
    """Play up to the learner's turn or the end. Return False on meeting an opponent written in Python."""
    moves = 0
    while state.player != OVER:
        moves = one_more(moves)
        if state.player == CHANCE:
            move = deal(rules, state, table.streams)
        elif settings.self_play or state.player == table.seat:
            break
        else:
            policy = settings.opponents[state.player - (state.player > table.seat)]
            if policy == PYTHON:
                return False
            move = policy_action(rules, state, policy, table.opponent_rng)
        _move(rules, state, table, log, move)
    return True


@kernel
def _begin_game(rules: Struct, settings: Struct, start: Struct, state: Struct, table: Struct) -> None:
    shuffle(table.streams, random_seed(table.deals))
    seed_stream(table.opponent_rng, random_seed(table.deals), 0)
    table.seat = below(table.deals, rules.players)
    if table.stage == DEALING:
        assign(state, start)
        table.logged = 0
    elif state.player != CHANCE:
        table.seat = state.player
    if settings.seat != ANY_SEAT:
        table.seat = settings.seat
    clear(table.paid)
    table.games += 1


@kernel
def _pay(rules: Struct, settings: Struct, state: Struct, table: Struct) -> None:
    """Bring each seat's total reward up to what the position now deserves."""
    table.terminated = table.illegal or state.player == OVER
    points = local_array(MAX_PLAYERS, np.float64)
    if table.terminated:
        write_scores(rules, state, table.scores)
        table.winners = winning_seats(rules, state, table.scores, table.seat if table.illegal else NOBODY)
        table.last_seat = table.seat
    elif settings.reward != SHAPED:
        return
    for seat in range(rules.players):
        points[seat] = table.scores[seat] if table.terminated else forecast(rules, state, seat)
    for seat in range(rules.players):
        if settings.reward == WIN:
            due = win_reward(rules.players, table.winners, seat)
        elif table.illegal and seat == table.seat:
            due = -settings.max_margin
        else:
            due = margin(rules.players, points, seat)
        table.rewards[seat] = due - table.paid[seat]
        table.paid[seat] = due
    table.reward = table.rewards[table.seat]


@kernel
def _act(rules: Struct, settings: Struct, state: Struct, table: Struct, log: Array, mask: Array) -> None:
    table.reward, table.terminated, table.illegal = 0.0, False, False
    clear(table.rewards)
    if table.stage == AWAITING:
        table.illegal = not mask[table.action]
        if not table.illegal:
            _move(rules, state, table, log, table.action)
        table.stage = REPLYING
    elif table.stage == FINISHED and settings.autoreset == NEXT_STEP:
        table.stage = DEALING


@kernel
def _settle(
    rules: Struct, settings: Struct, start: Struct, state: Struct, table: Struct, final: Struct, log: Array
) -> bool:
    """Go on to the learner's next decision or to a finished game. Return False if the table must wait."""
    deals = 0
    while table.stage != AWAITING and table.stage != FINISHED:
        if table.stage == DEALING or table.stage == ADOPTING:
            deals += 1
            if deals > MAX_DEALS:
                raise ValueError(NO_FIRST_MOVE)
            _begin_game(rules, settings, start, state, table)
            table.stage = OPENING
        forfeited = table.stage == REPLYING and table.illegal
        if not forfeited and not _play_others(rules, settings, state, table, log):
            return False
        if table.stage == REPLYING:
            _pay(rules, settings, state, table)
        if not forfeited and state.player != OVER:
            table.seat, table.stage = state.player, AWAITING
        elif settings.autoreset != NEVER and table.stage == OPENING:  # It ended before the learner had a move.
            table.stage = DEALING
        elif settings.autoreset == SAME_STEP:
            assign(final, state)
            table.stage = DEALING
        else:
            table.stage = FINISHED
    return True


@kernel
def _show(rules: Struct, settings: Struct, state: Struct, table: Struct, row: Array, mask: Array) -> None:
    if settings.observes_flat:
        clear(row)
        observe(rules, state, table.seat, row)
    clear(mask)
    if table.stage == FINISHED:
        mask[0] = 1
    else:
        actions = local_array(MAX_ACTIONS, ACTION)
        for index in range(legal(rules, state, actions)):
            mask[actions[index]] = 1


@kernel
def step_tables(
    rulebook: Array,
    config: Array,
    states: Array,
    tables: Array,
    logs: Array,
    rows: Array,
    masks: Array,
    call: int,
    first: int,
    stop: int,
) -> int:
    """Play on at each table, and return how many wait for an opponent written in Python.

    `states` holds each table's position, then each table's last finished game, then the first position.
    """
    rules, settings, waiting = rulebook[0], config[0], 0
    for index in range(first, stop):
        state, table, log = states[index], tables[index], logs[index]
        if call == ACTING:
            _act(rules, settings, state, table, log, masks[index])
        elif call == ANSWERING:
            if table.stage != REPLYING and table.stage != OPENING:
                continue
            _move(rules, state, table, log, table.action)
        final = states[len(tables) + index] if settings.autoreset == SAME_STEP else state
        if _settle(rules, settings, states[-1], state, table, final, log):
            _show(rules, settings, state, table, rows[index], masks[index])
        else:
            waiting += 1
    return waiting


@kernel
def seed_tables(tables: Array, indices: Array, seeds: Array) -> None:
    for number in range(len(indices)):
        seed_stream(tables[indices[number]].deals, seeds[number], 0)
