"""The kinds of observation. Kernels write each as one row of floats, which is then cut into parts."""

import math
from typing import Any, TypeAlias

import numpy as np
from gymnasium import spaces

from tilecore.checks import check_choice, check_size
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.kernels.encoding import FEATURE_LIMIT, observe_actions, observe_rows

Observation: TypeAlias = Any
"""An array for `flat` and `relative`, and a dict of arrays for the other kinds."""
KINDS = ("flat", "planes", "actions", "relative", "relative_planes")
_BOXES = ("flat", "relative")


class Observer:
    """One kind of observation of one game."""

    def __init__(self, game: Any, kind: str) -> None:
        self.game = game
        self.kind = check_choice("observation", kind, KINDS)
        self.shapes, self.engine = dict(compiled(game).setup.observation), compiled(game).engine
        """In this engine, the hook `observe` writes this kind."""
        if kind.startswith("relative") and (shapes := compiled(game).setup.relative_observation):
            self.shapes = dict(shapes)
            self.engine = self.engine.extended(observe=self.engine.supplied["observe_relative"])
        self.is_dense: bool = self.engine.supplied["observe"].is_dense
        if kind == "actions":
            width, actions = compiled(game).feature_count, game.num_actions
            self.shapes = {"position": (width,), "actions": (actions, width), "mask": (actions,)}
        self.size = sum(math.prod(shape) for shape in self.shapes.values())

    def space(self, *batch: int) -> spaces.Space[Any]:
        """The space of one observation, or of a batch of the given size."""
        if self.kind in _BOXES:
            return spaces.Box(0.0, 1.0, (*batch, self.size), np.float32)
        parts: dict[str, spaces.Space[Any]] = {}
        for name, shape in self.shapes.items():
            is_features = self.kind == "actions" and name != "mask"
            low, high = (-FEATURE_LIMIT, FEATURE_LIMIT) if is_features else (0.0, 1.0)
            parts[name] = spaces.Box(low, high, (*batch, *shape), np.float32)
        return spaces.Dict(parts)

    def cut(self, rows: Array) -> Observation:
        """Turn a row, or a batch of rows, into an observation without copying."""
        if self.kind in _BOXES:
            return rows
        parts, start = {}, 0
        for name, shape in self.shapes.items():
            stop = start + math.prod(shape)
            parts[name] = rows[..., start:stop].reshape(rows.shape[:-1] + shape)
            start = stop
        return parts

    def of(self, position: Array, seat: int) -> Observation:
        return self.cut(self.describe(position, np.array([seat]))[0])

    def describe(self, rows: Array, seats: Array) -> Array:
        """`(n, size)`, for `n` positions and a seat for each."""
        game, shape = compiled(self.game), (len(seats), self.size)
        check_size(f"{len(seats):,} observations", 4 * len(seats) * self.size)
        if self.kind == "actions":  # Most of it stays zero, and fresh zeros cost nothing until they are touched.
            game.run_rows(observe_actions, rows, seats, game.feature_count, out := np.zeros(shape, np.float32))
        else:
            game.run_rows(observe_rows, rows, seats, out := np.empty(shape, np.float32), engine=self.engine)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return Observer, (self.game, self.kind)


def observer_of(game: Any, kind: str) -> Observer:
    """Kept with the game, since making one costs more than a small batch of observations."""
    observers = compiled(game).observers
    if check_choice("observation", kind, KINDS) not in observers:
        observers[kind] = Observer(game, kind)
    return observers[kind]
