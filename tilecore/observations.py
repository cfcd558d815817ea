"""The three kinds of observation. Kernels write each as one row of floats, which is then cut into parts."""

import functools
import math
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from tilecore.checks import check_choice
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.kernels.encoding import FEATURE_LIMIT, observe_actions, observe_flat
from tilecore.parallel import ParallelFor

Observation: TypeAlias = Any
"""An array for `flat`, and a dict of arrays for the other kinds."""
KINDS = ("flat", "planes", "actions")


class Observer:
    """One kind of observation of one game."""

    def __init__(self, game: Any, kind: str) -> None:
        self.game = game
        self.kind = check_choice("observation", kind, KINDS)
        self.shapes = dict(compiled(game).setup.observation)
        if kind == "actions":
            width, actions = compiled(game).feature_count, game.num_actions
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
            return self.cut(self.describe(position, np.array([seat]), ParallelFor(1))[0])
        row = np.zeros(self.size, np.float32)
        compiled(self.game).engine[observe_flat](compiled(self.game).rulebook, position, seat, row)
        return self.cut(row)

    def describe(self, states: Array, seats: Array, parallel: ParallelFor) -> Array:
        """A row of the kind `actions` for each seat given."""
        game, rows = self.game, np.zeros((len(seats), self.size), np.float32)
        arguments = (compiled(game).rulebook, states, seats.copy(), compiled(game).feature_count, rows)
        parallel.run(functools.partial(compiled(game).engine[observe_actions], *arguments), len(seats))
        return rows
