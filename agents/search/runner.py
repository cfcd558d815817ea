"""`Runner`: spends a budget on a compiled search, with an eye on the clock."""

import dataclasses
import functools
import threading
import time
from collections.abc import Callable

import numpy as np

from agents.base import Rating, ratings
from agents.search.deciding import advance, decide_rows
from agents.search.parameters import Budget, Parameters
from agents.search.tree import NODE, ROOT
from tilecore import Game
from tilecore.compiled import compiled
from tilecore.jit import Array
from tilecore.kernels.hooks import MAX_ACTIONS
from tilecore.parallel import ParallelFor

MAX_NODES = 4_194_304  # 128 MB. A full tree stops growing, and the search goes on.
LONGEST_CALL_SECONDS = 0.05  # Compiled code does not see Ctrl-C.
_MOST_SIMS_IN_ONE_CALL = 200
NO_VALUES = np.zeros(0)


class _Tree(threading.local):
    """Each thread has its own, so one bot can serve several."""

    def __init__(self, record: Array, new_nodes: Callable[[], Array]) -> None:
        self.record, self.nodes = record.copy(), new_nodes()


class Runner:
    """One search of one game. A `position` and an `rng` are arrays of one record, and the `rng` is advanced."""

    _decide_rows: Callable[..., int] = staticmethod(decide_rows)

    def __init__(self, game: Game, parameters: Parameters, network: Array, budget: Budget) -> None:
        self.game, self._network, self._budget = game, network, budget
        if budget.exploration is not None:
            parameters = dataclasses.replace(parameters, exploration=budget.exploration)
        self._engine, record = parameters.engine(game), parameters.record(game)
        record["sims"], self._parallel = budget.sims, ParallelFor()
        self._tree = _Tree(record, self._node_maker())
        self._tree.record["node_count"] = 1
        self._advance(game.new().position, NO_VALUES, 0)  # Compiles now, and not on a move's clock.

    def decide(self, position: Array, rng: Array, values: Array = NO_VALUES) -> int:
        search, began = self._tree.record[0], time.perf_counter()
        search["rng"]["counter"], search["node_count"] = rng["counter"][0], 0
        action = self._advance(position, values, 0)
        while (stage := search["stage"]) < search["stages"]:
            action = self._run_stage(position, values, began + self._budget.seconds * (stage + 1) / search["stages"])
        rng["counter"] = search["rng"]["counter"]
        return action

    def decide_rows(self, rows: Array, rngs: Array) -> Array:
        """An action for each of many positions, on all cores."""
        actions, rulebook = np.empty(len(rows), np.int64), compiled(self.game).rulebook

        def in_one_call(first: int, stop: int) -> int:
            tree = self._tree
            return self._engine[self._decide_rows](
                rulebook, rows, rngs, actions, tree.record, self._network, tree.nodes, first, stop
            )

        def one_by_one(first: int, stop: int) -> int:
            for row in range(first, stop):
                actions[row] = self.decide(rows[row : row + 1], rngs[row : row + 1])
            return 0

        is_brief = self._budget.sims <= _MOST_SIMS_IN_ONE_CALL and len(rows) > 1
        self._parallel.run(in_one_call if is_brief else one_by_one, len(rows))
        return actions

    def analyse(self, position: Array, rng: Array) -> dict[int, Rating]:
        values = np.empty(self.game.num_actions)
        self.decide(position, rng, values)
        moves = self._tree.nodes[ROOT + 1 :][: self._tree.record["root_moves"].item()]
        weights = moves["visits"] if moves["visits"].any() else np.arange(len(moves)) == 0
        return ratings(moves["move"], weights, values[: len(moves)])

    def simulations(self) -> int:
        """How many the last search ran."""
        return int(self._tree.nodes["visits"][ROOT])

    def _node_maker(self) -> Callable[[], Array]:
        size = min((self._budget.sims + 1) * (self.game.num_actions + 1) + 2 * MAX_ACTIONS, MAX_NODES)
        return functools.partial(np.empty, int(size), NODE)

    def _run_stage(self, position: Array, values: Array, deadline: float) -> int:
        """Run whole rounds until the stage's simulations or its time are used up."""
        search = self._tree.record[0]
        stage, began, done, rounds = search["stage"], time.perf_counter(), 0, 1
        while True:
            action = self._advance(position, values, rounds)
            if search["stage"] != stage:
                return action
            now, done = time.perf_counter(), done + rounds
            round_seconds = max(now - began, 1e-7) / done
            affordable = int(min(LONGEST_CALL_SECONDS, (deadline - now) / 2) / round_seconds)
            rounds = max(1, min(affordable, 2 * done))  # The first rounds can be far cheaper than later ones.
            if now + round_seconds / 2 > deadline:
                search["rounds_left"] = rounds = 0

    def _advance(self, position: Array, values: Array, rounds: int) -> int:
        tree = self._tree
        return self._engine[advance](
            compiled(self.game).rulebook, position, tree.record, self._network, tree.nodes, values, float(rounds)
        )
