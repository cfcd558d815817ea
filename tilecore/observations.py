"""The three kinds of observation. Kernels write each as one row of floats, which is then cut into parts."""

import functools
import math
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from gymnasium import spaces

from tilecore.bits import lowest_bit
from tilecore.checks import check_choice
from tilecore.hooks import ACTION, MAX_ACTIONS, features, is_opening, legal, observe, play
from tilecore.jit import Array, Struct, kernel
from tilecore.memory import clone, local_array
from tilecore.playing import best_follow_up
from tilecore.threads import Crew

if TYPE_CHECKING:
    from tilecore.game import Game

Observation: TypeAlias = Any
"""An array for `flat`, and a dict of arrays for the other kinds."""
KINDS = ("flat", "planes", "actions")
FEATURE_LIMIT = 10.0


def named_floats(names: str) -> list[tuple[str, type]]:
    """The fields of a record of features, from their names in order."""
    return [(name, np.float32) for name in names.split()]


@kernel
def put(out: Array, index: int, value: float) -> None:
    """`out[index] = value`, without the cost of allowing for a negative index."""
    out[np.uint64(index)] = value


@kernel
def write_shares(out: Array, start: int, left: Array, full: Array, kinds: int) -> int:
    """Write the share of each kind that is left in a pile, and return where the next part begins."""
    shares = out[start:]
    for kind in range(kinds):
        shares[kind] = np.float32(left[kind]) / np.float32(max(1, full[kind]))
    return start + kinds


@kernel
def write_plane(out: Array, start: int, board: int, cell_of: Array) -> None:
    """Write 1 at each cell of a bitboard, in the plane that begins at `start`."""
    while board:
        put(out, start + cell_of[lowest_bit(board)], 1.0)
        board &= board - 1


@kernel
def write_features(rules: Struct, state: Struct, seat: int, out: Array) -> None:
    features(rules, state, seat, out)
    for index in range(len(out)):
        out[index] = min(max(out[index], -FEATURE_LIMIT), FEATURE_LIMIT)


@kernel
def write_action_features(rules: Struct, state: Struct, action: int, out: Array) -> None:
    """Describe where an action leads. An opening is completed as greedy would complete it."""
    after = clone(state)
    play(rules, after, action)
    if is_opening(rules, action):
        follow_up, _ = best_follow_up(rules, after)
        play(rules, after, follow_up)
    write_features(rules, after, state.player, out)


@kernel
def write_actions_row(rules: Struct, state: Struct, seat: int, width: int, row: Array) -> None:
    """Write the position's features, then each action's, then the mask."""
    write_features(rules, state, seat, row[:width])
    if state.player == seat:
        mask_start = len(row) - (len(row) - width) // (width + 1)
        actions = local_array(MAX_ACTIONS, ACTION)
        for index in range(legal(rules, state, actions)):
            action = actions[index]
            start = (1 + action) * width
            write_action_features(rules, state, action, row[start : start + width])
            row[mask_start + action] = 1


@kernel
def observe_flat(rulebook: Array, position: Array, seat: int, row: Array) -> None:
    observe(rulebook[0], position[0], seat, row)


@kernel
def observe_actions(
    rulebook: Array, states: Array, seats: Array, width: int, rows: Array, first: int, stop: int
) -> int:
    for index in range(first, stop):
        write_actions_row(rulebook[0], states[index], seats[index], width, rows[index])
    return 0


class Observer:
    """One kind of observation of one game."""

    def __init__(self, game: "Game", kind: str) -> None:
        self.game = game
        self.kind = check_choice("observation", kind, KINDS)
        self.shapes = dict(game._spec.observation)
        if kind == "actions":
            width, actions = game._feature_count, game.num_actions
            self.shapes = {"position": (width,), "actions": (actions, width), "mask": (actions,)}
        self.size = sum(math.prod(shape) for shape in self.shapes.values())

    def space(self, *batch: int) -> spaces.Space[Any]:
        """The space of one observation, or of a batch of the given size."""
        if self.kind == "flat":
            return spaces.Box(0.0, 1.0, (*batch, self.size), np.float32)
        parts: dict[str, spaces.Space[Any]] = {}
        for name, shape in self.shapes.items():
            is_features = self.kind == "actions" and name != "mask"
            low, high = (-FEATURE_LIMIT, FEATURE_LIMIT) if is_features else (0.0, 1.0)
            parts[name] = spaces.Box(low, high, (*batch, *shape), np.float32)
        return spaces.Dict(parts)

    def cut(self, rows: Array) -> Observation:
        """Turn a row, or a batch of rows, into an observation without copying."""
        if self.kind == "flat":
            return rows
        parts, start = {}, 0
        for name, shape in self.shapes.items():
            stop = start + math.prod(shape)
            parts[name] = rows[..., start:stop].reshape(rows.shape[:-1] + shape)
            start = stop
        return parts

    def of(self, position: Array, seat: int) -> Observation:
        if self.kind == "actions":
            return self.cut(self.describe(position, np.array([seat]), Crew(1))[0])
        row = np.zeros(self.size, np.float32)
        self.game._engine[observe_flat](self.game._rulebook, position, seat, row)
        return self.cut(row)

    def describe(self, states: Array, seats: Array, crew: Crew) -> Array:
        """A row of the kind `actions` for each seat given."""
        game, rows = self.game, np.zeros((len(seats), self.size), np.float32)
        arguments = (game._rulebook, states, seats.copy(), game._feature_count, rows)
        crew.run(functools.partial(game._engine[observe_actions], *arguments), len(seats))
        return rows
