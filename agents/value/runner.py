"""`RolloutRunner`: spends a budget on the rollout search, on one thread or several."""

import bisect
import functools
import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from agents.base import Rating, ratings
from agents.search.parameters import Budget, Parameters
from agents.search.runner import LONGEST_CALL_SECONDS, Runner
from agents.value import rollouts
from agents.value.opinions import FIRST_MOVE, LUCK, MOVE, ROLLOUT
from tilecore import Game, State
from tilecore.compiled import compiled, copy_rows
from tilecore.jit import Array
from tilecore.kernels.batches import NO_ACTION
from tilecore.parallel import ParallelFor

_NO_MOVES = np.zeros(0, MOVE)
_EVERY_MOVE = np.zeros(1)
_LEAST_ROUNDS = 2
_ROLLOUT_COSTS = (1, 12, 24, 48)  # Roughly, by the number of segments.


class Findings(NamedTuple):
    """What the search for an opening found of its completions, and the position in which they are the moves."""

    position: bytes
    moves: Array


class RolloutRunner(Runner):
    _decide_rows = staticmethod(rollouts.decide_rows)

    def __init__(self, game: Game, parameters: Parameters, network: Array, budget: Budget) -> None:
        self._sharing = ParallelFor(budget.threads) if budget.threads > 1 else None
        self._most_moves = rollouts.most_moves(game, parameters)
        self._seconds_a_cost = math.inf
        super().__init__(game, parameters, network, budget)
        if self._sharing:
            self._run_rounds(game.new().position, np.zeros(0, np.int32), 0)

    def decide_with(self, position: Array, rng: Array, findings: Findings | None) -> tuple[int, Findings | None]:
        """Like `decide`. It goes on from the findings if they are for this position, and gives the next."""
        self._tree.kept = findings.moves if findings and findings.position == position.tobytes() else _NO_MOVES
        action = self.decide(position, rng)
        moves, self._tree.kept = self._moves(), _NO_MOVES
        if not self._budget.sims or moves[self._tree.record["best"].item() - FIRST_MOVE]["follow_up"] == NO_ACTION:
            return action, None
        opened = State(self.game, copy_rows(position), [])
        opened.play(action)
        return action, Findings(opened.position.tobytes(), moves[moves["action"] == action])

    def analyse(self, position: Array, rng: Array) -> dict[int, Rating]:
        self.decide(position, rng, _EVERY_MOVE)
        moves, (luck, mover) = self._best_of_each(), (self._tree.nodes[LUCK], position["player"].item())
        weights = np.bincount(self._moves()["action"], self._moves()["visits"])[moves["action"]].astype(float)
        weights[0] += weights.max() > weights[0] or (weights == weights[0]).sum() > 1 or not weights.any()
        return ratings(
            moves["action"], weights, moves["opinion"]["values"][:, mover] + luck["opinion"]["values"][mover]
        )

    def opinions(self, position: Array, rng: Array, played: int | None) -> tuple[Array, Array]:
        """The legal actions, and an `OPINION` of each. `played` is searched to the end; with none, all are a little."""
        self._tree.record["protected"] = NO_ACTION if played is None else played
        try:
            self.decide(position, rng, _EVERY_MOVE)
        finally:
            self._tree.record["protected"] = NO_ACTION
        if played is None and self._budget.sims:
            best, self._tree.record["round"] = self._tree.record["best"].item(), 0
            numbers = np.union1d(best, FIRST_MOVE + np.flatnonzero(self._moves()["visits"] < _LEAST_ROUNDS))
            self._run_rounds(position, numbers.astype(np.int32), _LEAST_ROUNDS)
        moves = self._best_of_each()
        for name in ("values", "chances"):
            moves["opinion"][name] += self._tree.nodes[LUCK]["opinion"][name]
        return moves["action"], moves["opinion"]

    def simulations(self) -> int:
        return int(self._moves()["visits"].sum())

    def _node_maker(self) -> Callable[[], Array]:
        return functools.partial(np.zeros, self._most_moves, MOVE)

    def _moves(self) -> Array:
        return self._tree.nodes[FIRST_MOVE : self._tree.record["node_count"].item()]

    def _best_of_each(self) -> Array:
        """For each action, its most searched move. The search's choice comes first."""
        moves = self._moves()
        is_other = np.arange(len(moves)) != self._tree.record["best"].item() - FIRST_MOVE
        moves = moves[np.lexsort((-moves["score"], -moves["visits"], is_other))]
        return moves[np.sort(np.unique(moves["action"], return_index=True)[1])]

    def _run_stage(self, position: Array, values: Array, deadline: float) -> int:
        """The next round may cost far more than the last, so its time is foreseen."""
        search = self._tree.record[0]
        stage, most = search["stage"], 1
        while True:
            depth, began = bisect.bisect(rollouts.DEEPER_ROUNDS, search["round"]), time.perf_counter()
            cost = _ROLLOUT_COSTS[depth] * search["contender_count"]
            alike = (*rollouts.DEEPER_ROUNDS, math.inf)[depth] - search["round"]
            round_seconds = cost * self._seconds_a_cost
            affordable = min(LONGEST_CALL_SECONDS, (deadline - began) / 2) / round_seconds
            rounds = int(min(max(1, min(affordable, alike, most)), search["rounds_left"]))
            if search["round"] and began + round_seconds / 2 > deadline:
                search["rounds_left"] = rounds = 0
            action = self._advance(position, values, rounds)
            if rounds:
                self._seconds_a_cost, most = max(time.perf_counter() - began, 1e-7) / (rounds * cost), 4 * rounds
            if search["stage"] != stage:
                return action

    def _advance(self, position: Array, values: Array, rounds: int) -> int:
        tree, search = self._tree, self._tree.record[0]
        if self._sharing and rounds:
            rounds = int(min(rounds, search["rounds_left"]))
            self._run_rounds(position, search["contenders"][: search["contender_count"]], rounds)
            search["rounds_left"], rounds = search["rounds_left"] - rounds, 0
        arguments = (position, tree.record, self._network, tree.nodes, getattr(tree, "kept", _NO_MOVES))
        return self._engine[rollouts.advance](compiled(self.game).rulebook, *arguments, len(values) > 0, float(rounds))

    def _run_rounds(self, position: Array, numbers: Array, rounds: int) -> None:
        tree, rulebook, results = self._tree, compiled(self.game).rulebook, np.empty((rounds, len(numbers)), ROLLOUT)
        arguments = (rulebook, position, tree.record, self._network, tree.nodes, numbers, results)
        work = functools.partial(self._engine[rollouts.roll_out], *arguments)
        if self._sharing and rounds:
            self._sharing.run(work, results.size)
        else:
            work(0, results.size)
        self._engine[rollouts.add_rounds](rulebook, tree.record, tree.nodes, numbers, results)
